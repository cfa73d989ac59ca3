"""The compressed tiles of a plane and of its halvings, made in one pass over the plane."""

from collections.abc import Iterator
from math import prod
from threading import Lock
from typing import IO

import cv2
import imagecodecs
import numpy as np

from texseg.parallel import thread_map
from texseg.raster import Plane
from texseg.scene import Window

TILE = 512
DEFLATE_EFFORT = 1  # the fastest level; deflate is the one compression that every TIFF reader has
BLOCK_VALUES = 24_000_000  # read at once. A block of each level is held, so memory follows from this


class Pyramid:
    """Levels from the full size down to a single tile, each half the one before, rounded up.

    A TIFF takes its tiles level by level and band by band. They are made block by block, so they wait
    in ``spool``, an empty binary file.
    """

    def __init__(self, plane: Plane, dtype: np.dtype, spool: IO[bytes], *, holds_ids: bool) -> None:
        self._plane, self._dtype, self._spool, self._holds_ids = plane, dtype, spool, holds_ids
        self._bands = prod(plane.shape[:-2])
        self._block = next((side for side in (2048, 1024) if self._bands * side**2 <= BLOCK_VALUES), TILE)
        self._lock = Lock()
        self.shapes = [plane.shape[-2:]]
        while max(self.shapes[-1]) > TILE:
            self.shapes.append(tuple(-(-side // 2) for side in self.shapes[-1]))
        self._spans = [  # the start and length in the spool, by level, band, row and column
            np.zeros((self._bands, -(-height // TILE), -(-width // TILE), 2), np.int64)
            for height, width in self.shapes
        ]
        self._build(len(self.shapes) - 1, Window.whole(self.shapes[-1]))

    def tiles(self, level: int) -> Iterator[bytes]:
        for start, length in self._spans[level].reshape(-1, 2):
            self._spool.seek(start)
            yield self._spool.read(length)

    def _build(self, level: int, window: Window) -> np.ndarray:
        """One block (band, y, x) of a level. Its tiles, and all those beneath it, go to the spool."""
        if level == 0:
            block = self._plane[..., *window.slices].astype(self._dtype, copy=False)
            block = block.reshape(self._bands, *window.shape)
        else:
            block = np.empty((self._bands, *window.shape), self._dtype)

            def fill(part: Window) -> None:
                half = Window(*(-(-edge // 2) for edge in part)).relative_to(window)
                for band, pixels in zip(block, self._build(level - 1, part), strict=True):
                    band[half.slices] = self._halve(pixels)

            beneath = Window(*(2 * edge for edge in window)).clip(Window.whole(self.shapes[level - 1]))
            if level == 1:
                thread_map(fill, beneath.tiles(self._block))
            else:
                for part in beneath.tiles(self._block):
                    fill(part)
        thread_map(lambda tile: self._store(level, tile, block, window), window.tiles(TILE))
        return block

    def _halve(self, pixels: np.ndarray) -> np.ndarray:
        if self._holds_ids:  # the mean of two ids would be a third class
            return pixels[::2, ::2]
        even = cv2.copyMakeBorder(pixels, 0, len(pixels) % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
        return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    def _store(self, level: int, tile: Window, block: np.ndarray, window: Window) -> None:
        padded = np.zeros((TILE, TILE), self._dtype)
        for band, pixels in enumerate(block):
            padded[Window.whole(tile.shape).slices] = pixels[tile.relative_to(window).slices]
            packed = imagecodecs.deflate_encode(padded.tobytes(), level=DEFLATE_EFFORT)
            with self._lock:
                span = self._spool.tell(), self._spool.write(packed)
            self._spans[level][band, tile.top // TILE, tile.left // TILE] = span
