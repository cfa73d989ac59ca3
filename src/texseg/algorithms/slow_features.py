"""Slow feature analysis: the mixtures of features that vary across an image but little between neighbours."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from texseg.algorithms.eigenvectors import leading_directions
from texseg.algorithms.lanes import WIDTH, compiled, load, store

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


@compiled
def _differences(rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """``rows[first] - rows[second]``, in one pass."""
    size, out = rows.shape[1], np.empty((len(first), rows.shape[1]), np.float32)
    for pair in range(len(first)):
        for at in range(0, size, WIDTH):
            one, other = (
                load(rows, first[pair] * size + at, size - at),
                load(rows, second[pair] * size + at, size - at),
            )
            store(out, pair * size + at, size - at, one - other)
    return out


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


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
    most, cells, pairs = most // len(maps) + 1, [], []
    for usable in valid:
        index = np.arange(usable.size).reshape(usable.shape)
        below = thin(index[:-gap][usable[:-gap] & usable[gap:]], most // 2)
        beside = thin(index[:, :-gap][usable[:, :-gap] & usable[:, gap:]], most // 2)
        cells.append(thin(index[usable], most))
        pairs.append((np.append(below, beside), np.append(below + gap * usable.shape[1], beside + gap)))
    flat = [np.ascontiguousarray(own, np.float32).reshape(-1, own.shape[2]) for own in maps]
    samples = _stacked([own.take(chosen, axis=0) for own, chosen in zip(flat, cells, strict=True)])
    differences = _stacked([_differences(own, *chosen) for own, chosen in zip(flat, pairs, strict=True)])
    centre = np.full(len(samples), 1 / len(samples), np.float32) @ samples
    samples -= centre
    total = samples.T @ samples / len(samples)
    variance = np.maximum(total.diagonal(), SMALLEST_SPREAD**2)
    scale = 1 / np.sqrt(variance)
    standard, steady = np.outer(scale, scale), np.diag(RIDGE * variance) + (0 if drift is None else drift)

    def directions(scatter: np.ndarray, pairs: int) -> np.ndarray:
        within = scatter / (2 * max(pairs, 1)) + steady
        return scale[:, None] * leading_directions(total * standard, within * standard, count)

    scatter, kept = differences.T @ differences, int(KEPT_PAIRS * len(differences))
    changes = differences @ directions(scatter, len(differences))
    dropped = differences[np.argsort(np.einsum("pc,pc->p", changes, changes), kind="stable")[kept:]]
    return centre, directions(scatter - dropped.T @ dropped, kept)
