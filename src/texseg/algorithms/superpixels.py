"""Superpixels: the basins of a contour map."""

import cv2
import numpy as np
from numba import njit

LEVELS = 1024  # of the flooding queue


def watershed_superpixels(relief: np.ndarray, valid: np.ndarray, spacing: int) -> np.ndarray:
    """Flood ``relief`` (y, x) from the valid points that are lowest in a square of side ``spacing``.

    Returns int32 ids from 0. Each superpixel is 4-connected and holds a valid pixel; masked pixels go to
    whichever reaches them first. A level floor is one seed, so a constant relief is one superpixel.
    """
    relief = np.asarray(relief, np.float32)
    raised = np.where(valid, relief, np.float32(np.inf))
    lowest = valid & (raised <= cv2.erode(raised, np.ones((spacing, spacing), np.uint8)))
    ids = cv2.connectedComponents(lowest.astype(np.uint8), connectivity=4)[1] - 1
    levels = cv2.normalize(relief, np.empty_like(relief), 0, LEVELS - 1, cv2.NORM_MINMAX).astype(np.int32)
    _flood(levels.ravel(), ids.ravel(), relief.shape[1])
    return ids


@njit(cache=True, nogil=True)
def _flood(levels: np.ndarray, ids: np.ndarray, width: int) -> None:
    """Meyer's flooding, with a first-in first-out list for each level."""
    first, last = np.full(LEVELS, -1, np.int32), np.full(LEVELS, -1, np.int32)
    following = np.full(len(ids), -1, np.int32)
    for pixel in range(len(ids)):
        if ids[pixel] >= 0:
            following[pixel], first[levels[pixel]] = first[levels[pixel]], pixel
            if following[pixel] < 0:
                last[levels[pixel]] = pixel
    for level in range(LEVELS):
        pixel = first[level]
        while pixel >= 0:
            x = pixel % width
            for step in (-width, -1, 1, width):
                other = pixel + step
                beyond = (step == -1 and x == 0) or (step == 1 and x == width - 1)
                if (beyond and width > 1) or other < 0 or other >= len(ids) or ids[other] >= 0:
                    continue
                ids[other] = ids[pixel]
                height = max(level, levels[other])
                if first[height] < 0:
                    first[height] = other
                else:
                    following[last[height]] = other
                last[height] = other
            pixel = following[pixel]
