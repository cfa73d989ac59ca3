"""The worker processes of a run. Snakemake's threads hand them jobs and wait."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texseg.io.atomic import write_text
from texseg.pipeline.jobs import Job

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # idle BLAS threads slow the start


@dataclass(frozen=True)
class JobError:
    message: str
    passing: bool  # another try, with more memory, may succeed


def _start(module: str, arguments: Iterable[str], stdout: int) -> subprocess.Popen[str]:
    """A module of this package as a process, which ends when its input is closed."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"texseg.pipeline.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        env=os.environ | ONE_THREAD,
        text=True,
    )


class _Worker:
    def __init__(self, preload: Iterable[str]) -> None:
        self.unit: tuple[str, str] | None = None  # of its last job, whose arrays it still holds
        self.process = _start("worker", preload, subprocess.PIPE)

    def ask(self, request: dict[str, Any], on_compiling: Callable[[], None]) -> dict[str, Any] | None:
        """The answer, or None if the process has died."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request) + "\n")
            self.process.stdin.flush()
            for answer in map(json.loads, self.process.stdout):
                if "compiling" not in answer:
                    return dict(answer)
                on_compiling()
        return None


class Workers:
    """There are as many as jobs have run at once."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.errors: dict[str, str] = {}  # by job output; the logs hold them too, unless the disk is full
        self.compiling = False
        self.stopped = False
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._lock = threading.RLock()
        self._rehearsal: subprocess.Popen[str] | None = None

    def start(self, count: int, preload: Iterable[str] = ()) -> None:
        with self._lock:
            started = [_Worker(preload) for _ in range(count)]
            self._all += started
            self._idle += started

    def _take(self, job: Job) -> _Worker:
        with self._lock:
            if not self._idle:
                self.start(1)
            worker = max(self._idle, key=lambda worker: worker.unit == (job.method, job.unit))
            self._idle.remove(worker)
            worker.unit = job.method, job.unit
            return worker

    def _on_compiling(self, job: Job, threads: int) -> None:
        """A job's other threads are idle while it compiles, so another process may use one."""
        with self._lock:
            self.compiling = True
            if threads > 1 and not self._rehearsal and not self.stopped:
                self._rehearsal = _start("rehearsal", [job.method], subprocess.DEVNULL)

    def run(self, job: Job, threads: int) -> JobError | None:
        interrupted = JobError("The run was interrupted.", passing=True)
        if self.stopped:
            return interrupted
        worker = self._take(job)
        request = {"job": job.as_json(), "out": str(self.out), "threads": threads}
        if (answer := worker.ask(request, lambda: self._on_compiling(job, threads))) is not None:
            with self._lock:
                self._idle.append(worker)
        elif (status := worker.process.wait()) == -signal.SIGINT or self.stopped:
            self.stop()
            return interrupted
        else:
            message = f"Its process died in {job.rule} with status {status}, probably for lack of memory."
            answer = {"error": f"{message} Use fewer --cores, or lower `memory`.", "passing": True}
        if "error" not in answer:
            return None
        self.errors[job.output] = answer["error"]
        with suppress(OSError):
            write_text(self.out / job.log, f"{answer['error']}\n\n{answer.get('details', '')}")
        return JobError(answer["error"], answer.get("passing", False))

    def _processes(self) -> list[subprocess.Popen[str]]:
        return [worker.process for worker in self._all] + ([self._rehearsal] if self._rehearsal else [])

    def stop(self) -> None:
        self.stopped = True
        for process in self._processes():
            process.kill()

    def close(self) -> None:
        self.stop()
        for process in self._processes():
            process.wait()
