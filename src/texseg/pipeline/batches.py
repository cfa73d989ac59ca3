"""Jobs that travel together, because a submission or a new Snakemake process costs more than most jobs."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from secrets import token_hex

from texseg.io.atomic import write_text
from texseg.pipeline.jobs import Job

BATCHES = "cache/texseg-batches"
PROCESS_MEGABYTES = 700  # Snakemake and a worker, with their libraries
SAFETY = 4  # times the estimate, for slower nodes and shared disks
STARTING_MINUTES = 5  # which covers compiling the kernels


@dataclass
class Batch:
    name: str
    jobs: list[Job] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # the names of the batches that it needs
    threads: int = 1

    @property
    def marker(self) -> str:
        return f"{BATCHES}/{self.name}.done"

    @property
    def listing(self) -> str:
        return f"{BATCHES}/{self.name}.json"

    @property
    def seconds(self) -> float:
        return sum(job.seconds for job in self.jobs)

    def megabytes(self, attempt: int) -> int:
        largest = max((job.memory_bytes for job in self.jobs), default=0)
        return int((PROCESS_MEGABYTES + largest / 1e6) * 2 ** (attempt - 1))

    def minutes(self, attempt: int) -> int:
        return ceil(STARTING_MINUTES + SAFETY * self.seconds / 60) * attempt

    def save(self, out: Path) -> None:
        record = {"jobs": [job.as_json() for job in self.jobs], "after": self.after, "threads": self.threads}
        write_text(out / self.listing, json.dumps(record))

    @classmethod
    def load(cls, out: Path, name: str) -> "Batch":
        record = json.loads((out / cls(name).listing).read_bytes())
        return cls(name, [Job(**job) for job in record["jobs"]], record["after"], record["threads"])


def _chains(jobs: Sequence[Job]) -> list[tuple[int, list[Job]]]:
    """Runs of jobs that stay together, with how many runs must come before them.

    An image's jobs stay together unless it has several tiles; each of those stands alone.
    """
    parts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for job in jobs:
        parts[job.method, job.unit] |= {job.part} - {""}
    chains: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    depths: dict[tuple[str, ...], int] = defaultdict(int)
    chain_of: dict[str, tuple[str, ...]] = {}
    for job in jobs:
        name: tuple[str, ...] = job.method, job.unit
        needed = {chain_of[own] for own in job.inputs if own in chain_of}
        if len(parts[job.method, job.unit]) > 1 and (job.part or needed - {name}):
            name = *name, job.part
        chains[name].append(job)
        chain_of[job.output] = name
        depths[name] = max([depths[name], *(depths[other] + 1 for other in needed - {name})])
    return sorted(((depths[name], chain) for name, chain in chains.items()), key=lambda pair: pair[0])


def make_batches(jobs: Sequence[Job], seconds: float, cores: int) -> list[Batch]:
    """Batches of about ``seconds`` each, or shorter if that would leave some of ``cores`` idle.

    There is always one, so that Snakemake sees something new for the report to follow.
    """
    prefix, levels = token_hex(4), defaultdict(list)
    for depth, chain in _chains(jobs):
        levels[depth].append(chain)
    batches: list[Batch] = []
    batch_of: dict[str, str] = {}
    for chains in levels.values():
        total = sum(job.seconds for chain in chains for job in chain)
        count = min(len(chains), ceil(total / seconds / cores) * cores)
        level = [Batch(f"{prefix}-{len(batches) + n}", threads=max(1, cores // count)) for n in range(count)]
        filled = 0.0
        for chain in chains:
            level[min(int(filled / total * count), count - 1)].jobs += chain
            filled += sum(job.seconds for job in chain)
        for batch in filter(lambda batch: batch.jobs, level):
            batch.after = sorted(
                {batch_of[own] for job in batch.jobs for own in job.inputs if own in batch_of}
            )
            batch_of |= {job.output: batch.name for job in batch.jobs}
        batches += level
    return [batch for batch in batches if batch.jobs] or [Batch(prefix)]
