"""Histograms of the 7 x 7 window around every pixel, and the edges between them.

A histogram image is (bin, y, x) uint8 counts that sum to `COUNT`. Bins that no pixel falls in are left
out. The image is mirrored at its border.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

WINDOW = 7  # N_w of Mignotte (2012); a compile-time constant, so that the window sums unroll
COUNT = WINDOW * WINDOW
REACH = WINDOW // 2
EDGE_OFFSETS = ((0, REACH), (REACH, 0), (REACH, REACH), (REACH, -REACH))  # (dy, dx) to either window


def stretch(values: np.ndarray, least_range: float = 1e-6) -> np.ndarray:
    """Min-max scaling to 0..1 as float32. A range under ``least_range`` is not blown up to fill it."""
    low, high = float(values.min()), float(values.max())
    return (values.astype(np.float32, copy=False) - low) * (1 / max(high - low, least_range))


def joint_bins(channels: Sequence[np.ndarray] | np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """The uint16 bin of each pixel, with each channel's 0..1 cut into its number of equal ``levels``."""
    bins = np.zeros(channels[0].shape, np.uint16)
    for channel, count in zip(channels, levels, strict=True):
        bins *= count
        bins += (channel * count).clip(0, count - 1).astype(np.uint16)
    return bins


def local_histograms(bins: np.ndarray) -> np.ndarray:
    """The histogram image of ``bins``, a (y, x) array of small whole numbers."""
    padded, used = _prepare(bins, REACH)
    counts = np.zeros((len(used), padded.size), np.uint8)
    _count_bins(padded.ravel(), padded.shape[1], used, counts)
    return counts.reshape(-1, *padded.shape)[:, : bins.shape[0], : bins.shape[1]]


def histogram_edges(bins: np.ndarray) -> np.ndarray:
    """The L1 distance between the histograms at p + d and p - d, summed over `EDGE_OFFSETS`; in 0..1."""
    padded, used = _prepare(bins, 2 * REACH)
    shared = np.zeros(padded.shape, np.uint8)
    _sum_overlaps(padded.ravel(), padded.shape[1], used, shared.ravel())
    overlap = shared[REACH:, REACH:][: bins.shape[0], : bins.shape[1]]
    most = len(EDGE_OFFSETS) * COUNT
    return (most - overlap) * np.float32(1 / most)  # |h - h'| = 2 - 2 sum(min(h, h'))


def _prepare(bins: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """The mirrored image, and rows of each bin in it with its first and last flat position."""
    padded = np.pad(np.ascontiguousarray(bins, np.uint16), margin, "symmetric")
    spans = np.full((int(padded.max()) + 1, 3), -1, np.int64)
    _find_spans(padded.ravel(), spans)
    return padded, spans[spans[:, 0] >= 0]


@njit(cache=True, nogil=True)
def _find_spans(bins: np.ndarray, spans: np.ndarray) -> None:
    for i in range(len(bins)):
        spans[bins[i], 2] = i
    for i in range(len(bins) - 1, -1, -1):
        spans[bins[i], 0], spans[bins[i], 1] = bins[i], i


@njit(cache=True, nogil=True)
def _count_bin(
    bins: np.ndarray, width: int, span: np.ndarray, columns: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Count one bin in the window whose corner is at each flat position; returns the positions written.

    Indices are unsigned, or the test for negative ones would keep these loops from vectorising.
    """
    value, last_corner = np.uint16(span[0]), len(bins) - (WINDOW - 1) * (width + 1)
    start, stop = max(0, span[1] - (WINDOW - 1) * (width + 1)), min(span[2] + 1, last_corner)
    for i in range(np.uint64(start), np.uint64(stop + WINDOW - 1)):
        total = 0
        for row in range(WINDOW):
            total += bins[i + np.uint64(row * width)] == value
        columns[i] = total
    for i in range(np.uint64(start), np.uint64(stop)):
        total = 0
        for column in range(WINDOW):
            total += columns[i + np.uint64(column)]
        counts[i] = total
    return start, stop


@njit(cache=True, nogil=True)
def _count_bins(bins: np.ndarray, width: int, spans: np.ndarray, counts: np.ndarray) -> None:
    columns = np.empty(len(bins), np.uint8)
    for index in range(len(spans)):
        _count_bin(bins, width, spans[index], columns, counts[index])


@njit(cache=True, nogil=True)
def _sum_overlaps(bins: np.ndarray, width: int, spans: np.ndarray, shared: np.ndarray) -> None:
    columns, counts = np.empty(len(bins), np.uint8), np.empty(len(bins), np.uint8)
    for index in range(len(spans)):
        start, stop = _count_bin(bins, width, spans[index], columns, counts)
        for dy, dx in EDGE_OFFSETS:
            step = dy * width + dx
            before, after, total = counts[start:stop], counts[start + 2 * step : stop], shared[start + step :]
            for i in range(len(after)):
                total[i] += before[i] if before[i] < after[i] else after[i]
