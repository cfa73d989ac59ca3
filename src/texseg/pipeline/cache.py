"""Which of a plan's stores are there, why the others are not, and the removal of superseded ones."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from texseg.io.atomic import names_in, remove
from texseg.io.stores import read_attributes
from texseg.pipeline.jobs import STORE_NAME, Job
from texseg.pipeline.ledger import stamp


def finished(out: Path, job: Job) -> dict[str, Any] | None:
    """The attributes of the job's store, if it is whole and the files that it published are unchanged."""
    attributes = read_attributes(out / job.output)
    published = attributes.get("published", {}) if attributes else {}
    return attributes if all(stamp(out / name) == old for name, old in published.items()) else None


def _stores(out: Path, method: str) -> Iterator[tuple[str, str]]:
    """The unit and path of each of a method's stores. Anything not named like a store is someone else's."""
    for rule in names_in(out / "cache" / method):
        for name in names_in(out / "cache" / method / rule):
            if match := STORE_NAME.fullmatch(name):
                yield match["unit"], f"cache/{method}/{rule}/{name}"


def prune(out: Path, method: str, units: Container[str], keep: Container[str]) -> None:
    for unit, path in _stores(out, method):
        if unit in units and path not in keep:
            remove(out / path)


def _without_key(path: str) -> str:
    return path.rsplit(".", 2)[0]


def reasons(out: Path, pending: Sequence[Job]) -> list[str]:
    """Why each job would run, found by comparing it with the store that it supersedes."""
    earlier = defaultdict(list)
    for method in {job.method for job in pending}:
        for _, path in _stores(out, method):
            earlier[_without_key(path)].append(path)
    waiting = {job.output: job.rule for job in pending}

    def reason(job: Job) -> str:
        paths = earlier[_without_key(job.output)]
        if job.output in paths:
            whole = read_attributes(out / job.output)
            return "a result file is missing or changed" if whole else "its store is incomplete"
        old = next(filter(None, (read_attributes(out / path) for path in paths)), None)
        if old is None:
            return "not computed yet"
        now = job.digested_causes()
        if changed := [name for name in now if now[name] != old["causes"].get(name)]:
            return f"{' and '.join(changed)} changed"
        return f"follows {next((waiting[own] for own in job.inputs if own in waiting), 'an earlier stage')}"

    return [reason(job) for job in pending]
