"""An image at another size, and results brought back to the original size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from texseg.engine.calibration import to_unit
from texseg.parallel import thread_map
from texseg.raster import Plane, Raster
from texseg.scene import Marks, Window

SOURCE_SIDE = 1024  # of the pieces that are read, which bounds the memory of a strong reduction


def nearest(indices: np.ndarray, size: int, other_size: int) -> np.ndarray:
    """Where the centres of pixels on an axis of ``size`` fall on one of ``other_size``."""
    return (2 * indices.astype(np.int64) + 1) * other_size // (2 * size)


def _weights(start: int, stop: int, size: int, source_size: int) -> tuple[Any, int, int]:
    """Area weights for a reduction and linear ones for an enlargement, and the source span they use."""
    from scipy.sparse import csr_array

    ratio = source_size / size
    half = max(ratio, 1) / 2
    centres = (np.arange(start, stop)[:, None] + 0.5) * ratio
    columns = np.floor(centres - half).astype(int) + np.arange(int(2 * half) + 2)
    weights = (np.minimum(columns + 1, centres + half) - np.maximum(columns, centres - half)).clip(0)
    columns = columns.clip(0, source_size - 1)
    first, last = int(columns.min()), int(columns.max()) + 1
    rows = np.broadcast_to(np.arange(stop - start)[:, None], columns.shape)
    entries = (weights / (2 * half)).astype(np.float32).ravel(), (rows.ravel(), columns.ravel() - first)
    return csr_array(entries, shape=(stop - start, last - first)), first, last


class Resampled(Raster):
    """``source`` at ``shape``. Masked pixels stay out of the averages."""

    def __init__(self, source: Raster, shape: tuple[int, int]) -> None:
        self.source, self.name = source, source.name
        self.info = replace(source.info, shape=shape, dtype="float32")

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        pixels = np.empty((*window.shape, self.info.bands), np.float32)
        valid = np.empty(window.shape, bool)
        ratio = max(1.0, *np.divide(self.source.info.shape, self.info.shape))

        def fill(piece: Window) -> None:
            where = piece.relative_to(window).slices
            pixels[where], valid[where] = self._read_piece(piece)

        thread_map(fill, window.tiles(max(1, int(SOURCE_SIDE / ratio))))
        return pixels, None if valid.all() else valid

    def _read_piece(self, piece: Window) -> tuple[np.ndarray, np.ndarray | bool]:
        (height, width), (source_height, source_width) = self.info.shape, self.source.info.shape
        down, top, bottom = _weights(piece.top, piece.bottom, height, source_height)
        across, left, right = _weights(piece.left, piece.right, width, source_width)

        def average(values: np.ndarray) -> np.ndarray:
            rows = (down @ values.reshape(bottom - top, -1)).reshape(piece.shape[0], right - left, -1)
            both = across @ rows.swapaxes(0, 1).reshape(right - left, -1)
            return both.reshape(*piece.shape[::-1], -1).swapaxes(0, 1)

        pixels, valid = self.source.read(Window(top, left, bottom, right))
        if valid is None:
            return average(to_unit(pixels).astype(np.float32)), True
        cover = average(valid.astype(np.float32))
        total = average(np.where(valid[..., None], to_unit(pixels), 0).astype(np.float32))
        return total / np.maximum(cover, 1e-12), cover[..., 0] > 0


def resample(raster: Raster, shape: tuple[int, int]) -> Raster:
    return raster if shape == raster.info.shape else Resampled(raster, shape)


def reduced_shape(shape: tuple[int, int], longest_side: int) -> tuple[int, int]:
    factor = min(1.0, longest_side / max(shape))
    return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))


def resample_marks(marks: Marks, shape: tuple[int, int], new_shape: tuple[int, int]) -> Marks:
    """Where two marks fall on one pixel, the first in row-major order stays."""
    if shape == new_shape:
        return marks
    y, x = nearest(marks.y, shape[0], new_shape[0]), nearest(marks.x, shape[1], new_shape[1])
    keep = np.unique(y * new_shape[1] + x, return_index=True)[1]
    links = marks.links.copy()
    for column in range(4):
        links[:, column] = nearest(links[:, column], shape[column % 2], new_shape[column % 2])
    return Marks(y[keep].astype(np.int32), x[keep].astype(np.int32), marks.label[keep], links)


@dataclass(frozen=True)
class Enlarged:
    """A small result as a `Plane` of the raster's size, 0 where the raster is masked."""

    small: np.ndarray
    raster: Raster

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.small.shape[:-2], *self.raster.info.shape

    @property
    def dtype(self) -> np.dtype:
        return self.small.dtype

    def __getitem__(self, key: Any, /) -> np.ndarray:
        window = window_of(self, key)
        rows = nearest(np.arange(window.top, window.bottom), self.shape[-2], self.small.shape[-2])
        columns = nearest(np.arange(window.left, window.right), self.shape[-1], self.small.shape[-1])
        values = self.small.take(rows, axis=-2).take(columns, axis=-1)
        valid = self.raster.read(window)[1]
        return values if valid is None else values * valid


def window_of(plane: Plane, key: tuple[Any, ...]) -> Window:
    """The window that ``plane[..., rows, columns]`` asks for."""
    (top, bottom, _), (left, right, _) = key[-2].indices(plane.shape[-2]), key[-1].indices(plane.shape[-1])
    return Window(top, left, bottom, right)
