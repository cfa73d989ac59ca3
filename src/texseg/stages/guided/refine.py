"""Exact boundaries from the scores of any method's ``assign``."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms import refinement
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.levelling import levelled, surroundings
from texseg.algorithms.nested_regions import region_costs
from texseg.algorithms.patches import Patches
from texseg.algorithms.smoothing import BLOCK
from texseg.scene import Arrays, Lesson, Reach, State, View
from texseg.stages.guided.features import view_planes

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


def _patches(view: View) -> Patches:
    def prepare() -> Patches:
        planes = view_planes(view, _reduction(view))
        return Patches(
            levelled(planes, surroundings(planes)) if view.maps["assign"].get("levelled") else planes
        )

    return view.once("patches", prepare)


def _coarse(view: View) -> tuple[np.ndarray, np.ndarray]:
    """The coarse probabilities of the cells, and their marks."""
    assigned, reduction, marks = view.maps["assign"], _reduction(view), view.marks

    def prepare() -> tuple[np.ndarray, np.ndarray]:
        scores, stride = np.asarray(assigned["scores"], np.float32), int(assigned["stride"]) // reduction
        shape = tuple(-(-size // reduction) for size in view.shape)
        coarse = refinement.cell_probabilities(scores, stride, shape, logits="reduction" in assigned)
        y, x, marked = (
            marks.y // (2 * reduction),
            marks.x // (2 * reduction),
            np.zeros(coarse.shape[1:], np.uint8),
        )
        marked[y, x] = marks.label
        coarse[:, y, x] = np.arange(1, len(coarse) + 1)[:, None] == marked[y, x]
        return coarse, marked

    return view.once("coarse", prepare)


def fit(lesson: Lesson, state: State, settings: Refining) -> Arrays:
    views, reduction = lesson.views, _reduction(lesson.views[0])
    images, coarse = [partial(_patches, view) for view in views], [_coarse(view)[0] for view in views]
    valid = [valid_cells(view.valid, 2 * reduction) for view in views]
    return refinement.fit_refiner(images, coarse, valid, lesson.portable) | {"reduction": np.array(reduction)}


def apply(view: View, state: State, settings: Refining) -> Arrays:
    coarse, marked = _coarse(view)

    def by_regions() -> np.ndarray:
        return region_costs(coarse, valid_cells(view.valid, 2 * _reduction(view)), view.maps["features"])

    extra = by_regions if state["features"].get("contours") else None
    decided = refinement.decide_cells(
        state["refine"], _patches(view), coarse, marked, settings.smoothing, extra
    )
    labels, probabilities = refinement.pixel_classes(decided, coarse, 2 * _reduction(view), view.shape)
    return {"labels": labels, "probabilities": probabilities}


def reach(state: State, settings: Refining) -> Reach:
    reduction = int(state["refine"]["reduction"])
    return Reach(refinement.MARGIN * reduction, 2 * BLOCK * reduction)
