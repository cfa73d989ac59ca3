"""Slow feature analysis: the mixtures of features that vary across an image but little between neighbours."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from texseg.algorithms.eigenvectors import leading_directions

RIDGE = 0.4  # on the covariance between neighbours, in units of each feature's variance
KEPT_PAIRS = 0.7  # the share that differs least; the rest probably straddle a boundary
MOST_SAMPLES = 4096  # cells, and pairs of cells, that by default estimate a covariance
SMALLEST_SPREAD = 1e-3  # of a feature; one that varies less is rounding noise


@lru_cache(16)
def _jittered(count: int) -> np.ndarray:
    return np.arange(count) + np.random.default_rng(0).random(count)


def thin(items: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` of ``items``, spread evenly but with no period."""
    if len(items) <= most:
        return items
    return items[(_jittered(most) * (len(items) / most)).astype(int)]


def fit_slow_features(
    maps: Sequence[np.ndarray],
    valid: Sequence[np.ndarray],
    count: int,
    gap: int = 2,
    *,
    most: int = MOST_SAMPLES,
    drift: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """``centre`` (feature) and ``projection`` (feature, count): ``(features - centre) @ projection``.

    ``maps`` are (y, x, feature), each with its ``valid`` cells (y, x). Cells ``gap`` apart are neighbours.
    The slowest mixture comes first, and each varies by about 1 within a region. ``drift`` (feature, feature)
    is the covariance of further changes that say nothing of the class.
    """
    cells, steps = [], []
    most = most // len(maps) + 1
    for features, usable in zip(maps, valid, strict=True):
        flat, index = features.reshape(-1, features.shape[2]), np.arange(usable.size).reshape(usable.shape)
        cells.append(flat[thin(index[usable], most)])
        below = thin(index[:-gap][usable[:-gap] & usable[gap:]], most // 2)
        beside = thin(index[:, :-gap][usable[:, :-gap] & usable[:, gap:]], most // 2)
        steps += [flat[below] - flat[below + gap * usable.shape[1]], flat[beside] - flat[beside + gap]]
    samples, differences = np.concatenate(cells), np.concatenate(steps)
    centre = samples.mean(axis=0)
    samples -= centre
    total = samples.T @ samples / len(samples)
    variance = np.maximum(total.diagonal(), SMALLEST_SPREAD**2)
    scale = 1 / np.sqrt(variance)

    def directions(pairs: np.ndarray) -> np.ndarray:
        within = pairs.T @ pairs / (2 * max(len(pairs), 1)) + np.diag(RIDGE * variance)
        if drift is not None:
            within += drift
        standard = np.outer(scale, scale)
        return scale[:, None] * leading_directions(total * standard, within * standard, count)

    change = np.square(differences @ directions(differences)).sum(axis=1)
    return centre, directions(differences[np.argsort(change, kind="stable")[: int(KEPT_PAIRS * len(change))]])
