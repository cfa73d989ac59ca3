"""What the Snakefile calls: a session, seen as Snakemake's inputs, resources and actions."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from texseg.errors import InputError, describe
from texseg.io.atomic import names_in, remove
from texseg.methods import all_methods
from texseg.pipeline.batches import BATCHES, Batch, make_batches
from texseg.pipeline.cache import finished
from texseg.pipeline.config import RunConfig, parse_config
from texseg.pipeline.example import with_example
from texseg.pipeline.jobs import POOL, Job
from texseg.pipeline.session import Session
from texseg.pipeline.workers import Workers

SHARED_RULES = ("unpack", "model", "predict", "export", "evaluate", "study")
MOST_SINGLE_JOBS = 100  # Snakemake spends 10 ms on each, and more as they multiply
# A batch's estimated work, against what starting it costs: milliseconds on a thread, seconds as a process.
THREAD_BATCH_SECONDS = 3
PROCESS_BATCH_SECONDS = 60
CLUSTER_LEAST_BATCHES = 2  # side by side, so that even a short slide is spread
WORKER_MEGABYTES = 300

launched: dict[Path, Session] = {}  # by output folder: sessions that the command line has already planned


def open_session(config: RunConfig) -> Session:
    """Named rather than imported, because the studies are built on this package."""
    module, name = ("studies.plan", "plan_study") if config.study else ("pipeline.run_plan", "plan_run")
    return Session(with_example(config.absolute()), getattr(import_module(f"texseg.{module}"), name))


def rule_places() -> dict[str, int]:
    """The rules that make stores, each with its latest place in a chain."""
    places = [place for method in all_methods().values() for place in enumerate(method.stages, 1)]
    stages = {stage.name: place for place, stage in sorted(places, key=lambda pair: pair[0])}
    return stages | {name: place for place, name in enumerate(SHARED_RULES, max(stages.values()) + 1)}


def side_by_side(jobs: list[Job]) -> tuple[int, int]:
    """How many images these jobs work on, and how many tiles."""
    images = {(job.method, job.unit) for job in jobs}
    return len(images), len({(job.method, job.unit, job.part) for job in jobs if job.part})


@contextmanager
def _exit_on_bad_input() -> Iterator[None]:
    """Snakemake would wrap any other exception in a traceback. In a job's thread, this would hang it."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {describe(error)}")


class Bridge:
    """Planning waits for the first input function, when Snakemake knows how the jobs will be run."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._batches: dict[str, Batch] = {}
        self.standalone: bool = workflow.modifier.is_main_snakefile()
        with _exit_on_bad_input():
            given = parse_config(config)
        self.config = given.absolute()
        self.out = self.config.out
        self._started_in = Path.cwd()
        # The command line starts Snakemake in the output folder, whose name then cannot upset a wildcard.
        inside = self._started_in == self.out.resolve()
        self._prefix = "" if inside else f"{self.out if self.standalone else given.out}/"
        if self.standalone and not inside:
            self._move_log()
        self.tables: tuple[str, ...] = ("report.html", "areas.csv")  # which Snakemake knows as outputs
        if given.study:
            self.tables = (f"studies/{given.study.get('name')}.csv",)

    def _move_log(self) -> None:
        """Snakemake opens its log in the current folder before it reads the Snakefile."""
        handlers = self._workflow.logger_manager.logfile_handlers
        for handler, old in ((handler, Path(name)) for handler, name in list(handlers.items())):
            if old.parent == self._started_in / ".snakemake" / "log":
                new = self.out / old.relative_to(self._started_in)
                with suppress(OSError):  # the output folder is on another disk, or other logs are here
                    new.parent.mkdir(parents=True, exist_ok=True)
                    handlers[handler] = str(old.rename(new))
                    old.parent.rmdir()
                    old.parent.parent.rmdir()

    def path(self, pattern: str) -> str:
        return self._prefix.replace("{", "{{").replace("}", "}}") + pattern

    def store(self, rule: str) -> str:
        return self.path(f"cache/{{method}}/{rule}/{{name}}.zarr")

    def log(self, rule: str) -> str:
        return self.path(f"logs/{{method}}/{rule}/{{name}}.log")

    @cached_property
    def _executing(self) -> bool:
        workflow = self._workflow
        return workflow.execution_settings is not None and not workflow.dryrun and not workflow.touch

    @cached_property
    def _planned(self) -> Session:
        with _exit_on_bad_input():
            session = launched.get(self.out) or open_session(self.config)
            if self._executing and self._workflow.is_main_process:
                session.lock()
            asked = self._workflow.dag_settings
            if asked.forceall or asked.forcerun:
                session.force(None if asked.forceall else {str(rule) for rule in asked.forcerun})
            if self._executing and self._workflow.is_main_process:
                session.begin()
                self._workflow.iocache.clear()  # it may have seen what has just been removed
            session.jobs  # noqa: B018  Plans here, where bad input is reported.
        return session

    @cached_property
    def _targets(self) -> list[str]:
        session, workflow = self._planned, self._workflow
        if not self._executing:  # a dry run, a graph or a report shows the stages
            os.chdir(self._started_in)  # or Snakemake's report would be written over texseg's
            return list(session.jobs)
        if session.up_to_date:
            # The same inputs as last time, or a parent workflow would take the report to be outdated.
            return [f"{BATCHES}/{name}" for name in names_in(self.out / BATCHES) if name.endswith(".done")]
        remove(self.out / BATCHES)
        local = workflow.local_exec
        if local and self.standalone:
            # No flag turns the rate limit off. Its timers multiply with the jobs, and outlast the run.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        if local and workflow.use_threads and 0 < len(session.pending) <= MOST_SINGLE_JOBS:
            return [job.output for job in session.pending]
        if local:
            seconds = THREAD_BATCH_SECONDS if workflow.use_threads else PROCESS_BATCH_SECONDS
            batches = make_batches(session.pending, seconds, workflow.cores)
        else:
            batches = make_batches(session.pending, PROCESS_BATCH_SECONDS, CLUSTER_LEAST_BATCHES)
        for batch in batches:
            batch.threads = batch.threads if local else 1
            batch.save(self.out)
        return [batch.marker for batch in batches]

    def targets(self, _: Any) -> list[str]:
        if not self._workflow.is_main_process:  # a parent's job, which needs only its own inputs
            return []
        return [self._prefix + target for target in self._targets]

    def _job(self, rule: str, wildcards: Any) -> Job:
        return self._planned.jobs[f"cache/{wildcards.method}/{rule}/{wildcards.name}.zarr"]

    def inputs(self, rule: str, wildcards: Any) -> list[str]:
        """``ancient``, since a store's key already says what it was made from."""
        from snakemake.io import ancient

        return [ancient(self._prefix + output) for output in self._job(rule, wildcards).inputs]

    @cached_property
    def _widths(self) -> tuple[int, int]:
        return side_by_side(self._planned.pending)

    def threads(self, rule: str, wildcards: Any) -> int:
        """A job gets the cores that no other job could use."""
        job, cores = self._job(rule, wildcards), self._workflow.resource_settings.cores or 1
        return cores if job.unit == POOL else max(1, cores // max(1, self._widths[bool(job.part)]))

    @cached_property
    def _images_after(self) -> dict[str, int]:
        units = dict.fromkeys(job.unit for job in self._planned.plan.jobs)
        return {unit: count for count, unit in enumerate(reversed(units))}

    def priority(self, rule: str, place: int, wildcards: Any) -> float:
        """Later stages first, so that an image is finished while its arrays are still in memory.

        Of the jobs that have not begun, the first image's go first. With several methods, workers then
        begin different ones, and share the compiling of a first run.
        """
        return place + self._images_after[self._job(rule, wildcards).unit] / len(self._images_after)

    def megabytes(self, rule: str, wildcards: Any) -> int:
        return WORKER_MEGABYTES + int(self._job(rule, wildcards).memory_bytes / 1e6)

    def run_job(self, rule: str, wildcards: Any, threads: int) -> None:
        from snakemake.exceptions import WorkflowError

        if error := self._planned.workers.run(self._job(rule, wildcards), threads):
            raise WorkflowError(error.message)

    def batch(self, wildcards: Any) -> Batch:
        if wildcards.batch not in self._batches:
            self._batches[wildcards.batch] = Batch.load(self.out, wildcards.batch)
        return self._batches[wildcards.batch]

    def batch_inputs(self, wildcards: Any) -> list[str]:
        """Its list of jobs is among them, so that a parent workflow sees a new file behind its results."""
        batch = self.batch(wildcards)
        return [self._prefix + name for name in (batch.listing, *(Batch(own).marker for own in batch.after))]

    def run_batch(self, wildcards: Any, threads: int) -> None:
        """Bad input fails one image and no more. Any other failure fails the batch, so that it is retried."""
        from snakemake.exceptions import WorkflowError

        batch, main = self.batch(wildcards), self._workflow.is_main_process
        workers = self._planned.workers if main else Workers(self.out)
        errors = []
        for job in batch.jobs:
            if all((self.out / own).exists() for own in job.inputs) and not finished(self.out, job):
                errors.append(workers.run(job, threads))
        if error := next((error for error in errors if error and error.passing), None):
            raise WorkflowError(error.message)
        (self.out / batch.marker).touch()

    def conclude(self) -> None:
        """Write the tables and the report. Also called when a job has failed, and their rule is skipped."""
        from snakemake.exceptions import WorkflowError

        session = self._planned
        if not session.workers.stopped and not session.concluding_error:
            try:
                session.conclude()
            except (InputError, OSError) as error:
                session.concluding_error = error
                raise WorkflowError(describe(error)) from None

    def check(self) -> None:
        from snakemake.exceptions import WorkflowError

        if not self._planned.workers.stopped and (lines := Session.failure_lines(self._planned.failures)):
            raise WorkflowError("\n".join(lines))

    def summarise(self) -> None:
        if self.out not in launched:  # the command line prints its own
            print(*self._planned.plan.notes, *self._planned.plan.describe(self._planned.stores), sep="\n")
