"""The library's warm wall time on one and two threads: python benchmarks/speed.py DATA [--wide]

Images are cut from the aerial scenes and the gland sections, and the forest runs beside each of 512 x 512.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from datasets import cases
from peers import forest
from threadpoolctl import threadpool_limits

import texseg
from texseg.methods import all_methods

USUAL = [(512, 3, 5), (512, 1, 5)]  # side, bands and classes
WIDE = [(128, 3, 3), (512, 3, 3), (512, 3, 12), (512, 8, 3), (2048, 1, 3), (2048, 3, 12)]


def scene(data: Path, side: int, bands: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertical bands from different pictures, each a class with five clicks."""
    pictures = [
        case.image for pair in zip(cases(data, "dubai"), cases(data, "glas"), strict=False) for case in pair
    ]
    layout, random = np.arange(side) * classes // side, np.random.default_rng(0)
    image, labels = np.empty((side, side, 9), np.uint8), np.zeros((side, side), np.uint8)
    for index, picture in enumerate(pictures[:classes]):
        stack = np.dstack([picture, picture[::-1], picture[:, ::-1]])
        columns = np.flatnonzero(layout == index)
        image[:, columns] = np.pad(stack, [(0, side), (0, side), (0, 0)], "symmetric")[:side, columns]
        labels[random.integers(0, side, 5), random.choice(columns, 5)] = index + 1
    return np.ascontiguousarray(image[..., :bands].squeeze()), labels


def seconds(call: Callable[[], object], budget: float = 1.5) -> float:
    """The median of the calls that fit in ``budget`` seconds, after one to warm up."""
    call()
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wide", action="store_true", help="other sizes, bands and numbers of classes")
    parser.add_argument("--methods", nargs="+", default=list(all_methods()))
    options = parser.parse_args()
    print(f"| side, bands, classes | {' | '.join(options.methods)} | forest |")
    print("|---" * (len(options.methods) + 2) + "|")
    for shape in WIDE if options.wide else USUAL:
        image, labels = scene(options.data, *shape)
        cells = []
        for name in options.methods:
            call = partial(texseg.segment, image, labels if all_methods()[name].takes_labels else None, name)
            one, two = (seconds(partial(call, threads=threads)) for threads in (1, 2))
            cells.append(f"{one:.3f} s, {one / two:.2f}x")
        with threadpool_limits(1):
            cells.append(f"{seconds(partial(forest, image, labels)):.2f} s" if shape[0] <= 512 else "")
        print(f"| {', '.join(map(str, shape))} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
