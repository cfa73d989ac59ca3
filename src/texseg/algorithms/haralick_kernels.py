"""Histograms of a sliding window, and the sums over them that Haralick's features need.

``codes`` (plane, y, x) gives the bin of each pair of pixels, one plane an offset, at the top left corner
of the pair. The window of cell (i, j) holds the ``boxes[plane]`` rows and columns of each plane that start
at ``(i * stride, j * stride)``. Indices are unsigned, which spares Numba's test for negative ones.
"""

import numpy as np
from numba import njit, uint64

MCC_LEVELS = 16  # the maximal correlation is an eigenproblem a window, which finer levels make slow
MCC_STEPS = 16  # of the power iteration
NO_VARIANCE = 1e-9  # of a function of the levels in float32, below which it is rounding error


@njit(cache=True, nogil=True)
def _move_down(
    changes: np.ndarray, codes: np.ndarray, boxes: np.ndarray, spans: np.ndarray, row: int, stride: int
) -> None:
    """Bring ``changes`` to the cells of ``row`` from those of the row above.

    ``changes`` (cell * bin) is each cell's histogram less its left neighbour's, so a pair costs one update
    where it comes into the window and one where it leaves, at the offsets ``spans[plane, :, x]``.
    """
    for plane in range(codes.shape[0]):
        starts, stops = spans[plane, 0], spans[plane, 1]
        height = boxes[plane, 0]
        if row == 0:
            for y in range(height):
                line = codes[plane, y]
                for x in range(len(line)):
                    changes[uint64(starts[x]) + line[x]] += 1
                    changes[uint64(stops[x]) + line[x]] -= 1
            continue
        for y in range((row - 1) * stride, row * stride):
            old, new = codes[plane, y], codes[plane, y + height]
            for x in range(len(old)):
                start, stop, leaving, entering = uint64(starts[x]), uint64(stops[x]), old[x], new[x]
                changes[start + entering] += 1
                changes[stop + entering] -= 1
                changes[start + leaving] -= 1
                changes[stop + leaving] += 1


@njit(cache=True, nogil=True, fastmath=True)
def scanned_sums(
    codes: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    stride: int,
    empty: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    moments: np.ndarray,
) -> None:
    """For few bins: visit each bin of each window. Counts start from ``empty``.

    Fills ``sums`` (y, x) with the sum of ``terms[count]``, and ``moments`` (3, y, x), unless it is empty,
    with the sums of the counts times each row of ``weights``.
    """
    bins = uint64(len(empty))
    changes = np.zeros((sums.shape[1] + 1) * len(empty), np.int32)
    counts = np.empty(len(empty), np.uint32)
    for row in range(sums.shape[0]):
        _move_down(changes, codes, boxes, spans, row, stride)
        for k in range(bins):
            counts[k] = empty[k]
        for cell in range(sums.shape[1]):
            at = uint64(cell) * bins
            total = 0
            if moments.size:
                first = second = third = 0.0
                for k in range(bins):
                    count = np.uint32(counts[k] + changes[at + k])
                    counts[k] = count
                    total += terms[count]
                    value = np.float64(np.int32(count))
                    first += value * weights[0, k]
                    second += value * weights[1, k]
                    third += value * weights[2, k]
                moments[0, row, cell], moments[1, row, cell], moments[2, row, cell] = first, second, third
            else:
                for k in range(bins):
                    count = np.uint32(counts[k] + changes[at + k])
                    counts[k] = count
                    total += terms[count]
            sums[row, cell] = total


@njit(cache=True, nogil=True)
def running_sums(
    codes: np.ndarray, boxes: np.ndarray, stride: int, empty: np.ndarray, steps: np.ndarray, sums: np.ndarray
) -> None:
    """For many bins: one histogram goes down each column of cells, and its sum follows every change.

    ``steps[count]`` is ``terms[count + 1] - terms[count]``.
    """
    counts = empty.copy()
    last = sums.shape[0]
    for cell in range(sums.shape[1]):
        total, left = 0, uint64(cell * stride)
        for row in range(last + 1):  # the extra row empties the histogram
            for plane in range(codes.shape[0]):
                height, right = boxes[plane, 0], left + uint64(boxes[plane, 1])
                above = (row - 1) * stride
                if row < last:
                    for y in range(above + height if row else 0, row * stride + height):
                        line = codes[plane, y]
                        for x in range(left, right):
                            code = line[x]
                            count = counts[code]
                            counts[code] = count + np.uint32(1)
                            total += steps[count]
                if row:
                    for y in range(above, above + (stride if row < last else height)):
                        line = codes[plane, y]
                        for x in range(left, right):
                            code = line[x]
                            count = np.uint32(counts[code] - np.uint32(1))
                            counts[code] = count
                            total -= steps[count]
            if row < last:
                sums[row, cell] = total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _standardise(values: np.ndarray, shares: np.ndarray, deviation: np.ndarray) -> None:
    """From ``shares * f`` (level, cell) to f with mean 0 and variance 1, noting its former ``deviation``."""
    cells = len(deviation)
    mean, variance = np.zeros(cells, np.float32), np.zeros(cells, np.float32)
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            mean[cell] += values[level, cell]
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            centred = values[level, cell] / (shares[level, cell] + np.float32(1e-20)) - mean[cell]
            values[level, cell] = centred
            variance[cell] += shares[level, cell] * centred * centred
    for cell in range(cells):
        varies = variance[cell] > NO_VARIANCE
        deviation[cell] = np.sqrt(variance[cell]) if varies else np.float32(0)
        variance[cell] = np.float32(1) / deviation[cell] if varies else np.float32(0)
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            values[level, cell] *= variance[cell]


@njit(cache=True, nogil=True, fastmath=True)
def _multiply(matrices: np.ndarray, down: int, across: int, vectors: np.ndarray, out: np.ndarray) -> None:
    """``out[i] = sum over j of matrices[i * down + j * across] * vectors[j]``, in every cell at once."""
    for i in range(MCC_LEVELS):
        for cell in range(out.shape[1]):
            out[i, cell] = 0
        for j in range(0, MCC_LEVELS, 4):
            at = i * down + j * across
            for cell in range(out.shape[1]):
                out[i, cell] += (
                    matrices[at, cell] * vectors[j, cell]
                    + matrices[at + across, cell] * vectors[j + 1, cell]
                    + matrices[at + 2 * across, cell] * vectors[j + 2, cell]
                    + matrices[at + 3 * across, cell] * vectors[j + 3, cell]
                )


@njit(cache=True, nogil=True, fastmath=True)
def maximal_correlations(
    codes: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    stride: int,
    pairs: int,
    symmetric: bool,
    out: np.ndarray,
) -> None:
    """The largest correlation between a function of a pair's first level and one of its second.

    Alternating conditional expectations: a power iteration for the second singular value of
    Dx^-1/2 P Dy^-1/2. The cell is the last axis of every array, so the loops vectorise.
    """
    cells, bins = out.shape[1], MCC_LEVELS**2
    changes = np.zeros((cells + 1) * bins, np.int32)
    joint = np.empty((bins, cells), np.float32)
    work = np.empty((4, MCC_LEVELS, cells), np.float32)
    row_shares, column_shares, of_rows, of_columns = work[0], work[1], work[2], work[3]
    share = np.float32(1 / pairs)
    for row in range(out.shape[0]):
        _move_down(changes, codes, boxes, spans, row, stride)
        for k in range(bins):
            count = 0
            for cell in range(cells):
                count += changes[uint64(cell * bins + k)]
                joint[k, cell] = np.float32(count) * share
        for i in range(MCC_LEVELS if symmetric else 0):
            for j in range(i + 1):
                below, above = joint[i * MCC_LEVELS + j], joint[j * MCC_LEVELS + i]
                for cell in range(cells):
                    below[cell] = above[cell] = (below[cell] + above[cell]) * np.float32(0.5)
        for level in range(MCC_LEVELS):
            for cell in range(cells):
                of_rows[level, cell] = 1
        _multiply(joint, MCC_LEVELS, 1, of_rows, row_shares)
        _multiply(joint, 1, MCC_LEVELS, of_rows, column_shares)
        for level in range(MCC_LEVELS):
            # The level itself is nearly the answer; the ripple keeps a symmetric pattern from hiding it.
            start = np.float32((level + level * level * 0.618 % 1) / MCC_LEVELS)
            for cell in range(cells):
                of_columns[level, cell] = start * column_shares[level, cell]
        _standardise(of_columns, column_shares, out[row])
        for _ in range(MCC_STEPS):
            _multiply(joint, MCC_LEVELS, 1, of_columns, of_rows)
            _standardise(of_rows, row_shares, out[row])
            _multiply(joint, 1, MCC_LEVELS, of_rows, of_columns)
            _standardise(of_columns, column_shares, out[row])
