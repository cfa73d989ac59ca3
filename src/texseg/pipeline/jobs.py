"""A job: one store to make, named after everything that decides its content.

Snakemake judges by modification times, and misses edited code, a file swapped for an older one and much
else. So a store's path carries a key, and a store that exists is up to date.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from texseg.outcomes import Failure

POOL = "pool"  # the unit of the jobs that teach one model on several images
STORE_NAME = re.compile(r"(?P<unit>[\w-]+)(\.[\w-]+)?\.[0-9a-f]{16}\.zarr")


def key_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def unit_of(stem: str) -> str:
    """A name for an image that is safe in wildcards and shells, and on disks that ignore letter case."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', stem)[:40]}-{key_of(stem)[:8]}"


@dataclass(frozen=True)
class Job:
    """Every field is JSON, so that a job can be sent to a worker or a cluster node."""

    method: str
    rule: str
    unit: str
    causes: dict[str, Any]  # what decides the result beside ``inputs``, by the name that a dry run shows
    inputs: list[str]  # the `output` of other jobs
    task: str  # a module with ``run(job, out, store)``
    arguments: dict[str, Any]
    image: str = ""  # the stem, unless the job serves a pool
    part: str = ""  # which of the unit's jobs of this rule, if it has several
    seconds: float = 0.1  # estimates, on one core
    memory_bytes: float = 0
    disk_bytes: float = 0

    @cached_property
    def name(self) -> str:
        key = key_of([self.causes, self.inputs])
        return ".".join(filter(None, (self.unit, self.part, key)))

    @cached_property
    def output(self) -> str:
        """The store's path in the output folder."""
        return f"cache/{self.method}/{self.rule}/{self.name}.zarr"

    @property
    def log(self) -> str:
        return f"logs/{self.method}/{self.rule}/{self.name}.log"

    def digested_causes(self) -> dict[str, str]:
        return {name: key_of(value) for name, value in self.causes.items()}

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass
class Plan:
    """The jobs of a run, each after those that it needs, and what is done once they have run.

    ``conclude(stores, failures)`` gets the attributes of every whole store, by output. It returns the
    content of the run's tables and pages, by file name.
    """

    jobs: list[Job]
    failures: list[Failure]  # found while planning
    conclude: Callable[[Mapping[str, dict[str, Any]], list[Failure]], Mapping[str, str | bytes]]
    tables: tuple[str, ...]  # names that ``conclude`` will return, checked to be free before any work
    key: Any = None  # whatever else decides those files
    prepare: Callable[[], None] = lambda: None  # called before the first job of a real run
    describe: Callable[[Mapping[str, dict[str, Any]]], list[str]] = field(default=lambda _: [])
    """Lines for the closing summary."""
    notes: list[str] = field(default_factory=list)  # for the summary and for a dry run
    name: str = "tables"  # the next plan of this name replaces the files of ``conclude``
    prunes: bool = True  # whether other stores of its units are superseded


def log_message(out: Path, job: Job) -> str | None:
    """Why the job failed in this run: the first paragraph of its log."""
    path = out / job.log
    return path.read_text("utf-8").partition("\n\n")[0].strip() if path.exists() else None
