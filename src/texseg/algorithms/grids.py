"""Maps on grids of cells. Cell i of a grid of ``stride`` covers pixels i * stride to (i + 1) * stride."""

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.lane_routines import log
from texseg.algorithms.lanes import WIDTH, compiled, load, store


def pad_to(planes: np.ndarray, stride: int) -> np.ndarray:
    """(..., y, x) mirrored at the bottom and right to whole cells."""
    below, right = -planes.shape[-2] % stride, -planes.shape[-1] % stride
    if not below and not right:
        return planes
    height, width = planes.shape[-2:]
    padded = np.empty((*planes.shape[:-2], height + below, width + right), planes.dtype)
    for index in np.ndindex(planes.shape[:-2]):
        cv2.copyMakeBorder(planes[index], 0, below, 0, right, cv2.BORDER_REFLECT, padded[index])
    return padded


def cell_means(planes: np.ndarray, stride: int) -> np.ndarray:
    """The mean of (..., y, x) in each cell."""
    padded = pad_to(planes, stride)
    stack = padded.reshape(-1, padded.shape[-1])
    while stride > 1:
        step = 2 if stride % 2 == 0 else stride  # OpenCV has a vectorised path for halving
        size = stack.shape[1] // step, stack.shape[0] // step
        stack, stride = cv2.resize(stack, size, interpolation=cv2.INTER_AREA), stride // step
    return stack.reshape(*planes.shape[:-2], -1, stack.shape[1])


def valid_cells(valid: np.ndarray, stride: int) -> np.ndarray:
    """The cells that hold a valid pixel of (y, x)."""
    if valid.all():
        return np.ones((-(-valid.shape[0] // stride), -(-valid.shape[1] // stride)), bool)
    return cell_means(valid.astype(np.float32), stride) > 0


def enlarge(
    planes: np.ndarray, stride: int, shape: tuple[int, ...], top: int = 0, left: int = 0
) -> np.ndarray:
    """Cells (..., y, x) interpolated linearly to the pixels of a window with this ``shape`` and corner."""
    if stride > 1:  # a cell more on each side, which also keeps the planes apart
        rows = np.arange(top // stride - 1, (top + shape[0] - 1) // stride + 2)
        first, stop = max(0, left // stride - 1), (left + shape[1] - 1) // stride + 2
        part = planes.take(rows, axis=-2, mode="clip")[..., first:stop]
        stack = cv2.resize(
            part.reshape(-1, part.shape[-1]), None, fx=stride, fy=stride, interpolation=cv2.INTER_LINEAR
        )
        planes = stack.reshape(*planes.shape[:-2], -1, stack.shape[1])
        top, left = top % stride + stride, left - first * stride
    return planes[..., top : top + shape[0], left : left + shape[1]]


@compiled
def _logarithm(values: np.ndarray, floor: float, factor: float) -> None:
    for at in range(0, len(values), WIDTH):
        store(values, at, len(values) - at, factor * log(load(values, at, len(values) - at) + floor))


def take_logarithm(values: np.ndarray, floor: float, factor: float = 1.0) -> np.ndarray:
    """``factor * log(values + floor)``, written over the float32 ``values`` if they are contiguous."""
    values = np.ascontiguousarray(values, np.float32)
    _logarithm(values.reshape(-1), floor, factor)
    return values


@njit(cache=True, nogil=True)
def _sample(maps: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    height, width, features = maps.shape
    for pixel in range(len(rows)):
        row, column = min(max(rows[pixel], 0), height - 1), min(max(columns[pixel], 0), width - 1)
        top, left = np.uint64(row), np.uint64(column)  # unsigned indices need no wrap-around test
        bottom, right = np.uint64(min(row + 1, height - 1)), np.uint64(min(column + 1, width - 1))
        down, across = np.float32(row - top), np.float32(column - left)
        for feature in range(features):
            upper, lower = maps[top, left, feature], maps[bottom, left, feature]
            upper += across * (maps[top, right, feature] - upper)
            lower += across * (maps[bottom, right, feature] - lower)
            out[pixel, feature] = upper + down * (lower - upper)


def sample_at(maps: np.ndarray, stride: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Float32 cells (y, x, feature) interpolated linearly at pixels, as (pixel, feature)."""
    values = np.empty((len(y), maps.shape[2]), np.float32)
    _sample(maps, (y + 0.5) / stride - 0.5, (x + 0.5) / stride - 0.5, values)
    return values


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    """Float32 planes (class, y, x) of the ``labels`` that `winners` gives."""
    return (labels == np.arange(classes, dtype=labels.dtype)[:, None, None]).astype(np.float32)


def winners(scores: np.ndarray) -> np.ndarray:
    """``scores.argmax(axis=0)`` in the smallest unsigned type; several times faster on planes."""
    best = scores[0].copy()
    labels: np.ndarray = np.zeros(best.shape, np.min_scalar_type(len(scores)))
    for label, plane in enumerate(scores[1:], 1):
        np.maximum(labels, (plane > best) * labels.dtype.type(label), out=labels)
        np.maximum(best, plane, out=best)
    return labels
