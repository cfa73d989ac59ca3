"""K-means that gives the same result on every run and on any number of threads.

Points are rows of a (point, feature) array. The kernels run along the points, so an array whose transpose
is contiguous float32, such as ``planes.reshape(len(planes), -1).T``, is used without a copy.
"""

import numpy as np
from numba import njit

from texseg.parallel import row_bands, thread_map

BLOCK = 512  # points whose distances stay in the first-level cache
PIECE_VALUES = 1 << 18  # of points x features in one thread's piece: enough to outweigh handing it over


def fit_kmeans(
    points: np.ndarray,
    clusters: int,
    *,
    iterations: int = 30,
    restarts: int = 1,
    seed: int = 0,
    manhattan: bool = False,
) -> np.ndarray:
    """Centres (cluster, feature) as float32, by Lloyd's iteration from greedy k-means++ seeds.

    There are fewer than ``clusters`` centres if there are fewer distinct points. Of the ``restarts``, the
    one with the least total distance wins. With ``manhattan``, points go to the centre nearest in L1.
    """
    points = _by_feature(points).T
    random = np.random.default_rng(seed)
    best, least = points[:0], np.inf
    for _ in range(restarts):
        centres = seed_centres(points, clusters, random, manhattan=manhattan)
        centres = iterate_kmeans(points, centres, iterations, manhattan=manhattan)
        if restarts == 1:
            return centres
        total = nearest_centres(points, centres, manhattan=manhattan)[1].sum(dtype=np.float64)
        if total < least:
            best, least = centres, total
    return best


def assign_kmeans(points: np.ndarray, centres: np.ndarray, *, manhattan: bool = False) -> np.ndarray:
    """The index (int32) of each point's nearest centre; the first wins a tie."""
    return nearest_centres(points, centres, manhattan=manhattan)[0]


def nearest_centres(
    points: np.ndarray, centres: np.ndarray, *, manhattan: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The index of each point's nearest centre, and the distance to it: squared Euclidean, or L1."""
    planes, centres = _by_feature(points), np.array(centres, np.float32, order="C")
    labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    pieces = row_bands(len(points), BLOCK * (1 + PIECE_VALUES // (BLOCK * len(planes))))
    thread_map(lambda piece: _nearest(planes, centres, manhattan, *piece, labels, distances), pieces)
    return labels, distances


def seed_centres(
    points: np.ndarray, clusters: int, random: np.random.Generator, *, manhattan: bool = False
) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few points, drawn by their distance from the others."""
    points = _by_feature(points).T

    def distances_to(index: int) -> np.ndarray:
        return nearest_centres(points, points[index : index + 1], manhattan=manhattan)[1]

    chosen = [int(random.integers(len(points)))]
    distances = distances_to(chosen[0])
    while len(chosen) < clusters and (running := distances.cumsum(dtype=np.float64))[-1] > 0:
        draws = running.searchsorted(running[-1] * random.random(2 + int(np.log(clusters))), "right")
        trials = [np.minimum(distances, distances_to(index)) for index in draws]
        winner = int(np.argmin([trial.sum() for trial in trials]))
        chosen.append(int(draws[winner]))
        distances = trials[winner]
    return np.ascontiguousarray(points[chosen])


def iterate_kmeans(
    points: np.ndarray, centres: np.ndarray, iterations: int, *, manhattan: bool = False
) -> np.ndarray:
    """The centres after at most ``iterations`` of Lloyd's steps."""
    rows, points = np.require(points, np.float32, ["C", "W"]), _by_feature(points).T
    for _ in range(iterations):
        moved = cluster_means(rows, assign_kmeans(points, centres, manhattan=manhattan), centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def cluster_means(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The mean of each cluster's points, read by rows. An empty cluster keeps its centre."""
    sums, counts = np.zeros(centres.shape), np.zeros((len(centres), 1))
    _accumulate(
        np.require(points, np.float32, ["C", "W"]), np.require(labels, np.int32, ["C", "W"]), sums, counts
    )
    return np.where(counts > 0, sums / np.maximum(counts, 1), centres).astype(np.float32)


def _by_feature(points: np.ndarray) -> np.ndarray:
    return np.require(points.T, np.float32, ["C", "W"])


@njit(cache=True, nogil=True)
def _nearest(
    planes: np.ndarray,
    centres: np.ndarray,
    manhattan: bool,
    start: int,
    stop: int,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    total = np.empty(BLOCK, np.float32)
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        size, nearest, least = last - first, labels[first:last], distances[first:last]
        for cluster in range(len(centres)):
            for i in range(size):
                total[i] = 0
            for feature in range(len(planes)):
                values, centre = planes[feature, first:last], centres[cluster, feature]
                if manhattan:
                    for i in range(size):
                        total[i] += abs(values[i] - centre)
                else:
                    for i in range(size):
                        total[i] += (values[i] - centre) * (values[i] - centre)
            for i in range(size):
                closer = (cluster == 0) | (total[i] < least[i])
                nearest[i] = cluster if closer else nearest[i]
                least[i] = total[i] if closer else least[i]


@njit(cache=True, nogil=True)
def _accumulate(points: np.ndarray, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    for point in range(len(points)):
        label = labels[point]
        counts[label, 0] += 1
        for feature in range(points.shape[1]):
            sums[label, feature] += points[point, feature]
