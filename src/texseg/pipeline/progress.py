"""How far a run has come, found from the stores that exist, so that it works for cluster jobs too."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from texseg.pipeline.session import Session

POLL_SECONDS = 0.25
POLL_SECONDS_PER_JOB = 2e-4  # more, which keeps the looking under a few percent of a core
QUIET_POLLS = 12  # before a log gets its first line, so that short runs print none
COMPILING = "Compiling kernels for this machine. This happens once, and takes under half a minute."

Display = Callable[[int, int], None]


@contextmanager
def _bar() -> Iterator[tuple[Display, Callable[[str], None]]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "Segmenting", BarColumn(), MofNCompleteColumn(), "jobs", TimeRemainingColumn()
    console = Console(file=sys.stderr)
    with Progress(*columns, console=console, transient=True, redirect_stderr=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total), console.print


@contextmanager
def _lines(as_json: bool) -> Iterator[tuple[Display, Callable[[str], None]]]:
    """For logs, a line at every tenth of the way; for programs, a line of JSON at every look."""
    output, errors, tenths, polls = sys.stdout, sys.stderr, 0, 0

    def show(done: int, total: int) -> None:
        nonlocal tenths, polls
        polls += 1
        if as_json:
            print(json.dumps({"done": done, "total": total}), file=output, flush=True)
        elif polls > QUIET_POLLS and tenths < (tenths := max(tenths, 10 * done // total)) < 10:
            print(f"[{'#' * tenths:<10}] {done}/{total} jobs", file=errors, flush=True)

    yield show, lambda message: print(message, file=errors, flush=True)


@contextmanager
def showing_progress(session: Session, *, as_json: bool) -> Iterator[None]:
    ended, total = threading.Event(), max(1, len(session.pending))

    def watch(show: Display, say: Callable[[str], None]) -> None:
        waiting, told = [session.out / job.output for job in session.pending], False
        while not ended.wait(POLL_SECONDS + POLL_SECONDS_PER_JOB * len(waiting)):
            if session.begun:
                waiting = [path for path in waiting if not path.exists()]
            if session.workers.compiling and not told:
                say(COMPILING)
                told = True
            show(total - len(waiting), total)

    with _bar() if sys.stderr.isatty() and not as_json else _lines(as_json) as displays:
        watcher = threading.Thread(target=watch, args=displays, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
