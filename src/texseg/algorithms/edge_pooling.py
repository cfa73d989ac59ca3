"""Averages that stop at edges: the recursive domain transform filter.

Gastal and Oliveira (2011), doi:10.1145/2010324.1964964, with squared steps, which ignore the grain within
a region and still stop at its border.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

EDGE_WEIGHT = 3.0  # a typical step of the guide counts as this many cells more
ROUND_SIGMAS = (0.894, 0.447)  # shares of sigma; the second round hides the streaks of the first


@njit(cache=True, nogil=True, fastmath=True)
def _down_and_up(planes: np.ndarray, carried: np.ndarray) -> None:
    for index in range(len(planes)):
        plane = planes[index]
        for y in range(1, len(plane)):
            row, before, share = plane[y], plane[y - 1], carried[y - 1]
            for x in range(len(row)):
                row[x] += share[x] * (before[x] - row[x])
        for y in range(len(plane) - 2, -1, -1):
            row, before, share = plane[y], plane[y + 1], carried[y]
            for x in range(len(row)):
                row[x] += share[x] * (before[x] - row[x])


def _squared_steps(guide: np.ndarray, axis: int) -> np.ndarray:
    change = np.diff(guide, axis=axis)
    return np.einsum("cyx,cyx->yx", change, change)


def typical_step(guides: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> float:
    """The mean distance between valid neighbours in ``guides`` (channel, y, x); never 0."""
    steps = [_squared_steps(guide, 1)[usable[1:]] for guide, usable in zip(guides, valid, strict=True)]
    steps += [_squared_steps(guide, 2)[usable[:, 1:]] for guide, usable in zip(guides, valid, strict=True)]
    return float(sum(np.sqrt(own).sum() for own in steps)) / max(1, sum(map(len, steps))) + 1e-3


def pool_within_edges(planes: np.ndarray, guide: np.ndarray, step: float, sigma: float) -> np.ndarray:
    """``planes`` (plane, y, x) blurred by up to ``sigma``, less where ``guide`` changes by over ``step``."""
    scale = np.float32(EDGE_WEIGHT / step**2)
    lengths = (
        1 + scale * _squared_steps(guide, 1),
        np.ascontiguousarray(1 + scale * _squared_steps(guide, 2).T),
    )
    planes = planes.copy()
    turned = np.empty(planes.swapaxes(1, 2).shape, np.float32)
    for share in ROUND_SIGMAS:
        for length in lengths:
            # The floor keeps products clear of denormal numbers, which are slow.
            _down_and_up(planes, np.exp(np.maximum(length * np.float32(-(2**0.5) / (share * sigma)), -20)))
            for plane, target in zip(planes, turned, strict=True):
                cv2.transpose(plane, target)
            planes, turned = turned, planes
    return planes
