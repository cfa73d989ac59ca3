"""Maps on grids of cells. Cell i of a grid of ``stride`` covers pixels i * stride to (i + 1) * stride."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of (y, x), cut at 2.5 sigma and mirrored at the edges."""
    if not sigma:
        return plane
    size = 2 * int(np.ceil(2.5 * sigma)) + 1
    return cv2.GaussianBlur(plane, (size, size), sigma, borderType=cv2.BORDER_REFLECT)


def pad_to(plane: np.ndarray, stride: int) -> np.ndarray:
    """(y, x) mirrored at the bottom and right to whole cells."""
    below, right = -plane.shape[0] % stride, -plane.shape[1] % stride
    return cv2.copyMakeBorder(plane, 0, below, 0, right, cv2.BORDER_REFLECT) if below or right else plane


def cell_means(plane: np.ndarray, stride: int) -> np.ndarray:
    """The mean of (y, x) in each cell."""
    plane = pad_to(plane, stride)
    while stride > 1:
        step = 2 if stride % 2 == 0 else stride  # OpenCV has a vectorised path for halving
        size = plane.shape[1] // step, plane.shape[0] // step
        plane, stride = cv2.resize(plane, size, interpolation=cv2.INTER_AREA), stride // step
    return plane


def valid_cells(valid: np.ndarray, stride: int) -> np.ndarray:
    """The cells that hold a valid pixel of (y, x)."""
    if valid.all():
        return np.ones((-(-valid.shape[0] // stride), -(-valid.shape[1] // stride)), bool)
    return cell_means(valid.astype(np.float32), stride) > 0


def enlarge(plane: np.ndarray, stride: int, shape: tuple[int, ...]) -> np.ndarray:
    """Cells (y, x) interpolated linearly to the pixels of ``shape``."""
    if stride > 1:
        plane = cv2.resize(plane, None, fx=stride, fy=stride, interpolation=cv2.INTER_LINEAR)
    return plane[: shape[0], : shape[1]]


def tap_offsets(radius: float, step: int) -> np.ndarray:
    """The distances from a cell's centre to the rows that `filter_rows` weighs."""
    count = step + 2 * max(0, int(np.ceil(radius - step / 2)))
    return np.arange(count) - (count - 1) / 2


def pad_for_taps(values: np.ndarray, length: int, step: int, axes: tuple[int, ...] = (0,)) -> np.ndarray:
    """(y, x) mirrored along ``axes``, as far as ``length`` taps reach from its cells."""
    before = (length - step) // 2
    (top, bottom), (left, right) = (
        (before, before + -values.shape[axis] % step) if axis in axes else (0, 0) for axis in (0, 1)
    )
    return cv2.copyMakeBorder(values, top, bottom, left, right, cv2.BORDER_REFLECT)


def filter_rows(padded: np.ndarray, taps: np.ndarray, step: int) -> np.ndarray:
    """(y, x) from `pad_for_taps`, correlated down its columns with ``taps`` (filter, offset).

    Only one row in ``step`` is computed, as a small matrix product. The result is (cell_y, filter, x).
    """
    length, (row, item) = taps.shape[1], padded.strides
    shape = (len(padded) - length) // step + 1, length, padded.shape[1]
    return taps.astype(np.float32) @ as_strided(padded, shape, (step * row, row, item))


def pool(maps: np.ndarray, sigma: float, step: int = 1) -> np.ndarray:
    """Gaussian means of (y, x, feature), on a grid ``step`` times coarser."""
    taps = np.exp(-0.5 * (tap_offsets(2.5 * sigma, step) / sigma) ** 2)[None]
    for _ in range(2):
        rows = filter_rows(
            pad_for_taps(maps.reshape(len(maps), -1), taps.size, step), taps / taps.sum(), step
        )
        maps = rows.reshape(-1, *maps.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(maps)


def sample_at(maps: np.ndarray, stride: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Cells (y, x, feature) interpolated linearly at pixels, as (pixel, feature)."""
    row = np.clip((y + 0.5) / stride - 0.5, 0, maps.shape[0] - 1)
    column = np.clip((x + 0.5) / stride - 0.5, 0, maps.shape[1] - 1)
    top, left = row.astype(int), column.astype(int)
    bottom, right = np.minimum(top + 1, maps.shape[0] - 1), np.minimum(left + 1, maps.shape[1] - 1)
    down, across = (row - top).astype(np.float32)[:, None], (column - left).astype(np.float32)[:, None]
    upper = maps[top, left] * (1 - across) + maps[top, right] * across
    lower = maps[bottom, left] * (1 - across) + maps[bottom, right] * across
    return upper * (1 - down) + lower * down


def winners(scores: np.ndarray) -> np.ndarray:
    """``scores.argmax(axis=0)`` in the smallest unsigned type; several times faster on planes."""
    best = scores[0].copy()
    labels: np.ndarray = np.zeros(best.shape, np.min_scalar_type(len(scores)))
    for label, plane in enumerate(scores[1:], 1):
        np.maximum(labels, (plane > best) * labels.dtype.type(label), out=labels)
        np.maximum(best, plane, out=best)
    return labels
