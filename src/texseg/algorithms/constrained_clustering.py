"""From a de-textured image to regions: spatially constrained k-means (Mignotte 2012, 2.3 and 2.4)."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.algorithms.histograms import COUNT, EDGE_OFFSETS, REACH, stretch
from texseg.algorithms.kmeans import assign_kmeans, cluster_means, fit_kmeans
from texseg.algorithms.partitions import absorb_small, majority
from texseg.parallel import row_bands, thread_map

PATCH = 5  # N_km: the side of the window of de-textured colours that describes a pixel
SMALLEST_REGION = 100  # Szm, in pixels
SAMPLE_STEP = 4  # k-means learns from every fourth row and column: neighbouring windows mostly overlap
FREE_ITERATIONS, CONSTRAINED_ITERATIONS = 10, 5  # more change no score
EDGE_WEIGHT = 0.5  # of the soft edge map, beside the de-textured image's gradient
THRESHOLDS = (0.1, 0.15, 0.2, 0.25)  # candidates for xi; higher ones let cores leak through weak borders
PART_CLUSTERS, SMALLEST_PART = 10, 60  # of the over-segmentation; the paper's Kmax, and pixels
BAND_PIXELS = 4096  # whose unfolded features fit the second-level cache


def _gradient(detextured: np.ndarray) -> np.ndarray:
    """The root sum of squares of the differences at `EDGE_OFFSETS`, stretched to 0..1."""
    height, width = detextured.shape[:2]
    padded = cv2.copyMakeBorder(detextured, REACH, REACH, REACH, REACH, cv2.BORDER_REFLECT)
    total = np.zeros(detextured.shape, np.float32)
    for dy, dx in EDGE_OFFSETS:
        before, after = (padded[REACH + s * dy :, REACH + s * dx :][:height, :width] for s in (-1, 1))
        cv2.accumulateSquare(cv2.absdiff(before, after), total)
    return stretch(np.sqrt(total @ np.ones(3, np.float32)))


def contour_strength(detextured: np.ndarray, edges: np.ndarray | None) -> np.ndarray:
    """The edge potential in 0..1: the de-textured image's gradient, helped by the soft ``edges``."""
    gradient = _gradient(detextured)
    return gradient if edges is None else stretch(gradient + EDGE_WEIGHT * edges)


def homogeneous_cores(contours: np.ndarray, threshold: float | None = None) -> np.ndarray:
    """The connected parts of low edge potential, numbered from 1, with 0 between them.

    Without a ``threshold``, it takes the one that gives the most large parts.
    """

    def cores_under(level: float) -> tuple[int, np.ndarray]:
        cores = cv2.connectedComponents((contours <= level).view(np.uint8), connectivity=4)[1]
        return int((np.bincount(cores.ravel())[1:] >= SMALLEST_REGION).sum()), cores

    candidates = thread_map(cores_under, THRESHOLDS if threshold is None else [threshold])
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _sample(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """``values`` (..., y, x) at the valid pixels of a grid, as (feature, sample)."""
    step = SAMPLE_STEP if valid[::SAMPLE_STEP, ::SAMPLE_STEP].any() else 1
    kept = valid[::step, ::step].ravel()
    on_grid = values[..., ::step, ::step].reshape(-1, len(kept))
    return on_grid if kept.all() else on_grid.compress(kept, axis=1)


def image_complexity(histograms: np.ndarray, valid: np.ndarray) -> float:
    """Half the mean L1 distance of the local histograms from their mean: 0 for one texture, and at most 1."""
    shares = _sample(histograms, valid) * np.float32(1 / COUNT)
    return float(np.abs(shares - shares.mean(axis=1, keepdims=True)).sum(axis=0).mean() / 2)


def cluster_count(complexity: float, kmax: int) -> int:
    """K of Eq. 5."""
    return max(2, int(np.ceil(kmax * complexity)))


def _assign_pixels(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The nearest centre of each pixel of ``features`` (..., y, x), which is unfolded a band at a time."""
    height, width = features.shape[-2:]

    def assign(band: tuple[int, int]) -> np.ndarray:
        planes = features[..., slice(*band), :].astype(np.float32, order="C").reshape(centres.shape[1], -1)
        return assign_kmeans(planes.T, centres, manhattan=True)

    return np.concatenate(thread_map(assign, row_bands(height, 1 + BAND_PIXELS // width))).reshape(
        height, width
    )


def _obey_cores(labels: np.ndarray, cores: np.ndarray) -> np.ndarray:
    return np.where(cores > 0, majority(labels, cores), labels)


def constrained_kmeans(
    detextured: np.ndarray, cores: np.ndarray, valid: np.ndarray, clusters: int
) -> np.ndarray:
    """Each pixel's cluster (y, x), with all the pixels of a core in the one that most of them prefer."""
    padded = np.pad(np.moveaxis(detextured, 2, 0), [(0, 0), *[(PATCH // 2,) * 2] * 2], "symmetric")
    patches = sliding_window_view(np.ascontiguousarray(padded, np.float32), valid.shape, axis=(1, 2))
    by_feature, sampled_cores = _sample(patches, valid), _sample(cores, valid)[0]
    by_point = by_feature.T.copy()
    centres = fit_kmeans(by_feature.T, clusters, iterations=FREE_ITERATIONS, manhattan=True)
    for _ in range(CONSTRAINED_ITERATIONS):
        labels = _obey_cores(assign_kmeans(by_feature.T, centres, manhattan=True), sampled_cores)
        centres = cluster_means(by_point, labels, centres)
    return _obey_cores(_assign_pixels(patches, centres), cores)


def oversegment(histograms: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Small parts that follow the image's own contours: k-means on its local histograms (bin, y, x)."""
    samples = _sample(histograms, valid).T
    centres = fit_kmeans(samples, PART_CLUSTERS, iterations=FREE_ITERATIONS, manhattan=True)
    return absorb_small(_assign_pixels(histograms, centres), valid, SMALLEST_PART)
