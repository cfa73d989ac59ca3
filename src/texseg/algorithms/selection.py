"""Forward feature selection on the similarity constraint score (section 3.3 of Salmi et al. 2021).

``values`` is (sample, feature), scaled to 0..1. ``labels`` is a prototype's class from 1, or 0.
"""

import numpy as np
from numba import njit

from texseg.algorithms.lane_routines import exp
from texseg.algorithms.lanes import WIDTH, compiled, load, store
from texseg.algorithms.spectral import nearest_prototype
from texseg.parallel import row_bands, thread_map

PATIENCE = 8  # steps past the least score so far; the curve is quasi-convex (Fig. 4)
KEPT_BYTES = 100e6  # of the features' kernels; the rest are computed again at each step
PIECE_VALUES = 1 << 20  # of features x pairs in one thread's piece
ONE = 65535  # kernels are kept in 16 bits, since a step is as slow as reading them from memory
NEGLIGIBLE = 1e-9  # a similarity; smaller ones are raised to it, since denormal products are slow


def forward_selection(
    values: np.ndarray, labels: np.ndarray, sigma: float, count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The first ``count`` features in the order chosen, and the score (Eq. 20) after each (Algorithm 2).

    With no ``count``, it stops a few steps past the minimum. A subset's kernel is the product of its
    features' kernels, so trying a feature is one pass over the pairs.
    """
    columns = np.ascontiguousarray(values.T / (np.sqrt(2) * sigma), np.float32)
    classes = nearest_prototype(values, labels)
    target = (classes[:, None] == classes)[np.triu_indices(len(values), 1)].astype(np.float32)
    pieces = row_bands(len(columns), 1 + PIECE_VALUES // len(target))

    def kernels_of(piece: tuple[int, int]) -> np.ndarray:
        kernels = np.empty((piece[1] - piece[0], len(target)), np.uint16)
        _kernels(columns[piece[0] : piece[1]], kernels)
        return kernels

    small = [piece for piece in pieces if piece[1] * 2 * len(target) <= KEPT_BYTES]
    kept = dict(zip(small, thread_map(kernels_of, small), strict=True))
    similarity, scores = np.ones_like(target), np.empty(len(columns))
    unused = np.ones(len(columns), bool)

    def try_features(piece: tuple[int, int]) -> None:
        own, kernels = slice(*piece), kept[piece] if piece in kept else kernels_of(piece)
        _squared_errors(kernels, similarity, target, unused[own], scores[own])

    ranking: list[int] = []
    curve: list[float] = []
    while len(ranking) < min(count or len(columns), len(columns)):
        thread_map(try_features, pieces)
        best = int(scores.argmin())
        ranking.append(best)
        curve.append(2 * scores[best])  # both orders of each pair; the diagonal adds nothing
        if count is None and len(curve) - 1 - np.argmin(curve) >= PATIENCE:
            break
        unused[best] = False
        np.maximum(similarity * kernels_of((best, best + 1))[0] / ONE, NEGLIGIBLE, out=similarity)
    return np.array(ranking), np.array(curve)


@compiled
def _kernels(columns: np.ndarray, out: np.ndarray) -> None:
    """Each feature's kernel, over the pairs i < j, in steps of 1 / `ONE`."""
    count, row = columns.shape[1], np.empty(out.shape[1] + WIDTH, np.float32)
    for feature in range(len(columns)):
        done = 0
        for i in range(count - 1):
            for j in range(i + 1, count, WIDTH):  # the next i writes over any lanes too many
                step = columns[feature, i] - load(columns, feature * count + j, count - j)
                store(row, done + j - i - 1, WIDTH, (ONE + 0.5) * exp(0 - step * step))
            done += count - 1 - i
        for pair in range(out.shape[1]):
            out[feature, pair] = np.int32(row[pair])


@njit(cache=True, nogil=True, fastmath=True)
def _squared_errors(
    kernels: np.ndarray, similarity: np.ndarray, target: np.ndarray, unused: np.ndarray, out: np.ndarray
) -> None:
    for feature in range(len(kernels)):
        out[feature] = 1e300
        if unused[feature]:
            total = np.float32(0)
            for pair in range(len(target)):
                error = (
                    similarity[pair] * np.float32(1 / ONE) * np.float32(kernels[feature, pair]) - target[pair]
                )
                total += error * error
            out[feature] = total
