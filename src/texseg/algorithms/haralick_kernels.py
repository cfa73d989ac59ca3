"""Histograms of a sliding window, and the sums over them that Haralick's features need.

``codes`` (plane, y, x) gives the bin of each pair of pixels, one plane an offset, at the top left corner
of the pair. The window of cell (i, j) holds the ``boxes[plane]`` rows and columns of each plane that start
at ``(i * stride, j * stride)``. Indices are unsigned, which spares Numba's test for negative ones.
"""

import numpy as np
from numba import njit, uint64

MCC_LEVELS = 16  # the maximal correlation is an eigenproblem a window, which finer levels make slow
LANCZOS_STEPS = 20  # products with the matrix or its transpose; the error is then about 1e-4
HALVINGS = 16  # of the interval 0..1 that holds the maximal correlation
NO_VARIANCE = 1e-8  # of a function of the levels in float32, below which it is rounding error


@njit(cache=True, nogil=True)
def _move_down(
    changes: np.ndarray, codes: np.ndarray, boxes: np.ndarray, spans: np.ndarray, row: int, stride: int
) -> None:
    """Bring ``changes`` to the cells of ``row`` from those of the row above.

    ``changes`` (bin, cell + 1) is each cell's histogram less its left neighbour's. So a pair costs one
    update at the first cell that holds it and one after the last, which ``spans[plane, :, x]`` gives.
    """
    for plane in range(codes.shape[0]):
        starts, stops = spans[plane, 0], spans[plane, 1]
        height = boxes[plane, 0]
        if row == 0:
            for y in range(height):
                line = codes[plane, y]
                for x in range(len(line)):
                    changes[line[x], starts[x]] += 1
                    changes[line[x], stops[x]] -= 1
            continue
        for y in range((row - 1) * stride, row * stride):
            old, new = codes[plane, y], codes[plane, y + height]
            for x in range(len(old)):
                start, stop, leaving, entering = starts[x], stops[x], old[x], new[x]
                changes[entering, start] += 1
                changes[entering, stop] -= 1
                changes[leaving, start] -= 1
                changes[leaving, stop] += 1


@njit(cache=True, nogil=True, fastmath={"contract"})
def scanned_sums(
    codes: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    stride: int,
    empty: np.ndarray,
    terms: np.ndarray,
    pairs: int,
    sums: np.ndarray,
    moments: np.ndarray,
) -> None:
    """For few bins: visit each bin k along each row of cells, unless it is empty there.

    Fills ``sums`` (y, x) with the sum of ``terms[empty[k] + count]``, and ``moments`` (3, y, x), unless it
    has no size, with the mean and variance of k and the mean of 1 / (1 + k^2) over a window's ``pairs``.
    """
    cells = sums.shape[1]
    changes = np.zeros((len(empty), cells + 1), np.int32)
    first, second, third = np.zeros(cells), np.zeros(cells), np.zeros(cells)  # changes of the moments
    for row in range(sums.shape[0]):
        _move_down(changes, codes, boxes, spans, row, stride)
        totals = sums[row]
        for cell in range(cells):
            totals[cell] = 0
        for k in range(len(empty)):
            line, occupied = changes[k], np.int32(0)
            for cell in range(cells):
                occupied = np.int32(occupied | line[cell])
            if not occupied:
                continue
            count = np.int64(empty[k])
            for cell in range(cells):
                count += line[cell]
                totals[cell] += terms[uint64(count)]
            if moments.size:
                level = float(k)
                closeness = 1 / (1 + level * level)
                for cell in range(cells):
                    change = np.float64(line[cell])
                    first[cell] += change * level
                    second[cell] += change * (level * level)
                    third[cell] += change * closeness
        if moments.size:
            total = squares = near = 0.0
            share = 1 / pairs
            for cell in range(cells):
                total, squares, near = total + first[cell], squares + second[cell], near + third[cell]
                first[cell] = second[cell] = third[cell] = 0
                moments[0, row, cell] = total * share
                moments[1, row, cell] = (np.int64(squares) * pairs - np.int64(total) ** 2) * (share * share)
                moments[2, row, cell] = near * share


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


@njit(cache=True, nogil=True)
def unpack_sums(sums: np.ndarray, flat: int, shift: int, unit: float, out: np.ndarray) -> None:
    """The entropy and energy (2, cell) in ``sums``, against the sum of a ``flat`` window with one bin."""
    low = (1 << shift) - 1
    whole = 1 / (flat & low)
    for cell in range(len(sums)):
        out[0, cell] = ((flat >> shift) - (sums[cell] >> shift)) * unit
        out[1, cell] = (sums[cell] & low) * whole


@njit(cache=True, nogil=True, fastmath=True)
def _multiply(matrices: np.ndarray, side: int, vectors: np.ndarray, out: np.ndarray) -> None:
    """In every cell at once, the matrix times the vector; on ``side`` 0, its transpose."""
    down, across = (MCC_LEVELS, 1) if side else (1, MCC_LEVELS)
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


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _next_function(
    product: np.ndarray, shares: np.ndarray, last_norm: np.ndarray, function: np.ndarray, norm: np.ndarray
) -> None:
    """One step of the recurrence, on functions (level, cell) that have mean 0 and variance 1.

    ``function`` becomes ``product / shares - last_norm * function``, centred and divided by its ``norm``.
    """
    cells, zero = len(norm), np.float32(0)
    mean, variance = np.zeros(cells, np.float32), np.zeros(cells, np.float32)
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            share = shares[level, cell]
            value = (
                product[level, cell] / (share + np.float32(1e-20)) - last_norm[cell] * function[level, cell]
            )
            function[level, cell] = value
            mean[cell] += share * value
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            value = function[level, cell] - mean[cell]
            variance[cell] += shares[level, cell] * value * value
    for cell in range(cells):
        varies = variance[cell] > NO_VARIANCE
        norm[cell] = np.sqrt(variance[cell]) if varies else zero
        variance[cell] = np.float32(1) / norm[cell] if varies else zero
    for level in range(MCC_LEVELS):
        for cell in range(cells):
            value = (function[level, cell] - mean[cell]) * variance[cell]
            function[level, cell] = value if shares[level, cell] > 0 else zero


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _largest_singular_value(entries: np.ndarray, out: np.ndarray) -> None:
    """Of the bidiagonal matrices with these ``entries`` (entry, cell), by bisection on a Sturm sequence."""
    cells = len(out)
    pivot, least = np.empty(cells, np.float32), np.empty(cells, np.float32)
    for cell in range(cells):
        out[cell] = 0
    for halving in range(HALVINGS):
        step = np.float32(1 / (2 << halving))
        for cell in range(cells):
            pivot[cell] = least[cell] = out[cell] + step
        for entry in range(len(entries)):
            for cell in range(cells):
                value = entries[entry, cell]
                pivot[cell] = out[cell] + step - value * value / max(pivot[cell], np.float32(1e-20))
                least[cell] = min(least[cell], pivot[cell])
        for cell in range(cells):
            out[cell] += step if least[cell] <= 0 else np.float32(0)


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

    It is the second singular value of Dx^-1/2 P Dy^-1/2, found by Golub-Kahan-Lanczos bidiagonalisation.
    The cell is the last axis of every array, so the loops vectorise.
    """
    cells, bins = out.shape[1], MCC_LEVELS**2
    changes = np.zeros((bins, cells + 1), np.int32)
    joint, product = np.empty((bins, cells), np.float32), np.empty((MCC_LEVELS, cells), np.float32)
    shares = np.empty((2, MCC_LEVELS, cells), np.float32)  # of the columns, then of the rows
    functions = np.empty((2, MCC_LEVELS, cells), np.float32)
    norms = np.zeros((LANCZOS_STEPS + 1, cells), np.float32)
    share = np.float32(1 / pairs)
    for row in range(out.shape[0]):
        _move_down(changes, codes, boxes, spans, row, stride)
        for k in range(bins):
            count = 0
            for cell in range(cells):
                count += changes[k, cell]
                joint[k, cell] = np.float32(count) * share
        for i in range(MCC_LEVELS if symmetric else 0):
            for j in range(i):
                below, above = joint[i * MCC_LEVELS + j], joint[j * MCC_LEVELS + i]
                for cell in range(cells):
                    below[cell] = above[cell] = (below[cell] + above[cell]) * np.float32(0.5)
        for level in range(MCC_LEVELS):
            for cell in range(cells):
                product[level, cell] = 1
                functions[0, level, cell] = functions[1, level, cell] = 0
        for side in range(2):
            _multiply(joint, side, product, shares[side])
        for level in range(MCC_LEVELS):
            # The level itself is nearly the answer; the ripple keeps a symmetric pattern from hiding it.
            start = np.float32((level + level * level * 0.618 % 1) / MCC_LEVELS)
            for cell in range(cells):
                product[level, cell] = start * shares[0, level, cell]
        for step in range(LANCZOS_STEPS + 1):
            side = step % 2
            if step:
                _multiply(joint, side, functions[1 - side], product)
            _next_function(product, shares[side], norms[step - 1], functions[side], norms[step])
        _largest_singular_value(norms[1:], out[row])
