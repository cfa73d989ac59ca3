"""The five earlier constraint scores (section 2.3 of Salmi et al. 2021), which judge each feature alone.

``values`` is (sample, feature), scaled to 0..1. ``labels`` is a prototype's class from 1, or 0.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from texseg.algorithms.spectral import constraints, similarities, squared_distances

NEIGHBOURS = 5  # K of Eq. 5
MUST_LINK_WEIGHT = 100  # gamma of Eq. 8
CANNOT_LINK_DISCOUNT = 0.9  # gamma of Eq. 16
FAR_MUST_LINK_WEIGHT = 0.5  # lambda of Eq. 16

Fraction = tuple[np.ndarray, np.ndarray]  # a numerator and a denominator for each feature


class _Graphs:
    """The graphs over the samples from which the scores are built."""

    def __init__(self, values: np.ndarray, labels: np.ndarray, sigma: float) -> None:
        self.values, self.labels = values.astype(np.float64), labels
        self.kernel = similarities(values, sigma)
        self.must_link, self.cannot_link = constraints(labels)
        self.unconstrained = ~np.outer(labels > 0, labels > 0)

    @cached_property
    def near(self) -> np.ndarray:
        """Whether either sample is among the other's nearest (Eq. 5)."""
        distances = squared_distances(self.values, self.values)
        np.fill_diagonal(distances, np.inf)
        nearest = distances.argsort(axis=1, kind="stable")[:, : min(NEIGHBOURS, len(distances) - 1)]
        near = np.zeros(distances.shape, bool)
        np.put_along_axis(near, nearest, True, axis=1)
        return near | near.T

    def roughness(self, weights: np.ndarray, degrees: np.ndarray | None = None) -> np.ndarray:
        """f' L f for the Laplacian L of ``weights``; with ``degrees``, f' L D f."""
        applied = weights.sum(axis=1)[:, None] * self.values - weights.astype(np.float64) @ self.values
        return (applied * (self.values if degrees is None else degrees[:, None] * self.values)).sum(axis=0)

    def spread(self, degrees: np.ndarray) -> np.ndarray:
        """f' D f, after the mean weighted by the ``degrees`` is taken from f."""
        return degrees @ (self.values - degrees @ self.values / max(degrees.sum(), 1e-300)) ** 2


def _c1(graphs: _Graphs) -> Fraction:
    """Zhao et al. 2008 (Eq. 8 and 9)."""
    weights = MUST_LINK_WEIGHT * graphs.must_link + (graphs.unconstrained & graphs.near)
    return graphs.roughness(weights), graphs.roughness(graphs.cannot_link)


def _c2(graphs: _Graphs) -> Fraction:
    """Kalakech et al. 2011 (Eq. 10)."""
    return (
        graphs.roughness(graphs.kernel) * graphs.roughness(graphs.must_link),
        graphs.spread(graphs.kernel.sum(axis=1)) * graphs.roughness(graphs.cannot_link),
    )


def _c3(graphs: _Graphs) -> Fraction:
    """Benabdeslem and Hindawi 2011 (Eq. 11 and 12)."""
    weights = graphs.kernel * (graphs.must_link | graphs.near)
    return graphs.roughness(weights), graphs.roughness(graphs.cannot_link, weights.sum(axis=1))


def _c4(graphs: _Graphs) -> Fraction:
    """Benabdeslem and Hindawi 2014 (Eq. 13 and 14)."""
    kernel, near = graphs.kernel, graphs.near
    weights = np.select(
        [graphs.cannot_link & near, graphs.must_link & ~near, graphs.unconstrained & near],
        [kernel**2 + kernel, kernel**2, kernel],
    )
    return graphs.roughness(weights), graphs.roughness(graphs.cannot_link, (kernel * near).sum(axis=1))


def _c5(graphs: _Graphs) -> Fraction:
    """Yang et al. 2016 (Eq. 15 to 17)."""
    kernel, near, labels = graphs.kernel, graphs.near, graphs.labels
    weights = np.select(
        [graphs.must_link & near, graphs.must_link, graphs.cannot_link & near, graphs.unconstrained & near],
        [1.0, FAR_MUST_LINK_WEIGHT, (1 - CANNOT_LINK_DISCOUNT) * kernel, kernel],
    )
    same_class = ((labels[:, None] == labels) & (labels > 0)) / np.bincount(labels)[labels]
    prototypes = 2 * graphs.roughness(same_class) - graphs.spread(same_class.sum(axis=1))
    return 2 * graphs.roughness(weights), graphs.spread(weights.sum(axis=1)) + prototypes


SCORES: dict[str, Callable[[_Graphs], Fraction]] = {"c1": _c1, "c2": _c2, "c3": _c3, "c4": _c4, "c5": _c5}


def constraint_score(name: str, values: np.ndarray, labels: np.ndarray, sigma: float) -> np.ndarray:
    """Each feature's score, of which the least is best.

    It is infinite where the denominator, which measures how far the feature tells samples apart, is not
    positive. As written, C3 to C5 can be negative there, which would rank the worst features first.
    """
    above, below = SCORES[name](_Graphs(values, labels, sigma))
    return np.divide(above, below, out=np.full_like(above, np.inf), where=below > 1e-12)
