"""From a de-textured image to regions: spatially constrained k-means (Mignotte 2012, 2.3 and 2.4)."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.algorithms.histograms import (
    EDGE_OFFSETS,
    REACH,
    complexity,
    joint_bins,
    local_histograms,
    stretch,
)
from texseg.algorithms.kmeans import assign_kmeans, cluster_means, fit_kmeans
from texseg.algorithms.partitions import absorb_small, border_sums, majority
from texseg.parallel import row_bands, thread_map

PATCH = 5  # N_km: the side of the window of de-textured colours that describes a pixel
SAMPLE_STEP = 3  # k-means learns from every third row and column
FREE_ITERATIONS, CONSTRAINED_ITERATIONS = 11, 10
EDGE_WEIGHT = 0.5
THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
CORE_AREA = 160
CORE_BASE, CORE_SLOPE = 0.1875, 0.25
SMALLEST, WEAKEST = 150, 0.4
SMALLEST2, WEAKEST2 = 200, 0.35
FINE_LEVELS, FINE_CLUSTERS, FINE_AREA = (7, 7, 7), 11, 60


def detextured_gradient(detextured: np.ndarray) -> np.ndarray:
    """The root sum of squares of the differences at `EDGE_OFFSETS`, stretched to 0..1."""
    height, width = detextured.shape[:2]
    padded = cv2.copyMakeBorder(detextured, *[REACH] * 4, cv2.BORDER_REFLECT)
    total = np.zeros(detextured.shape, np.float32)
    for dy, dx in EDGE_OFFSETS:
        before, after = (padded[REACH + s * dy :, REACH + s * dx :][:height, :width] for s in (-1, 1))
        cv2.accumulateSquare(cv2.absdiff(before, after), total)
    return stretch(np.sqrt(total @ np.ones(3, np.float32)))


def contour_strength(detextured: np.ndarray, edges: np.ndarray | None) -> np.ndarray:
    """The edge potential in 0..1: the de-textured image's gradient, helped by the soft ``edges``."""
    gradient = detextured_gradient(detextured)
    return gradient if edges is None else stretch(gradient + EDGE_WEIGHT * edges)


def homogeneous_cores(contours: np.ndarray, threshold: float | None = None) -> np.ndarray:
    """The connected parts of low edge potential, numbered from 1, with 0 between them.

    Without a ``threshold``, it follows the one that gives the most large parts.
    """

    def large_parts(level: float) -> int:
        parts = cv2.connectedComponents((contours <= level).view(np.uint8), connectivity=4)[1]
        return int((np.bincount(parts.ravel())[1:] > CORE_AREA).sum())

    if threshold is None:
        threshold = CORE_BASE + CORE_SLOPE * THRESHOLDS[np.argmax(thread_map(large_parts, THRESHOLDS))]
    return cv2.connectedComponents((contours <= threshold).view(np.uint8), connectivity=4)[1]


def _sample(valid: np.ndarray) -> tuple[np.ndarray, ...]:
    on_grid = np.zeros_like(valid)
    on_grid[::SAMPLE_STEP, ::SAMPLE_STEP] = valid[::SAMPLE_STEP, ::SAMPLE_STEP]
    return np.nonzero(on_grid if on_grid.any() else valid)


def image_complexity(channels: np.ndarray, valid: np.ndarray) -> float:
    """How unlike each other the local colour histograms are, in 0..1."""
    return complexity(local_histograms(joint_bins(channels, (5, 5, 5)))[:, *_sample(valid)])


def cluster_count(complexity: float, most: int) -> int:
    return min(most, 2 + int(1.25 * most * complexity))


def _assign_pixels(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The nearest centre of each pixel of ``features`` (..., y, x), which is unfolded a band at a time."""
    height, width = features.shape[-2:]

    def assign(band: tuple[int, int]) -> np.ndarray:
        planes = features[..., slice(*band), :].astype(np.float32, order="C").reshape(centres.shape[1], -1)
        return assign_kmeans(planes.T, centres, manhattan=True)

    return np.concatenate(thread_map(assign, row_bands(height, 1 + 4096 // width))).reshape(height, width)


def _obey_cores(labels: np.ndarray, cores: np.ndarray) -> np.ndarray:
    return np.where(cores > 0, majority(labels, cores).take(cores), labels)


def constrained_kmeans(
    detextured: np.ndarray, cores: np.ndarray, valid: np.ndarray, clusters: int
) -> np.ndarray:
    """Each pixel's cluster (y, x), with all the pixels of a core in the one that most of them prefer."""
    padded = np.pad(np.moveaxis(detextured, 2, 0), [(0, 0), *[(PATCH // 2,) * 2] * 2], "symmetric")
    patches = sliding_window_view(np.ascontiguousarray(padded, np.float32), valid.shape, axis=(1, 2))
    y, x = _sample(valid)
    by_feature = np.ascontiguousarray(patches[..., y, x].reshape(-1, len(y)))
    by_point, sampled_cores = by_feature.T.copy(), cores[y, x]
    centres = fit_kmeans(by_feature.T, clusters, iterations=FREE_ITERATIONS, manhattan=True)
    for _ in range(CONSTRAINED_ITERATIONS):
        labels = _obey_cores(assign_kmeans(by_feature.T, centres, manhattan=True), sampled_cores)
        centres = cluster_means(by_point, labels, centres)
    return _obey_cores(_assign_pixels(patches, centres), cores)


def oversegment(channels: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Small parts that follow the image's own contours: k-means on fine local colour histograms."""
    histograms = local_histograms(joint_bins(channels, FINE_LEVELS))
    centres = fit_kmeans(
        histograms[:, *_sample(valid)].T, FINE_CLUSTERS, iterations=FREE_ITERATIONS, manhattan=True
    )
    return absorb_small(_assign_pixels(histograms, centres), valid, FINE_AREA)


def merge_regions(
    labels: np.ndarray, contours: np.ndarray, valid: np.ndarray, smallest: int, weakest: float
) -> np.ndarray:
    """Connected regions, with the small ones absorbed and those parted by a weak border joined."""
    parts = absorb_small(labels, valid, smallest)
    lengths, sums = border_sums(parts, contours)
    owners = np.arange(len(lengths), dtype=np.int32)
    while True:
        costs = np.where(lengths > 0, sums / np.maximum(lengths, 1), np.inf)
        a, b = divmod(int(costs.argmin()), len(costs))
        if costs[a, b] >= weakest:
            return np.unique(owners, return_inverse=True)[1].astype(np.int32).take(parts)
        owners[owners == b] = a
        for table in (lengths, sums):
            table[a] += table[b]
            table[:, a] = table[a]
            table[b] = table[:, b] = table[a, a] = 0
