"""The pixels that are clustered: the prototypes, then a hexagonal grid, with their features in 0..1."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.grids import sample_at
from texseg.algorithms.links import group_links
from texseg.algorithms.sampling import hexagonal_grid, thin_evenly
from texseg.scene import Arrays, Lesson, Marks, State, View

if TYPE_CHECKING:
    from texseg.methods.cfs_sc import SampleSettings

DIMS = {
    "sample_values": ("sample", "feature"),
    "sample_label": ("sample",),
    "sample_view": ("sample",),
    "sample_y": ("sample",),
    "sample_x": ("sample",),
    "feature_low": ("feature",),
    "feature_gain": ("feature",),
}

FEWEST_PROTOTYPES = 5  # a class keeps at least as many as the paper uses, however many classes there are
TRIMMED_SHARE = 0.02  # of the samples at each end of a feature's range, where a few would squeeze the rest
ROUNDING = 1e-5  # a feature whose range is below this, or this share of its size, is constant


def _describe(view: View, stride: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    return sample_at(np.moveaxis(view.maps["features"]["features"], 0, 2), stride, y, x)


def _scaling(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's offset and gain to 0..1. The range holds every prototype, so a rare class stands out."""
    ordered, trimmed = np.sort(values, axis=0), int(TRIMMED_SHARE * len(values))
    low = np.minimum(ordered[trimmed], values[labels > 0].min(axis=0))
    high = np.maximum(ordered[-1 - trimmed], values[labels > 0].max(axis=0))
    varies = high - low > ROUNDING * np.maximum(1, abs(high))
    return low, np.divide(1, high - low, out=np.zeros_like(low), where=varies)


def _prototypes(marks: list[Marks], n_classes: int, samples: int) -> np.ndarray:
    """Rows of view, y, x and class. Together they take up at most half of the samples."""
    rows = np.concatenate(
        [
            np.stack([np.full(len(own.y), view), own.y, own.x, own.label], axis=1)
            for view, own in enumerate(marks)
        ]
    ).astype(np.int64)
    quota = max(FEWEST_PROTOTYPES, samples // 2 // n_classes)
    by_class = (rows[rows[:, 3] == label + 1] for label in range(n_classes))
    return np.concatenate([own[thin_evenly(own[:, 0], own[:, 1], own[:, 2], quota)] for own in by_class])


def _grid(lesson: Lesson, count: int) -> np.ndarray:
    """Rows of view, y, x and 0, shared among the views by their valid area."""
    areas = np.cumsum([0, *(np.count_nonzero(view.valid) for view in lesson.views)])
    rows = []
    for index, share in enumerate(np.diff(areas * count // areas[-1])):
        y, x = hexagonal_grid(lesson.views[index].valid, share)
        rows.append(np.stack([np.full(len(y), index), y, x, np.zeros_like(y)], axis=1))
    return np.concatenate(rows)


def fit(lesson: Lesson, state: State, settings: SampleSettings) -> Arrays:
    views, stride = lesson.views, int(state["features"]["stride"])
    marks = [view.marks for view in views]
    if len(marks[0].links):
        marks = [group_links(marks[0].links, partial(_describe, views[0], stride), lesson.n_classes)]
    prototypes = _prototypes(marks, lesson.n_classes, settings.samples)
    grid = _grid(lesson, max(settings.samples - len(prototypes), settings.samples // 2))
    owner, y, x, label = np.concatenate([prototypes, grid]).T
    values = np.empty((len(label), len(state["features"]["feature"])), np.float32)
    for index, view in enumerate(views):
        own = owner == index
        values[own] = _describe(view, stride, y[own], x[own])
    low, gain = _scaling(values, label)
    corners = np.array([view.window[:2] for view in views])[owner]
    return {
        "sample_values": ((values - low) * gain).clip(0, 1),
        "sample_label": label.astype(np.uint16),
        "sample_view": owner.astype(np.int32),
        "sample_y": y + corners[:, 0],
        "sample_x": x + corners[:, 1],
        "feature_low": low,
        "feature_gain": gain,
    }
