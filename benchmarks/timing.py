"""Wall time and peak memory of a command, with all the processes that it starts."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

TEXSEG = [sys.executable, "-m", "texseg"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object, **options: object) -> Cost:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )
    while True:
        try:
            _, said = process.communicate(timeout=0.2)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        sys.exit(said)
    return Cost(time.perf_counter() - start, peak / 1e6)


def show(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)
