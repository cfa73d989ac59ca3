"""A spare core's share of a first run: ``python -m texseg.pipeline.rehearsal METHOD``

Numba compiles one kernel at a time. A tiny image skips the region tree of `guided`, so this process gets
ahead of the worker, which then finds the later kernels on disk.
"""

import os
import sys
import threading

import numpy as np

from texseg.algorithms.polygons import Tracer
from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.scene import Marks
from texseg.settings import resolve

SIDE = 64


def rehearse(method: str) -> np.ndarray:
    """The labels of a tiny image with two halves."""
    image = np.random.default_rng(0).integers(0, 100, (SIDE, SIDE, 3), np.uint8)
    image[SIDE // 2 :] += 100
    list(Tracer(SIDE).trace([image[..., 0]]))
    places = np.array([1, SIDE - 2], np.int32)
    (recipe,) = resolve([method], {})
    marks = Marks(places, places, np.array([1, 2], np.uint16)) if recipe.method.takes_labels else Marks()
    return Course(recipe, [Example(from_array(image, recipe.reading), marks)]).outputs()["labels"][..., :, :]


def _end_with_the_run() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    rehearse(sys.argv[1])
