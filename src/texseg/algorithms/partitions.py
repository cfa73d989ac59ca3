"""Label images as partitions: majority votes, the absorption of small parts, and smooth enlargement.

A partition is (y, x) int32, with its parts numbered from 0 and no gaps.
"""

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.regions import connected_regions
from texseg.parallel import row_bands, thread_map

VOTE_SIGMA, VOTE_REACH = 1.0, 2  # old pixels; about a 5 x 5 mode filter


def tally(labels: np.ndarray, parts: np.ndarray, count: int) -> np.ndarray:
    """How often each label occurs in each of ``count`` parts, as (part, label). Both are numbered from 0."""
    kinds = int(labels.max()) + 1
    return np.bincount((parts * kinds + labels).ravel(), minlength=count * kinds).reshape(count, kinds)


def majority(labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """``labels``, with each part given over to the commonest label in it."""
    return tally(labels, parts, int(parts.max()) + 1).argmax(axis=1).astype(np.int32).take(parts)


def joined(parts: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The partition in which the parts with the same one of ``owners`` are one."""
    return np.unique(owners, return_inverse=True)[1].astype(np.int32).take(parts)


def absorb_small(labels: np.ndarray, valid: np.ndarray, smallest: int) -> np.ndarray:
    """The connected parts, after each of under ``smallest`` valid pixels has joined a neighbour.

    The smallest go first, each to the neighbour with which it shares the longest border. In an image too
    narrow for a square of that area, the limit is the part of that square that fits.
    """
    smallest = min(smallest, int(np.ceil(min(labels.shape) * smallest**0.5)))
    parts, table = connected_regions(labels)
    sizes = table[:, 1] - np.bincount(parts[~valid], minlength=len(table))
    owners = np.arange(len(sizes), dtype=np.int32)
    _absorb(parts.ravel(), parts.shape[1], sizes, sizes.argsort(kind="stable"), smallest, owners)
    return joined(parts, owners)


def border_sums(parts: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Symmetric (part, part) tables: the length of each shared border, and the sum of ``values`` along it."""
    count = int(parts.max()) + 1
    lengths, sums = np.zeros((2, count, count))
    _sum_borders(
        np.require(parts, np.int32, ["C", "W"]), np.require(values, np.float32, ["C", "W"]), lengths, sums
    )
    return lengths + lengths.T, sums + sums.T


def enlarge_smoothly(labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """``labels`` at ``shape``, by a Gaussian vote of the old pixels, which leaves no stairs."""
    labels = np.require(labels, np.int32, ["C", "W"])
    rows, columns = (_taps(old, new) for old, new in zip(labels.shape, shape, strict=True))
    levels, window = labels.astype(np.float32), np.ones((rows[0].shape[1],) * 2, np.uint8)
    near_border = cv2.dilate(levels, window) != cv2.erode(levels, window)
    out, count = np.empty(shape, np.int32), int(labels.max()) + 1
    thread_map(
        lambda band: _vote(labels, near_border, count, *rows, *columns, *band, out), row_bands(shape[0])
    )
    return out


def _taps(size: int, new_size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new pixel of an axis, the old pixels that vote, and their weights."""
    centres = (np.arange(new_size)[:, None] + 0.5) * size / new_size
    voters = centres.astype(np.int64) + np.arange(-VOTE_REACH, VOTE_REACH + 1)
    return voters.clip(0, size - 1), np.exp(-((voters + 0.5 - centres) ** 2) / (2 * VOTE_SIGMA**2))


@njit(cache=True, nogil=True)
def _root(owners: np.ndarray, item: int | np.int64) -> int:
    while owners[item] != item:
        owners[item] = owners[owners[item]]
        item = owners[item]
    return int(item)


@njit(cache=True, nogil=True)
def _absorb(
    parts: np.ndarray, width: int, sizes: np.ndarray, order: np.ndarray, smallest: int, owners: np.ndarray
) -> None:
    """Each part's pixels form a ring through ``following``, so that two parts join by one swap."""
    following, entry = np.empty(len(parts), np.int32), np.empty(len(sizes), np.int32)
    for pixel in range(len(parts)):
        following[pixel] = entry[parts[pixel]] = pixel
    for pixel in range(len(parts)):
        first = entry[parts[pixel]]
        following[pixel], following[first] = following[first], following[pixel]
    shared, counted_for = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    for part in order:  # one that is joined either has its turn still to come, or is large enough already
        if sizes[part] >= smallest:
            continue
        best, shared[part] = part, 0
        i = entry[part]
        while True:
            x = i % width
            for j in (i - width, i + width, i - (x > 0), i + (x < width - 1)):
                other = _root(owners, np.int64(parts[j])) if 0 <= j < len(parts) else part
                if other != part:
                    shared[other] = shared[other] + 1 if counted_for[other] == part + 1 else 1
                    counted_for[other] = part + 1
                    best = other if shared[other] > shared[best] else best
            i = following[i]
            if i == entry[part]:
                break
        owners[part] = best
        sizes[best] += sizes[part]
        following[i], following[entry[best]] = following[entry[best]], following[i]
    for part in range(len(sizes)):
        owners[part] = _root(owners, part)


@njit(cache=True, nogil=True)
def _sum_borders(parts: np.ndarray, values: np.ndarray, lengths: np.ndarray, sums: np.ndarray) -> None:
    height, width = parts.shape
    for y in range(height):
        for x in range(width):
            for other_y, other_x in ((min(y + 1, height - 1), x), (y, min(x + 1, width - 1))):
                part, other = parts[y, x], parts[other_y, other_x]
                if part != other:
                    lengths[part, other] += 1
                    sums[part, other] += (values[y, x] + values[other_y, other_x]) / 2


@njit(cache=True, nogil=True)
def _vote(
    labels: np.ndarray,
    near_border: np.ndarray,
    count: int,
    rows: np.ndarray,
    row_weights: np.ndarray,
    columns: np.ndarray,
    column_weights: np.ndarray,
    top: int,
    bottom: int,
    out: np.ndarray,
) -> None:
    taps, votes = rows.shape[1], np.zeros(count)
    for y in range(top, bottom):
        for x in range(out.shape[1]):
            best = labels[rows[y, taps // 2], columns[x, taps // 2]]
            if near_border[rows[y, taps // 2], columns[x, taps // 2]]:
                for i in range(taps):
                    for j in range(taps):
                        votes[labels[rows[y, i], columns[x, j]]] += row_weights[y, i] * column_weights[x, j]
                most = 0.0
                for i in range(taps):
                    for j in range(taps):
                        label = labels[rows[y, i], columns[x, j]]
                        if votes[label] > most:
                            best, most = label, votes[label]
                        votes[label] = 0
            out[y, x] = best
