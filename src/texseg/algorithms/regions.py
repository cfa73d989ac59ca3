"""Connected regions of a label image, and the merging of small ones into their neighbours."""

import numpy as np
from numba import njit


def connected_regions(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's 4-connected region (int32, from 0 in row-major order), and a table of the regions.

    A row of the table holds a region's label, area, and top, left, bottom and right pixels.
    """
    regions = np.empty(labels.shape, np.int32)
    values = np.require(labels, np.int32, ["C", "W"])
    table = np.zeros((_number_regions(values, regions), 6), np.int64)
    _describe_regions(values, regions, table)
    return regions, table


def merge_small_regions(
    labels: np.ndarray,
    min_area: float,
    *,
    keep: tuple[np.ndarray, np.ndarray] | None = None,
    max_side: int | None = None,
) -> np.ndarray:
    """Give each region of at most ``min_area`` pixels the label of its largest neighbour, until none is left.

    A region joins only a larger one, so two cannot swap for ever. Label 0 is a mask, which neither gives
    nor takes. Regions that hold one of the pixels ``keep`` (rows, columns) stay.

    With ``max_side``, the result at a pixel depends on its surroundings alone, as tiles need: regions
    longer than that stay, and of the neighbours that stay, the one with the longest shared border wins.
    """
    while True:
        regions, table = connected_regions(labels)
        label, area = table[:, 0], table[:, 1]
        small = area <= min_area
        if max_side is not None:
            small &= (table[:, 4:] - table[:, 2:4]).max(axis=1) < max_side
            area = np.where(small, area, labels.size)
        if keep is not None:
            small[regions[keep]] = False
        small &= label != 0
        if not small.any():
            return labels
        giver, taker, border = _borders(regions, len(table))
        larger = (area[taker] > area[giver]) | (area[taker] == area[giver]) & (taker < giver)
        allowed = np.flatnonzero(small[giver] & larger & (label[taker] != 0))
        if not len(allowed):
            return labels
        giver, taker, border = giver[allowed], taker[allowed], border[allowed]
        order = np.lexsort((label[taker], -border, -area[taker], giver))
        best = order[np.diff(giver[order], prepend=-1) != 0]
        merged = label.astype(labels.dtype)
        merged[giver[best]] = label[taker[best]]
        labels = merged.take(regions)


def _borders(regions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every ordered pair of touching regions, and the length of its border."""
    flat, width, keys = regions.ravel(), regions.shape[1], []
    for step in (1, width):
        at = np.flatnonzero(flat[:-step] != flat[step:])
        at = at[(at + step) % width != 0] if step < width else at
        one, other = flat[at].astype(np.int64), flat[at + step].astype(np.int64)
        keys += [one * count + other, other * count + one]
    pairs, lengths = np.unique(np.concatenate(keys), return_counts=True)
    return pairs // count, pairs % count, lengths


@njit(cache=True, nogil=True)
def _number_regions(labels: np.ndarray, regions: np.ndarray) -> int:
    """Union-find over the runs of each row. A set's root is its first run."""
    parent, runs = np.empty(labels.size, np.int32), 0
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            starts = x == 0 or labels[y, x] != labels[y, x - 1]
            if starts:
                parent[runs] = runs
                runs += 1
            regions[y, x] = runs - 1
            if y and labels[y - 1, x] == labels[y, x] and (starts or labels[y - 1, x - 1] != labels[y, x]):
                one, other = regions[y - 1, x], regions[y, x]
                while parent[one] != one:
                    parent[one] = parent[parent[one]]
                    one = parent[one]
                while parent[other] != other:
                    other = parent[other]
                parent[max(one, other)] = min(one, other)
    count = 0
    for run in range(runs):
        if parent[run] == run:
            parent[run] = count
            count += 1
        else:
            parent[run] = parent[parent[run]]
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            regions[y, x] = parent[regions[y, x]]
    return count


@njit(cache=True, nogil=True)
def _describe_regions(labels: np.ndarray, regions: np.ndarray, table: np.ndarray) -> None:
    for y in range(labels.shape[0]):
        start = 0
        for x in range(labels.shape[1]):
            if x + 1 == labels.shape[1] or regions[y, x + 1] != regions[y, x]:
                row = table[regions[y, x]]
                if row[1] == 0:
                    row[0], row[2], row[3] = labels[y, x], y, start
                row[1] += x + 1 - start
                row[3], row[4], row[5] = min(row[3], start), y, max(row[5], x)
                start = x + 1
