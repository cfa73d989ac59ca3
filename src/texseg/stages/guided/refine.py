"""Exact boundaries from the scores of any method's ``assign``."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms import refinement
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.levelling import levelled, surroundings
from texseg.algorithms.native_scale import working_planes
from texseg.algorithms.smoothing import BLOCK
from texseg.scene import Arrays, Lesson, Reach, State, View

if TYPE_CHECKING:
    from texseg.methods.guided import Refining

DIMS = {
    "first_layer": ("input", "hidden"),
    "second_layer": ("class", "hidden"),
    "labels": ("y", "x"),
    "probabilities": ("class", "y", "x"),
}


def _reduction(view: View) -> int:
    return int(view.maps["assign"].get("reduction", 1))


def _prepare(view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The working planes, and their cells' coarse probabilities and marks."""
    assigned, reduction, marks = view.maps["assign"], _reduction(view), view.marks
    planes = working_planes(view.pixels, reduction)
    if assigned.get("levelled"):
        planes = levelled(planes, surroundings(planes))
    scores, stride = np.asarray(assigned["scores"], np.float32), int(assigned["stride"]) // reduction
    coarse = refinement.cell_probabilities(scores, stride, planes.shape[1:], logits="reduction" in assigned)
    marked = np.zeros(coarse.shape[1:], np.uint8)
    marked[marks.y // (2 * reduction), marks.x // (2 * reduction)] = marks.label
    y, x = np.nonzero(marked)
    coarse[:, y, x] = np.arange(1, len(coarse) + 1)[:, None] == marked[y, x]
    return planes, coarse, marked


def fit(lesson: Lesson, state: State, settings: Refining) -> Arrays:
    reduction = _reduction(lesson.views[0])
    planes, coarse, _ = zip(*map(_prepare, lesson.views), strict=True)
    valid = [valid_cells(view.valid, 2 * reduction) for view in lesson.views]
    return refinement.fit_refiner(planes, coarse, valid, lesson.portable) | {"reduction": np.array(reduction)}


def apply(view: View, state: State, settings: Refining) -> Arrays:
    planes, coarse, marked = _prepare(view)
    decided = refinement.decide_cells(state["refine"], planes, coarse, marked, settings.smoothing)
    labels, probabilities = refinement.pixel_classes(decided, coarse, 2 * _reduction(view), view.shape)
    return {"labels": labels, "probabilities": probabilities}


def reach(state: State, settings: Refining) -> Reach:
    reduction = int(state["refine"]["reduction"])
    return Reach(refinement.MARGIN * reduction, 2 * BLOCK * reduction)
