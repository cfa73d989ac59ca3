"""Superpixels: the basins of a contour map."""

import cv2
import numpy as np
from numba import njit

FEW_SEEDS, LEAST_AREA = 64, 100  # past so many, the mean pixels of a superpixel; noise gives about 150
LEVELS = 1024  # of the flooding queue
FRAME = -2  # around the ids while they are flooded: neither a seed nor open to water


def watershed_superpixels(relief: np.ndarray, valid: np.ndarray, spacing: int) -> np.ndarray:
    """Flood ``relief`` (y, x) from the valid points that are lowest in a square of side ``spacing``.

    Returns int32 ids from 0. Each superpixel is 4-connected and holds a valid pixel; masked pixels go to
    whichever reaches them first. A level floor is one seed, so a constant relief is one superpixel.
    A relief that repeats exactly has countless equal seeds, which grow until they join.
    """
    relief = np.asarray(relief, np.float32)
    raised = np.where(valid, relief, np.float32(np.inf))
    lowest = valid & (raised <= cv2.erode(raised, np.ones((spacing, spacing), np.uint8)))
    seeds = lowest.astype(np.uint8)
    while True:
        count, ids = cv2.connectedComponents(seeds, connectivity=4)
        if count <= FEW_SEEDS + seeds.size / LEAST_AREA:
            return _flooded(ids - 1, relief)
        seeds = cv2.dilate(seeds, np.ones((3, 3), np.uint8))


def resize_superpixels(ids: np.ndarray, relief: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """``ids`` at ``shape``. Enlarged borders follow the ridges of ``relief``, in place of showing steps."""
    resized = cv2.resize(ids, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if resized.size <= ids.size:
        return resized
    cores = ids.copy()
    cores.put(np.concatenate(neighbouring_pixels(ids)), -1)
    too_thin = np.bincount(cores.ravel() + 1, minlength=ids.max() + 2)[1:] == 0
    cores = cv2.resize(
        np.where(too_thin[ids], ids, cores), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
    return _flooded(cores, cv2.resize(relief, shape[::-1], interpolation=cv2.INTER_CUBIC))


def _flooded(seeds: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """``seeds``, with each -1 replaced by the id whose water gets there first."""
    levels = cv2.normalize(relief, np.empty_like(relief), 0, LEVELS - 1, cv2.NORM_MINMAX).astype(np.int16)
    ids, levels = np.pad(seeds, 1, constant_values=FRAME), np.pad(levels, 1)
    _flood(levels.ravel(), ids.ravel(), ids.shape[1])
    return ids[1:-1, 1:-1].copy()


def neighbouring_pixels(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the two pixels of each 4-neighbour pair whose ``ids`` differ."""
    width, flat = ids.shape[1], ids.ravel()
    beside, below = np.flatnonzero(flat[:-1] != flat[1:]), np.flatnonzero(flat[:-width] != flat[width:])
    beside = beside[beside % width != width - 1]
    return np.concatenate([beside, below]), np.concatenate([beside + 1, below + width])


def border_pairs(ids: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted pairs (border, 2) of ids that touch, and the border of each of `neighbouring_pixels`."""
    one, other, count = ids.take(first), ids.take(second), np.int64(ids.max() + 1)
    keys, border = np.unique(np.minimum(one, other) * count + np.maximum(one, other), return_inverse=True)
    return np.stack(np.divmod(keys, count), axis=1), border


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
            for other in (pixel - width, pixel - 1, pixel + 1, pixel + width):
                if ids[other] != -1:
                    continue
                ids[other] = ids[pixel]
                height = max(level, levels[other])
                if first[height] < 0:
                    first[height] = other
                else:
                    following[last[height]] = other
                last[height] = other
            pixel = following[pixel]
