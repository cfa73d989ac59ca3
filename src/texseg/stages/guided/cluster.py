"""Kernel ridge regression from the marks."""

import numpy as np
from scipy.spatial.distance import cdist

from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, State

DIMS = {
    "anchors": ("prototype", "mixture"),
    "place": ("prototype", "axis"),
    "weights": ("prototype", "class"),
}


def kernel(own: Arrays, points: np.ndarray, place: np.ndarray) -> np.ndarray:
    near = 0.5 + 0.5 * np.exp(-cdist(place, own["place"]) * own["decay"])
    return np.exp(-cdist(points, own["anchors"]) / own["length"]) * near


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    sample, select = state["sample"], state["select"]
    embedding = lesson.views[0].maps["select"]["embedding"]
    own = {
        "anchors": (sample["values"] - select["centre"]) @ select["projection"],
        "place": sample["place"],
        "length": np.sqrt(embedding.var(axis=(0, 1)).sum() + 1e-6),
        "decay": np.array(0 if lesson.portable else 2 / np.sqrt(np.prod(lesson.views[0].image_shape))),
    }
    gram = kernel(own, own["anchors"], own["place"])
    targets = np.eye(lesson.n_classes)[sample["label"] - 1] - 1 / lesson.n_classes
    return own | {"weights": np.linalg.solve(gram + 0.1 * np.eye(len(gram)), targets)}
