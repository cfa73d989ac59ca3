"""The picture on the page, as square tiles at sizes that halve from level to level."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import count
from math import ceil, log2

import cv2
import numpy as np

from texseg.algorithms.overlay import display
from texseg.engine.calibration import Calibration
from texseg.engine.resampling import resample
from texseg.errors import InputError
from texseg.raster import Raster
from texseg.scene import Window

TILE = 512
KEPT_TILES = 128  # a megabyte each
DIRECT_REDUCTION = 4.1  # a stronger one is built from the four tiles below, which are then kept
JPEG_QUALITY = 92


class Tiles:
    def __init__(self, raster: Raster, open_coarser: Callable[[int], Raster]) -> None:
        """``open_coarser(k)`` gives the file's own pyramid, k levels up, or raises `InputError`."""
        self.raster, self._open_coarser = raster, open_coarser
        self.top_level = max(0, ceil(log2(max(raster.info.shape) / TILE)))
        self._kept = lru_cache(KEPT_TILES)(self._draw)

    @cached_property
    def _pyramid(self) -> list[Raster]:
        pyramid = [self.raster]
        for level in count(1):
            try:
                pyramid.append(self._open_coarser(level))
            except InputError:
                break
        return pyramid

    @cached_property
    def _calibration(self) -> Calibration:
        """Ordinary pictures keep their brightness. Others are stretched, as the methods see them."""
        info = self._pyramid[-1].info
        if info.dtype == "uint8" and info.bands in (1, 3):
            return Calibration(np.zeros(info.bands), np.ones(info.bands))
        windows = list(Window.whole(info.shape).tiles(TILE))
        chosen = windows[:: len(windows) // 32 | 1]
        return Calibration.fit([self._pyramid[-1].read(w) for w in chosen], [self.raster.name] * len(chosen))

    def _shape(self, level: int) -> tuple[int, int]:
        height, width = self.raster.info.shape
        return ceil(height / 2**level), ceil(width / 2**level)

    def _window(self, level: int, row: int, column: int) -> Window:
        corners = (row, column, row + 1, column + 1)
        return Window(*(TILE * edge for edge in corners)).clip(Window.whole(self._shape(level)))

    def exists(self, level: int, row: int, column: int) -> bool:
        return level <= self.top_level and min(self._window(level, row, column).shape) > 0

    def _draw(self, level: int, row: int, column: int) -> np.ndarray:
        """uint8 (y, x, BGRA), transparent where the image is masked."""
        shape, window = self._shape(level), self._window(level, row, column)
        source = [raster for raster in self._pyramid if max(raster.info.shape) >= max(shape) - 1][-1]
        if max(source.info.shape) > DIRECT_REDUCTION * max(shape):
            quarters = [[(level - 1, 2 * row + i, 2 * column + j) for j in (0, 1)] for i in (0, 1)]
            rows = [[self._kept(*tile) for tile in pair if self.exists(*tile)] for pair in quarters]
            joined = np.vstack([np.hstack(tiles) for tiles in rows if tiles])
            return cv2.resize(joined, window.shape[::-1], interpolation=cv2.INTER_AREA)
        pixels, valid = resample(source, shape).read(window)
        if valid is not None:
            pixels = np.where(valid[..., None], pixels, 0).astype(pixels.dtype)
        picture = cv2.cvtColor(display(self._calibration.apply(pixels, None)[0]), cv2.COLOR_RGB2BGRA)
        if valid is not None:
            picture[~valid] = 0
        return picture

    def encoded(self, level: int, row: int, column: int) -> tuple[bytes, str]:
        """A tile and its media type. At full size it is exact."""
        picture = self._kept(level, row, column)
        if level == 0 or not picture[..., 3].all():
            return cv2.imencode(".png", picture)[1].tobytes(), "image/png"
        quality = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
        return cv2.imencode(".jpg", picture[..., :3], quality)[1].tobytes(), "image/jpeg"
