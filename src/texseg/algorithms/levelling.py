"""Colours relative to their wide surroundings, so that a model carries over to other exposures and stains."""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.grids import cell_means, enlarge, valid_cells

CELL = 8  # pixels
RADIUS = 112  # pixels
SIGMA = 80  # pixels; cut at the radius, so the mean is nearly even
MOST_WIDE_SHARE = 0.08  # of the variance; with more, levelling would hide how large regions differ
CONTRAST_FLOOR = 1.5  # added to the spread of lightness, so that the noise of blank areas stays faint


def surroundings(planes: np.ndarray) -> np.ndarray:
    """The mean colour around each cell of ``planes`` (channel, y, x)."""
    size = 2 * (RADIUS // CELL) + 1
    cells = (cell_means(plane, CELL) for plane in planes)
    return np.stack(
        [cv2.GaussianBlur(own, (size, size), SIGMA / CELL, borderType=cv2.BORDER_REFLECT) for own in cells]
    )


def levelled(planes: np.ndarray, around: np.ndarray) -> np.ndarray:
    """``planes`` less their `surroundings`."""
    return planes - enlarge(around, CELL, planes.shape[1:])


def _log_contrast(planes: np.ndarray) -> np.ndarray:
    mean, square = surroundings(np.stack([planes[0], np.square(planes[0])]))
    return np.log(np.sqrt(np.abs(square - mean * mean)) + np.float32(CONTRAST_FLOOR))


def fit_contrast(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> tuple[float, float]:
    """The ``typical`` log contrast of the surroundings, and the ``power`` from 0 to 1 for `contrast_gain`.

    Contrast that varies between images is put down to the stain, and within one to what it shows. The power
    is the ratio of those two variances. It is 0 for grey images, as grey micrographs lose by it.
    """
    logs = [_log_contrast(planes)[valid_cells(own, CELL)] for planes, own in zip(images, valid, strict=True)]
    means, within = np.array([own.mean() for own in logs]), np.mean([own.var() for own in logs])
    power = min(1.0, float(means.var() / (within + 1e-6))) if len(images[0]) > 1 else 0.0
    return float(means.mean()), power


def contrast_gain(planes: np.ndarray, typical: float, power: float) -> np.ndarray:
    """The factor (y, x) on the `levelled` ``planes`` that brings their contrast towards the typical one."""
    return enlarge(np.exp(power * (typical - _log_contrast(planes))), CELL, planes.shape[1:])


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
