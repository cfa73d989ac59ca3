"""Constrained spectral clustering of the samples, on the selected features."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.spectral import embed, nearest_prototype
from texseg.scene import Arrays, Lesson, State

if TYPE_CHECKING:
    from texseg.methods.cfs_sc import ClusterSettings

DIMS = {
    "cluster_values": ("sample", "selected_feature"),
    "cluster_label": ("sample",),
    "embedding": ("sample", "eigenvector"),
    "projection": ("sample", "eigenvector"),
}

RESTARTS = 10  # of k-means


def _by_kmeans(points: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Algorithm 1. Clusters and classes are then paired so that the most prototypes keep their class."""
    from scipy.optimize import linear_sum_assignment

    from texseg.algorithms.kmeans import assign_kmeans, fit_kmeans

    clusters = assign_kmeans(points, fit_kmeans(points, n_classes, restarts=RESTARTS))
    votes = np.zeros((n_classes, n_classes + 1))
    np.add.at(votes, (clusters, labels), 1)
    return linear_sum_assignment(votes[:, 1:], maximize=True)[1][clusters] + 1


def fit(lesson: Lesson, state: State, settings: ClusterSettings) -> Arrays:
    labels = state["sample"]["sample_label"]
    values = state["sample"]["sample_values"][:, state["select"]["selected"]]
    points, projection = embed(values, labels, float(state["select"]["sigma"]))
    by_kmeans = settings.clustering == "kmeans"
    classes = _by_kmeans(points, labels, lesson.n_classes) if by_kmeans else nearest_prototype(points, labels)
    return {
        "cluster_values": values,
        "cluster_label": classes.astype(np.uint16),
        "embedding": points.astype(np.float32),
        "projection": projection.astype(np.float32),
    }
