"""The time and memory that writing a result takes, with GDAL's polygoniser as the peer for tracing.

python benchmarks/outputs.py [--side 16384] [--classes 5] [--peer]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from texseg.io import writers
from texseg.palette import colour_of
from texseg.raster import ImageInfo, Plane

PERIOD = 1024  # of the made-up result
REGION_SIDE = 64  # roughly, in pixels


class Repeated:
    """A square plane of any size that repeats a pattern."""

    def __init__(self, pattern: np.ndarray, side: int) -> None:
        self.pattern, self.shape, self.dtype = pattern, (*pattern.shape[:-2], side, side), pattern.dtype

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = (range(*part.indices(self.shape[-1])) for part in key[1:])
        band = self.pattern.take(rows, axis=-2, mode="wrap")
        start = columns.start % PERIOD
        return np.tile(band, -(-(start + len(columns)) // PERIOD))[..., start : start + len(columns)]


def made_up_result(side: int, classes: int) -> dict[str, Plane]:
    """Smooth random scores, whose winners form regions with winding boundaries."""
    coarse = np.random.default_rng(0).normal(0, 4, (classes, *2 * [PERIOD // REGION_SIDE])).astype(np.float32)
    odds = np.stack([cv2.resize(plane, (PERIOD, PERIOD), interpolation=cv2.INTER_CUBIC) for plane in coarse])
    np.exp(odds, out=odds)
    odds *= 255 / odds.sum(axis=0)
    probabilities = odds.astype(np.uint8)
    second, first = np.sort(probabilities, axis=0)[-2:]
    labels = probabilities.argmax(axis=0).astype(np.uint16) + 1
    patterns = {"labels": labels, "confidence": first - second, "probabilities": probabilities}
    return {kind: Repeated(pattern, side) for kind, pattern in patterns.items()}


def polygonise_with_gdal(path: Path, labels: Plane) -> None:
    import orjson
    import rasterio.features

    path.write_bytes(orjson.dumps(list(rasterio.features.shapes(labels[..., :, :]))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=16_384)
    parser.add_argument("--classes", type=int, default=5)
    parser.add_argument("--peer", action="store_true", help="also trace with GDAL, which holds all in memory")
    options = parser.parse_args()

    def jobs(side: int) -> dict[str, Callable[[Path], None]]:
        planes, info = made_up_result(side, options.classes), ImageInfo((side, side), 3, "uint8")
        colours = {label: colour_of(label) for label in range(1, options.classes + 1)}
        classes = {label: (f"class {label}", colour) for label, colour in colours.items()}
        names = [name for name, _ in classes.values()]
        peer = {"polygons by GDAL": lambda path: polygonise_with_gdal(path, planes["labels"])}
        return {
            "labels": lambda path: writers.write_labels(path, planes["labels"], info, colours),
            "confidence": lambda path: writers.write_map(path, planes["confidence"], info),
            "probabilities": lambda path: writers.write_map(path, planes["probabilities"], info, names),
            "polygons": lambda path: writers.write_polygons(path, planes["labels"], info, classes),
        } | (peer if options.peer else {})

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        for job in jobs(64).values():  # imports and compiles
            job(path)
        print(f"{'':18}{'CPU s':>9}{'wall s':>9}{'file MB':>9}{'peak MB':>9}")
        for name, job in jobs(options.side).items():
            cpu, wall = time.process_time(), time.perf_counter()
            job(path)
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{name:18}{cpu:9.3f}{wall:9.3f}{path.stat().st_size / 1e6:9.2f}{peak:9.0f}", flush=True)


if __name__ == "__main__":
    main()
