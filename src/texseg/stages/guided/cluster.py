"""Kernel ridge regression from the marks, calibrated to probabilities on the sample."""

import numpy as np

from texseg.algorithms.experts import kernel
from texseg.algorithms.kernel_ridge import calibrate, fit_ridge
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, State
from texseg.stages.guided.select import sampled

DIMS = {
    "anchors": ("coordinate", "anchor"),
    "places": ("axis", "anchor"),
    "weights": ("class", "anchor"),
    "offsets": ("class",),
}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    labels, anchor = state["sample"]["label"], state["sample"]["anchor"] > 0
    points, places = sampled(lesson, state, [view.maps["select"]["texture"] for view in lesson.views])
    similar = kernel(state["select"], points[:, anchor], places[:, anchor], points, places)
    weights = fit_ridge(similar[:, labels > 0], similar[:, anchor], labels[labels > 0] - 1, lesson.n_classes)
    gain, offsets = calibrate(weights @ similar[:, labels == 0])
    return {
        "anchors": points[:, anchor],
        "places": places[:, anchor],
        "weights": gain * weights,
        "offsets": offsets[:, 0],
        "whole": np.array(int(not lesson.portable and not lesson.windowed)),
    }
