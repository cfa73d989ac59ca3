"""Colour spaces in which distances mean about the same for any number of bands."""

import cv2
import numpy as np

from texseg.parallel import row_bands, thread_map

BAND_PIXELS = 32_768  # converted at a time, which stays in the cache
LIGHTNESS_RANGE = 100  # of CIELAB; grey and multiband images are put on the same scale


def to_lab(pixels: np.ndarray) -> np.ndarray:
    """Float32 pixels (y, x, band) in 0..1 as (y, x, channel), where channel 0 is lightness in 0..100.

    RGB becomes CIELAB, and grey one channel. Other bands become their mean, followed by orthogonal
    contrasts between them (a cosine transform), so a distance is the root mean square over the bands.
    """
    bands = pixels.shape[2]
    if bands == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    if bands == 1:
        return pixels * np.float32(LIGHTNESS_RANGE)
    basis = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(bands)) / bands)
    basis[:, 0] = 1
    return pixels @ (basis * LIGHTNESS_RANGE / bands).astype(np.float32)


def lab_planes(pixels: np.ndarray) -> np.ndarray:
    """`to_lab` as contiguous planes (channel, y, x)."""
    planes = np.empty((pixels.shape[2], *pixels.shape[:2]), np.float32)

    def convert(band: tuple[int, int]) -> None:
        planes[:, slice(*band)] = to_lab(pixels[slice(*band)]).transpose(2, 0, 1)

    thread_map(convert, row_bands(len(pixels), BAND_PIXELS // pixels.shape[1] + 1))
    return planes
