"""Runs the shipped Snakefile for the command line, in this process, with Snakemake's log kept aside."""

import gc
import io
import os
import signal
import threading
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path

from texseg.errors import InputError, unknown
from texseg.io.atomic import write_text
from texseg.methods import get_method
from texseg.pipeline.bridge import launched, side_by_side
from texseg.pipeline.session import Session
from texseg.pipeline.survey import PACKAGE

PROFILES = ("laptop", "slurm")
MEMORY_SHARE = 0.8  # of the machine's, which the jobs that run together may expect to use
SHOWN_LOG_LINES = 25
STOPPING = (signal.SIGINT, signal.SIGTERM)


def snakefile() -> Path:
    """The checkout's, if texseg runs from one: an editable install holds a frozen copy."""
    checkout = PACKAGE.parents[1]
    in_checkout = PACKAGE.parent.name == "src" and (checkout / "Snakefile").exists()
    return (checkout if in_checkout else PACKAGE / "shipped") / "Snakefile"


def profile_path(name: str) -> Path:
    if name in PROFILES:
        return snakefile().parent / "profiles" / name
    if not Path(name).exists():
        raise unknown("profile", name, PROFILES)
    return Path(name).absolute()


def _start_workers(session: Session, cores: int) -> None:
    """Their imports take as long as Snakemake's, so they are made at the same time."""
    pending = session.pending
    modules = dict.fromkeys(job.task for job in pending)
    for method in {job.method for job in pending}:
        rules = {job.rule for job in pending if job.method == method}
        modules |= {own.module: None for own in get_method(method).stages if rules & {own.name, "predict"}}
    session.workers.start(min(cores, max(side_by_side(pending))), modules)


def _arguments(session: Session, cores: int, profile: str) -> list[str]:
    config = session.out / "cache" / "texseg-config.json"
    write_text(config, session.config.model_dump_json())
    arguments = ["--snakefile", snakefile(), "--directory", session.out, "--configfile", config]
    arguments += ["--workflow-profile", snakefile().parent / "profiles" / "default"]
    arguments += ["--profile", profile_path(profile)]
    if profile == "laptop":
        import psutil

        megabytes = int(MEMORY_SHARE * psutil.virtual_memory().total / 1e6)
        arguments += ["--resources", f"mem_mb={megabytes}", "--cores", str(cores)]
    return [*map(str, arguments), "--nocolor"]


def _stop_on_signals(session: Session) -> None:
    def interrupt(*_: object) -> None:
        session.workers.stop()
        raise KeyboardInterrupt  # on which Snakemake cancels its cluster jobs

    def listen() -> None:
        """A signal that reaches another thread does not wake the main one, but the end of its jobs does."""
        while os.read(reading, 1)[0] not in STOPPING:
            pass
        session.workers.stop()

    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in STOPPING:
        signal.signal(number, interrupt)
    threading.Thread(target=listen, daemon=True).start()


def launch(session: Session, cores: int, profile: str, flags: Sequence[str]) -> None:
    """Run the pending jobs and conclude. Raises KeyboardInterrupt if the user stops it."""
    if not session.pending and not flags:
        session.begin()
        session.conclude()
        return
    if not flags:
        session.begin()
        if profile == "laptop":
            _start_workers(session, cores)

    _stop_on_signals(session)
    launched[session.out] = session
    arguments = [*_arguments(session, cores, profile), *flags]
    status, log = _snakemake(arguments, session.out)
    if session.workers.stopped:
        raise KeyboardInterrupt
    if isinstance(status, str):  # texseg's own message, from inside the Snakefile
        raise InputError(status.removeprefix("Error: "))
    if status and session.concluding_error:
        raise session.concluding_error
    if status and not session.concluded:
        last = "\n".join(log.strip().splitlines()[-SHOWN_LOG_LINES:])
        raise InputError(f"Snakemake stopped. It said:\n{last}")


def _snakemake(arguments: list[str], out: Path) -> tuple[object, str]:
    """Its exit status and its log, which it also keeps in ``.snakemake/log``."""
    from snakemake.cli import main
    from snakemake.workflow import Workflow

    gc.freeze()  # spares the exit from searching all that was imported for garbage
    # Snakemake copies the workflow's files into the user's cache folder unless it is told another.
    Workflow.source_cache_path = out / ".snakemake" / "source-cache"
    folder, log = Path.cwd(), io.StringIO()
    try:
        with redirect_stderr(log):
            main(arguments)
    except SystemExit as end:
        return end.code, log.getvalue()
    finally:
        os.chdir(folder)
    return 0, log.getvalue()
