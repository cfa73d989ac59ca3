"""Images that are already in memory."""

import numpy as np

from texseg.errors import InputError
from texseg.raster import ImageInfo, Raster
from texseg.scene import Window
from texseg.settings import Reading


class ArrayRaster(Raster):
    def __init__(self, pixels: np.ndarray, valid: np.ndarray | None, info: ImageInfo, name: str) -> None:
        self.pixels, self.valid, self.info, self.name = pixels, valid, info, name

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        return self.pixels[window.slices], None if self.valid is None else self.valid[window.slices]


def from_array(image: np.ndarray, reading: Reading, mask: np.ndarray | None = None) -> Raster:
    """An array (y, x) or (y, x, band) as a raster. ``mask`` is nonzero where pixels count."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"An image has shape (y, x) or (y, x, band), and this one has {pixels.shape}.")
    pixels = np.atleast_3d(pixels)
    info = ImageInfo((pixels.shape[0], pixels.shape[1]), pixels.shape[2], pixels.dtype.name)
    return ArrayRaster(pixels, None if mask is None else np.asarray(mask) != 0, info, "the image")
