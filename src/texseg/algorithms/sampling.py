"""Choosing a few evenly spread pixels, the same ones on every run."""

from math import sqrt

import numpy as np

ROW_HEIGHT = sqrt(3) / 2  # of a hexagonal grid, in spacings
TIGHTENING = 0.985  # of the spacing, each time that a grid has too few valid points


def evenly(total: int, count: int) -> np.ndarray:
    """At most ``count`` indices below ``total``: the middles of equal runs."""
    count = min(count, total)
    return (2 * np.arange(count) + 1) * total // max(2 * count, 1)


def spread_places(count: int) -> np.ndarray:
    """Points (count, 2) of a low-discrepancy sequence in the unit square."""
    return np.outer(np.arange(1, count + 1), (0.7549, 0.5698)) % 1


def hexagonal_grid(valid: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of ``count`` valid pixels on a hexagonal grid, or of all if there are fewer."""
    area, (height, width) = np.count_nonzero(valid), valid.shape
    spacing = sqrt(area / max(count, 1) / ROW_HEIGHT)
    while spacing * ROW_HEIGHT > 1:
        rows, columns = max(1, round(height / spacing / ROW_HEIGHT)), max(1, round(width / spacing))
        row, column = np.indices((rows, columns)).reshape(2, -1)
        y = ((row + 0.5) * height / rows).astype(np.intp)
        x = ((column + 0.25 + row % 2 / 2) * width / columns).astype(np.intp)
        inside = valid[y, x]
        if inside.sum() >= count:
            y, x = y[inside], x[inside]
            break
        spacing *= TIGHTENING
    else:
        y, x = valid.nonzero()
    kept = evenly(len(y), count)
    return y[kept], x[kept]


def thin_evenly(view: np.ndarray, y: np.ndarray, x: np.ndarray, count: int) -> np.ndarray:
    """The sorted indices of at most ``count`` of the pixels, which lie in several views.

    They are taken at equal steps along a Z-order curve, which visits a stroke or a patch part by part.
    """
    if len(y) <= count:
        return np.arange(len(y))
    y, x, place = y.astype(np.int64), x.astype(np.int64), np.zeros(len(y), np.int64)
    for bit in range(int(max(y.max(), x.max())).bit_length()):
        place |= (y >> bit & 1) << 2 * bit + 1 | (x >> bit & 1) << 2 * bit
    return np.sort(np.lexsort((place, view))[evenly(len(y), count)])
