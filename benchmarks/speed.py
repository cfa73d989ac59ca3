"""The library's warm wall time on one and two threads: python benchmarks/speed.py DATA [--wide]

Images are cut from the aerial scenes and the gland sections. Runs on one thread, on two, and of the forest
take turns, so that all meet the same machine. So does a plain matrix product, whose gain from a second thread
shows what the machine gives: two virtual cores may share one physical core's vector units.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import VARIANTS
from datasets import cases
from peers import forest
from threadpoolctl import threadpool_limits

import texseg
from texseg.methods import all_methods
from texseg.parallel import thread_map, use_threads

USUAL = [(512, 3, 5), (512, 1, 5)]  # side, bands and classes
WIDE = [(128, 3, 3), (512, 3, 3), (512, 3, 12), (512, 8, 3), (1024, 3, 5), (2048, 1, 3), (2048, 3, 12)]
MATRIX = np.ones((256, 256), np.float32)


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


def products(threads: int) -> None:
    with use_threads(threads):
        thread_map(lambda _: [MATRIX @ MATRIX for _ in range(40)], range(2))


def seconds(calls: dict[Any, Callable[[], object]], budget: float) -> dict[Any, float]:
    """The median time of each call, over rounds for ``budget`` seconds, after one round to warm up."""
    times: dict[Any, list[float]] = {name: [] for name in calls}
    while len(next(iter(times.values()))) < 4 or sum(sum(own[1:]) for own in times.values()) < budget:
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - start)
    return {name: float(np.median(own[1:])) for name, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wide", action="store_true", help="other sizes, bands and numbers of classes")
    parser.add_argument("--methods", nargs="+", default=[*all_methods(), *VARIANTS])
    parser.add_argument("--seconds", type=float, default=30, help="spent on each row")
    options = parser.parse_args()
    print(f"| side, bands, classes | {' | '.join(options.methods)} | forest | product |")
    print("|---" * (len(options.methods) + 3) + "|")
    for shape in WIDE if options.wide else USUAL:
        image, labels = scene(options.data, *shape)
        calls = {("product", threads): partial(products, threads) for threads in (1, 2)}
        for name, threads in product(options.methods, (1, 2)):
            method, settings = VARIANTS.get(name, (name, {}))
            own = labels if all_methods()[method].takes_labels else None
            calls[name, threads] = partial(texseg.segment, image, own, method, threads=threads, **settings)
        if shape[0] <= 1024:
            calls["forest", 1] = partial(forest, image, labels)
        with threadpool_limits(1):
            found = seconds(calls, options.seconds)
        cells = [
            f"{found[name, 1]:.3f} s, {found[name, 1] / found[name, 2]:.2f}x" for name in options.methods
        ]
        cells += [f"{found['forest', 1]:.2f} s" if ("forest", 1) in found else ""]
        cells += [f"{found['product', 1] / found['product', 2]:.2f}x"]
        print(f"| {', '.join(map(str, shape))} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
