"""One run in one output folder: planned, locked, begun and concluded. Snakemake schedules in between."""

from collections.abc import Callable, Container
from functools import cached_property
from typing import Any

from filelock import FileLock, Timeout

from texseg.errors import InputError
from texseg.io.atomic import names_in, remove, sweep, write_text
from texseg.outcomes import Failure
from texseg.pipeline.cache import finished, prune
from texseg.pipeline.config import RunConfig
from texseg.pipeline.jobs import Job, Plan, key_of, log_message
from texseg.pipeline.ledger import LEDGERS, Ledger
from texseg.pipeline.survey import Survey
from texseg.pipeline.workers import Workers

RECEIPT = "cache/texseg-last-run"  # holds the key of the last run, if it succeeded

SNAKEMAKE_STAMP = ".snakemake_timestamp"  # left in every output folder, where zarr would warn of it


class Session:
    def __init__(self, config: RunConfig, planner: Callable[[RunConfig, Survey], Plan]) -> None:
        self.config, self.out = config.absolute(), config.absolute().out
        self.workers = Workers(self.out)
        self.begun = self.concluded = False
        self.concluding_error: Exception | None = None
        self._planner, self._survey = planner, Survey(self.out)
        self._lock: FileLock | None = None

    def lock(self) -> None:
        """The operating system holds the lock, so it ends with the process, however that ends."""
        if self._lock:
            return
        if self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file. Give --out a folder.")
        (self.out / LEDGERS).mkdir(parents=True, exist_ok=True)
        try:
            self._lock = FileLock(self.out / ".texseg" / "lock", blocking=False, thread_local=False)
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"Another texseg run is using {self.out}. Wait for it to end, or use another --out."
            ) from None

    def close(self) -> None:
        self.workers.close()
        if self._lock:
            self._lock.release()

    @cached_property
    def plan(self) -> Plan:
        return self._planner(self.config, self._survey)

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.output: job for job in self.plan.jobs}

    @cached_property
    def stores(self) -> dict[str, dict[str, Any]]:
        """The attributes of the finished jobs' stores."""
        return {job.output: own for job in self.plan.jobs if (own := finished(self.out, job)) is not None}

    @cached_property
    def pending(self) -> list[Job]:
        return [job for job in self.plan.jobs if job.output not in self.stores]

    def force(self, rules: Container[str] | None) -> None:
        """Count the jobs of these rules (None for all), and those that follow, as not done."""
        forced: set[str] = set()
        for job in self.plan.jobs:
            if rules is None or job.rule in rules or forced.intersection(job.inputs):
                forced.add(job.output)
                self.stores.pop(job.output, None)
        self.pending = [job for job in self.plan.jobs if job.output not in self.stores]

    @cached_property
    def _key(self) -> str:
        return key_of([list(self.jobs), self.plan.key])

    @cached_property
    def up_to_date(self) -> bool:
        """Whether the last run left nothing for this one to do."""
        receipt = self.out / RECEIPT
        if self.pending or self.plan.failures or not receipt.exists():
            return False
        return receipt.read_text() == self._key and self._tables.is_intact()

    @property
    def _tables(self) -> Ledger:
        return Ledger(self.out, self.plan.name)

    def begin(self) -> None:
        """Make the folder ready for the pending jobs. Nothing is changed before this."""
        if self.begun:
            return
        self.lock()
        if not self.up_to_date:
            tables = self._tables
            for name in self.plan.tables:
                tables.check(name)
            (self.out / RECEIPT).unlink(missing_ok=True)
            tables.withdraw(keep=False)  # they are stale, and their absence is what makes Snakemake run
            self._sweep()
        self.plan.prepare()
        self._survey.save()
        for job in self.pending:
            remove(self.out / job.output)
            remove(self.out / job.log)
        self.begun = True

    def _sweep(self) -> None:
        folders = [self.out, self.out / "cache", self.out / LEDGERS]
        for method in {job.method for job in self.plan.jobs}:
            for parent in (self.out / method, self.out / "cache" / method, self.out / "logs" / method):
                folders += [parent, *(parent / name for name in names_in(parent))]
        for folder in folders:
            sweep(folder)

    @cached_property
    def failures(self) -> list[Failure]:
        """Once the jobs have run, one for each cause. Jobs that only waited for a failed one add nothing."""
        failures = list(self.plan.failures)
        failed: set[str] = set()
        for job in self.pending:
            if (attributes := finished(self.out, job)) is not None:
                self.stores[job.output] = attributes
                remove(self.out / job.output / SNAKEMAKE_STAMP)
                continue
            if not failed.intersection(job.inputs):
                message = self.workers.errors.get(job.output) or log_message(self.out, job)
                message = message or f"Its {job.rule} job did not finish. Run the same command again."
                failures.append(Failure(job.image, job.method, message))
            failed.add(job.output)
        methods: dict[tuple[str, str], set[str | None]] = {}
        for failure in failures:
            methods.setdefault((failure.image, failure.message), set()).add(failure.method)
        return [
            Failure(image, own.pop() if len(own) == 1 else None, message)
            for (image, message), own in sorted(methods.items())
        ]

    def conclude(self) -> None:
        """Write the tables and the report from whatever succeeded."""
        if self.concluded or (self.up_to_date and self._tables.is_intact()):
            self.concluded = True
            return
        failures = self.failures  # which also finds the stores that are new
        for method in {job.method for job in self.plan.jobs} if self.plan.prunes else ():
            prune(self.out, method, {job.unit for job in self.plan.jobs if job.method == method}, self.jobs)
        self._sweep()
        texts = self.plan.conclude(self.stores, failures)
        with self._tables.publishing() as files:
            for name, text in texts.items():
                encoded = text.encode("utf-8", "backslashreplace") if isinstance(text, str) else text
                files.path(name).write_bytes(encoded)
        if not failures:
            write_text(self.out / RECEIPT, self._key)
        self.concluded = True

    @staticmethod
    def failure_lines(failures: list[Failure]) -> list[str]:
        """Each names its image, once."""
        return [
            own.message if not own.image or f"{own.image}." in own.message else f"{own.image}: {own.message}"
            for own in failures
        ]
