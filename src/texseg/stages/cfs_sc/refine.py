"""Labels and probabilities of every pixel, with small regions merged into their neighbours."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.grids import enlarge
from texseg.algorithms.regions import merge_small_regions
from texseg.methods.guided import Refining
from texseg.parallel import row_bands, thread_map
from texseg.scene import Arrays, Lesson, Reach, State, View
from texseg.stages.guided import refine as learned

if TYPE_CHECKING:
    from texseg.methods.cfs_sc import RefineSettings

DIMS = learned.DIMS | {"labels": ("y", "x"), "probabilities": ("class", "y", "x")}

SMALL_SHARE = 0.005  # of the image (section 3.5)
PAPER_PIXELS = 512 * 512  # a model for tiles or other images takes that share of at most the paper's images
LONGEST_SMALL = 96  # pixels; such a model keeps longer regions, so that a tile sees all of a small one
LEARNED_SETTINGS = Refining.model_validate({})  # the defaults
BAND_ROWS = 128  # of pixels in one thread's piece
TEMPERATURE = 0.15  # of the softmax from scores to probabilities


def fit(lesson: Lesson, state: State, settings: RefineSettings) -> Arrays:
    if settings.refine == "learned":
        return learned.fit(lesson, state, LEARNED_SETTINGS)
    local = not lesson.whole
    pixels = int(np.count_nonzero(lesson.views[0].valid))
    if local:
        pixels = min(PAPER_PIXELS, *(prod(view.image_shape) for view in lesson.views))
    return {"small_area": np.array(SMALL_SHARE * pixels), "local": np.array(int(local))}


def _classify(scores: np.ndarray, stride: int, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest class of each pixel, and the probabilities, interpolated between the cells."""
    labels, probabilities = np.ones(shape, np.uint16), np.empty((len(scores), *shape), np.uint8)

    def fill(band: tuple[int, int]) -> None:
        first, rows = max(band[0] - 1, 0), slice(band[0] * stride, band[1] * stride)
        around = scores[:, first : band[1] + 1]
        odds = np.exp((around - around.max(axis=0)) / TEMPERATURE)
        odds *= 255 / odds.sum(axis=0)
        best = np.zeros(labels[rows].shape, np.float32)
        for index, cells in enumerate(odds):
            plane = enlarge(cells, stride, best.shape, (band[0] - first) * stride)
            np.copyto(labels[rows], index + 1, where=plane > best)
            np.maximum(best, plane, out=best)
            probabilities[index, rows] = plane + 0.5

    thread_map(fill, row_bands(scores.shape[1], BAND_ROWS // stride))
    return labels, probabilities


def apply(view: View, state: State, settings: RefineSettings) -> Arrays:
    if settings.refine == "learned":
        return learned.apply(view, state, LEARNED_SETTINGS)
    assigned, marks = view.maps["assign"], view.marks
    labels, probabilities = _classify(assigned["scores"], int(assigned["stride"]), view.shape)
    if settings.refine == "merge":
        agree = labels[marks.y, marks.x] == marks.label
        merged = merge_small_regions(
            labels * view.valid,
            float(state["refine"]["small_area"]),
            keep=(marks.y[agree], marks.x[agree]),
            max_side=LONGEST_SMALL if state["refine"]["local"] else None,
        )
        # The new class and the old trade probabilities, so that a label is always the likeliest class.
        y, x = np.nonzero((merged != labels) & view.valid)
        old, new = (labels[y, x] - 1, y, x), (merged[y, x] - 1, y, x)
        probabilities[old], probabilities[new] = probabilities[new], probabilities[old]
        labels[y, x] = merged[y, x]
    return {"labels": labels, "probabilities": probabilities}


def reach(state: State, settings: RefineSettings) -> Reach:
    if settings.refine == "learned":
        return learned.reach(state, LEARNED_SETTINGS)
    stride = int(state["features"]["stride"])
    return Reach(stride + (LONGEST_SMALL if settings.refine == "merge" else 0), stride)
