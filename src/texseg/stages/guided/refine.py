"""Exact boundaries from the scores of any method's ``assign``."""

import numpy as np

from texseg.algorithms import refinement
from texseg.algorithms.colour import lab_planes
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, Reach, State, View

DIMS = {
    "first_layer": ("input", "hidden"),
    "second_layer": ("class", "hidden"),
    "labels": ("y", "x"),
    "probabilities": ("class", "y", "x"),
}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    views = lesson.views
    scores = [np.asarray(view.maps["assign"]["scores"], np.float32) for view in views]
    stride = int(views[0].maps["assign"]["stride"])
    return refinement.fit_refiner(
        [lab_planes(view.pixels) for view in views], scores, stride, [view.valid for view in views]
    )


def apply(view: View, state: State, settings: Settings) -> Arrays:
    assigned = view.maps["assign"]
    scores, stride = np.asarray(assigned["scores"], np.float32), int(assigned["stride"])
    labels, probabilities = refinement.apply_refiner(
        state["refine"], lab_planes(view.pixels), scores, stride, view.marks
    )
    return {"labels": labels, "probabilities": probabilities}


def reach(state: State, settings: Settings) -> Reach:
    return Reach(refinement.MARGIN, 8)
