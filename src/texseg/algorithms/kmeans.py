"""K-means that gives the same result on every run and on any number of threads.

Points are rows of a (point, feature) array. The kernels run along the points, so an array whose transpose
is contiguous float32, such as ``planes.reshape(len(planes), -1).T``, is used without a copy.
"""

import numpy as np

from texseg.algorithms.lanes import WIDTH, compiled, if_less, load, repeat, store
from texseg.parallel import row_bands, thread_map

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
    planes, rows, random = _by_feature(points), _by_point(points), np.random.default_rng(seed)
    best, least = rows[:0], np.inf
    for _ in range(restarts):
        first, draws = random.integers(len(rows)), random.random((clusters - 1, 2 + int(np.log(clusters))))
        centres = rows[_seeds(planes, rows, manhattan, first, draws)]
        _lloyd(planes, rows, manhattan, centres, iterations)
        if restarts == 1:
            return centres
        total = nearest_centres(planes.T, centres, manhattan=manhattan)[1].sum(dtype=np.float64)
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
    planes, centres = _by_feature(points), _by_point(centres)
    labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    pieces = row_bands(len(points), WIDTH * (1 + PIECE_VALUES // (WIDTH * len(planes))))
    thread_map(lambda piece: _nearest(planes, centres, manhattan, *piece, labels, distances), pieces)
    return labels, distances


def iterate_kmeans(points: np.ndarray, centres: np.ndarray, iterations: int) -> np.ndarray:
    """The centres after at most ``iterations`` of Lloyd's steps."""
    centres = _by_point(centres).copy()
    _lloyd(_by_feature(points), _by_point(points), False, centres, iterations)
    return centres


def cluster_means(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The mean of each cluster's points, read by rows. An empty cluster keeps its centre."""
    centres = _by_point(centres).copy()
    _move(_by_point(points), np.require(labels, np.int32, ["C", "W"]), centres)
    return centres


def _by_point(points: np.ndarray) -> np.ndarray:
    return np.require(points, np.float32, ["C", "W"])


def _by_feature(points: np.ndarray) -> np.ndarray:
    return _by_point(points.T)


@compiled
def _nearest(
    planes: np.ndarray,
    centres: np.ndarray,
    manhattan: bool,
    start: int,
    stop: int,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    block, found = np.empty((len(planes), WIDTH), np.float32), np.empty(WIDTH, np.float32)
    for first in range(start, stop, WIDTH):
        for feature in range(len(planes)):  # rows a power of two apart would evict each other from the cache
            store(
                block, feature * WIDTH, WIDTH, load(planes, feature * planes.shape[1] + first, stop - first)
            )
        nearest, least = repeat(0), repeat(np.inf)
        for cluster in range(0, len(centres), 2):
            one, other = np.uint64(cluster), np.uint64(min(cluster + 1, len(centres) - 1))
            to_one = to_other = repeat(0)
            for feature in range(len(planes)):
                values = load(block, feature * WIDTH, WIDTH)
                step, other_step = values - centres[one, feature], values - centres[other, feature]
                if manhattan:
                    to_one, to_other = to_one + abs(step), to_other + abs(other_step)
                else:
                    to_one, to_other = to_one + step * step, to_other + other_step * other_step
            nearest, least = if_less(to_one, least, cluster, nearest), min(to_one, least)
            nearest, least = if_less(to_other, least, cluster + 1, nearest), min(to_other, least)
        store(distances, first, stop - first, least)
        store(found, 0, WIDTH, nearest)
        for lane in range(min(WIDTH, stop - first)):
            labels[np.uint64(first + lane)] = np.int32(found[lane])


@compiled
def _seeds(
    planes: np.ndarray, rows: np.ndarray, manhattan: bool, first: int, draws: np.ndarray
) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few points, drawn by their distance from the others."""
    count, chosen = len(rows), np.empty(len(draws) + 1, np.intp)
    labels, running = np.empty(count, np.int32), np.empty(count)
    distances, trial, best = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    chosen[0] = first
    _nearest(planes, rows[first : first + 1], manhattan, np.intp(0), count, labels, distances)
    for cluster in range(1, len(chosen)):
        whole, least = 0.0, np.inf
        for point in range(count):
            whole += distances[point]
            running[point] = whole
        if not whole > 0:
            return chosen[:cluster]
        for draw in draws[cluster - 1]:
            index, total = 0, 0.0
            for point in range(count - 1):
                index += running[point] <= whole * draw
            _nearest(planes, rows[index : index + 1], manhattan, np.intp(0), count, labels, trial)
            for point in range(count):
                trial[point] = min(trial[point], distances[point])
                total += trial[point]
            if total < least:
                chosen[cluster], least, best, trial = index, total, trial, best
        distances, best = best, distances
    return chosen


@compiled
def _move(rows: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> bool:
    """Put each centre at the mean of its points, and tell whether any moved."""
    sums, counts, moved = np.zeros(centres.shape), np.zeros(len(centres)), False
    for point in range(len(rows)):
        label = labels[point]
        counts[label] += 1
        for feature in range(rows.shape[1]):
            sums[label, feature] += rows[point, feature]
    for label in range(len(centres)):
        for feature in range(rows.shape[1] if counts[label] else 0):
            mean = np.float32(sums[label, feature] / counts[label])
            moved |= mean != centres[label, feature]
            centres[label, feature] = mean
    return moved


@compiled
def _lloyd(
    planes: np.ndarray, rows: np.ndarray, manhattan: bool, centres: np.ndarray, iterations: int
) -> None:
    labels, distances = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    for _ in range(iterations):
        _nearest(planes, centres, manhattan, np.intp(0), len(rows), labels, distances)
        if not _move(rows, labels, centres):
            break
