"""Colours relative to their wide surroundings, so that a model carries over to other exposures and stains."""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.grids import cell_means, enlarge, valid_cells

CELL = 8  # pixels
RADIUS = 112  # pixels
SIGMA = 80  # pixels; cut at the radius, so the mean is nearly even
MOST_WIDE_SHARE = 0.08  # of the variance; with more, levelling would hide how large regions differ


def surroundings(planes: np.ndarray) -> np.ndarray:
    """The mean colour around each cell of ``planes`` (channel, y, x)."""
    size = 2 * (RADIUS // CELL) + 1
    cells = (cell_means(plane, CELL) for plane in planes)
    return np.stack(
        [cv2.GaussianBlur(own, (size, size), SIGMA / CELL, borderType=cv2.BORDER_REFLECT) for own in cells]
    )


def levelled(planes: np.ndarray, around: np.ndarray) -> np.ndarray:
    """``planes`` less their `surroundings`."""
    return np.stack(
        [plane - enlarge(own, CELL, plane.shape) for plane, own in zip(planes, around, strict=True)]
    )


def can_level(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> bool:
    """Whether the images are much larger than the surroundings, and all their structure much smaller."""
    if max(max(own.shape) for own in valid) < 3 * RADIUS:
        return False
    shares = [
        surroundings(planes)[:, valid_cells(own, CELL)].var(axis=1).sum()
        / (planes[:, ::3, ::3][:, valid_cells(own, 3)].var(axis=1).sum() + 1e-6)
        for planes, own in zip(images, valid, strict=True)
    ]
    return bool(np.median(shares) < MOST_WIDE_SHARE)
