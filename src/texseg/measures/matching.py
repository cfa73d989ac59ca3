"""Kernels of the boundary F measure: thinning, and the one-to-one matching of boundary pixels.

Both take maps that were padded with zeros and flattened, where a pixel is one index.
"""

import numpy as np
from numba import njit


def _removable() -> np.ndarray:
    """Guo and Hall's thinning rule (doi:10.1145/62065.62074), by half-step and 8-bit neighbourhood.

    Bit 0 is the neighbour to the right, and the others follow anticlockwise.
    """
    x = (np.arange(256)[:, None] >> np.arange(10) % 8 & 1).astype(bool)
    side, corner, following = x[:, 0:8:2], x[:, 1:8:2], x[:, 2:10:2]
    crossings = (~side & (corner | following)).sum(axis=1)
    neighbours = np.minimum((side | corner).sum(axis=1), (corner | following).sum(axis=1))
    simple = (crossings == 1) & (neighbours >= 2) & (neighbours <= 3)
    return np.array([simple & ~((x[:, k + 1] | x[:, k + 2] | ~x[:, k - 1 & 7]) & x[:, k]) for k in (0, 4)])


REMOVABLE = _removable()
# Of one matching: a few seconds. A photograph needs millions, but two noise-like maps would take hours.
MOST_STEPS = 1_000_000_000
MOST_CANDIDATES = 100_000_000  # human pixels times the steps in reach, at four bytes each


class TooDenseError(Exception):
    """The boundaries fill so much of the image that they cannot be matched in reasonable time."""


@njit(cache=True, nogil=True)
def _peel(flat: np.ndarray, pixels: np.ndarray, ring: np.ndarray, removable: np.ndarray) -> int:
    """One half-step. The pixels that stay are moved to the front, and counted."""
    doomed = np.empty(len(pixels), np.int64)
    kept = removed = 0
    for pixel in pixels:
        code = 0
        for bit in range(8):
            code |= flat[pixel + ring[bit]] << bit
        if removable[code]:
            doomed[removed] = pixel
            removed += 1
        else:
            pixels[kept] = pixel
            kept += 1
    for index in range(removed):
        flat[doomed[index]] = False
    return kept


def thin(flat: np.ndarray, width: int) -> np.ndarray:
    """Thin a boolean map in place to lines one pixel wide, and return their pixels."""
    ring = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])
    pixels, before = np.flatnonzero(flat), -1
    while len(pixels) != before:
        before = len(pixels)
        for removable in REMOVABLE:
            pixels = pixels[: _peel(flat, pixels, ring, removable)]
    return pixels


@njit(cache=True, nogil=True)
def _candidates(human: np.ndarray, number: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each human pixel, a run of the steps that lead to an output pixel; and where each run starts."""
    starts = np.zeros(len(human) + 1, np.int64)
    taken = np.empty(len(human) * len(steps) + 1, np.int32)  # only the part that is written takes memory
    total = 0
    for row in range(len(human)):
        for step in range(len(steps)):
            taken[total] = step
            total += number[human[row] + steps[step]] >= 0
        starts[row + 1] = total
    return taken, starts


@njit(cache=True, nogil=True)
def match(
    human: np.ndarray, number: np.ndarray, outputs: int, steps: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Which output pixels are in the largest one-to-one matching of least total length.

    ``number`` holds each output pixel's number below ``outputs``, and -1 elsewhere. A human pixel may be
    matched with one that is one of ``steps`` away. This is the Hungarian method by shortest augmenting
    paths. When a search finds no free pixel, all those that it met stay matched whatever follows, so
    they are closed to later searches, which is what makes the method quick.
    """
    if len(human) * len(steps) > MOST_CANDIDATES:
        raise TooDenseError
    taken, starts = _candidates(human, number, steps)
    work = 0
    owner = np.full(outputs, -1)  # the human pixel that an output pixel is matched with
    length = np.zeros(outputs)  # of that match
    price = np.zeros(outputs)
    distance = np.full(outputs, np.inf)  # minus infinity once closed
    parent = np.full(outputs, -1)  # the output pixel before this one on its shortest path
    last_length = np.zeros(outputs)  # of that path's last step
    met = np.full(outputs, -1)  # first the pixels whose distance is final, then the frontier
    for root in range(len(human)):
        row, via, base = root, np.int64(-1), 0.0
        final = count = 0
        while row >= 0:
            work += starts[row + 1] - starts[row] + count - final
            if work > MOST_STEPS:
                raise TooDenseError
            for edge in range(starts[row], starts[row + 1]):
                step = taken[edge]
                column = number[human[row] + steps[step]]
                reach = base + lengths[step] + price[column]
                if reach < distance[column] - 1e-9:
                    if distance[column] == np.inf:
                        met[count] = column
                        count += 1
                    distance[column], parent[column], last_length[column] = reach, via, lengths[step]
            if final == count:
                break
            nearest = final  # a frontier that runs along lines is short, so a heap would not pay
            for index in range(final + 1, count):
                if distance[met[index]] < distance[met[nearest]]:
                    nearest = index
            via = met[nearest]
            met[nearest], met[final] = met[final], via
            final += 1
            row, base = owner[via], distance[via] - length[via] - price[via]
        if row >= 0:
            for index in range(count):
                distance[met[index]] = -np.inf
            continue
        shortest = distance[via]
        for index in range(count):
            price[met[index]] += max(shortest - distance[met[index]], 0.0)
            distance[met[index]] = np.inf
        while via >= 0:
            owner[via] = owner[parent[via]] if parent[via] >= 0 else root
            length[via] = last_length[via]
            via = parent[via]
    matched = np.empty(outputs, np.bool_)
    for column in range(outputs):
        matched[column] = owner[column] >= 0
    return matched
