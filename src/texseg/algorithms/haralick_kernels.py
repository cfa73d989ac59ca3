"""Histograms of a sliding window, and the sums over them that Haralick's features need.

``codes`` (plane, y, x) gives the bin of each pair of pixels, one plane an offset, at the top left corner
of the pair. The window of cell (i, j) holds the ``boxes[plane]`` rows and columns of each plane that start
at ``(i * stride, j * stride)``. Indices are unsigned, which spares Numba's test for negative ones.
"""

import numpy as np
from numba import njit, uint64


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


@njit(cache=True, nogil=True)
def window_shares(
    changes: np.ndarray,
    codes: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    stride: int,
    first_row: int,
    twins: np.ndarray,
    share: float,
    out: np.ndarray,
) -> None:
    """Fill ``out`` (row, bin, cell) with ``share`` times the counts of each bin and its twin.

    ``changes`` starts as zeros at row 0, and carries the histograms on to the next call.
    """
    for row in range(len(out)):
        _move_down(changes, codes, boxes, spans, first_row + row, stride)
        for k in range(len(twins)):
            count, twin = 0, twins[k]
            for cell in range(out.shape[2]):
                count += changes[k, cell] + changes[twin, cell]
                out[row, k, cell] = np.float32(count) * np.float32(share)
