"""Dense Haralick maps beside GRASS ``r.texture -a size=23``: python benchmarks/haralick.py DATA

Both get the same quantised Outex image and give 13 features over four directions. GRASS (Debian's
``grass-core``) is timed less the time of a session that does nothing.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from datasets import cases

import texseg
from texseg.parallel import use_threads

WINDOW = 23
REPEATS = 9


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def least_time(work: Callable[[], object], clock: Callable[[], float], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def grass_time(image: np.ndarray, clock: Callable[[], float]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        raw, project = Path(folder, "image.bin"), Path(folder, "project")

        def grass(*arguments: object) -> None:
            command = ["grass", *map(str, arguments)]
            subprocess.run(command, check=True, capture_output=True, env=os.environ | {"HOME": folder})

        image.tofile(raw)
        grass("-c", "XY", project, "-e")
        run = partial(grass, project / "PERMANENT", "--exec")
        rows, columns = image.shape
        extent = f"north={rows} south=0 east={columns} west=0 rows={rows} cols={columns}".split()
        run("r.in.bin", f"input={raw}", "output=image", "bytes=1", *extent)
        run("g.region", "raster=image")
        texture = partial(run, "r.texture", "-a", "input=image", "output=texture", f"size={WINDOW}")
        return least_time(texture, clock, 1) - least_time(partial(run, "g.version"), clock, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--cpu", action="store_true", help="time the processor, not the clock; one thread only"
    )
    arguments = parser.parse_args()
    clock = cpu_seconds if arguments.cpu else time.perf_counter
    grey = next(cases(arguments.data, "outex")).image.astype(int)
    print("| levels | GRASS, s | texseg, s | ratio | two threads, s | against one |\n" + "|---" * 6 + "|")
    for levels in (8, 32):
        image = ((grey - grey.min()) * levels // np.ptp(grey)).clip(max=levels - 1).astype(np.uint8)
        ours = partial(texseg.haralick, image, window=WINDOW, levels=levels, mcc=False)
        with use_threads(1):
            one = least_time(ours, clock, REPEATS)
        with use_threads(2):
            two = np.nan if arguments.cpu else least_time(ours, clock, REPEATS)
        theirs = grass_time(image, clock)
        print(f"| {levels} | {theirs:.2f} | {one:.4f} | {theirs / one:.0f} | {two:.4f} | {one / two:.2f} |")


if __name__ == "__main__":
    main()
