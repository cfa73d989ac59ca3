"""The marks that teach, with their features."""

import numpy as np

from texseg.algorithms.grids import sample_at
from texseg.algorithms.slow_features import thin
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, State

DIMS = {"values": ("prototype", "feature"), "place": ("prototype", "axis"), "label": ("prototype",)}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    values, places, labels = [], [], []
    for view in lesson.views:
        marks = view.marks
        kept = np.concatenate(
            [thin(np.flatnonzero(marks.label == c + 1), 100) for c in range(lesson.n_classes)]
        )
        values.append(sample_at(view.maps["features"]["features"], STRIDE, marks.y[kept], marks.x[kept]))
        places.append(np.stack([marks.y[kept], marks.x[kept]], axis=1) + view.window[:2])
        labels.append(marks.label[kept])
    return {
        "values": np.concatenate(values),
        "place": np.concatenate(places),
        "label": np.concatenate(labels),
    }
