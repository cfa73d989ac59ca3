"""Smoothed magnitudes of a Gabor bank (Eq. 18 of Salmi et al. 2021), filtered in the Fourier domain.

A filter passes a narrow band, so only that part of the spectrum is transformed back, which gives the
response at a few samples a wavelength. Long wavelengths start from a reduced image.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, hypot, log, pi, sqrt

import cv2
import numpy as np
from scipy import fft

from texseg.algorithms.grids import cell_means, enlarge
from texseg.parallel import thread_map
from texseg.scene import Reach

WAVELENGTHS = tuple(2 * sqrt(2) * 2**scale for scale in range(7))  # pixels
ANGLES = (0, 45, 90, 135)  # degrees from the x axis to the direction in which the wave travels, y down
ALONG = 3 * sqrt(log(2) / 2) / pi  # the envelope's deviation in wavelengths, for a bandwidth of one octave
ACROSS = 2 * ALONG  # an aspect ratio of 0.5
SMOOTHING = 2.0  # the deviation of the blur of the magnitudes, in wavelengths
TAILS = 2.5  # deviations, past which a Gaussian is taken to be 0


def _halvings(scale: int) -> int:
    """How often the image is halved before filtering, which leaves 5.7 pixels a wavelength."""
    return max(scale - 1, 0)


def _spacing(scale: int) -> int:
    """Pixels between the samples of a response."""
    return 2 ** (scale + 1) if scale < 2 else 2**scale


def gabor_reach(scale: int) -> Reach:
    return Reach(ceil(TAILS * hypot(ACROSS, SMOOTHING) * WAVELENGTHS[scale]), _spacing(scale))


@lru_cache(maxsize=len(WAVELENGTHS) * len(ANGLES))
def _passband(shape: tuple[int, int], scale: int, angle: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns of a spectrum that lie around the filter's frequency, and its gain there."""
    pixel = 2 ** _halvings(scale)
    wavelength, step = WAVELENGTHS[scale] / pixel, _spacing(scale) // pixel
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    rows, columns = (
        round(side * direction / wavelength) - side // step // 2 + np.arange(side // step)
        for side, direction in zip(shape, (sine, cosine), strict=True)
    )
    down, right = (rows / shape[0]).astype(np.float32)[:, None], (columns / shape[1]).astype(np.float32)
    along = (right * float(cosine) + down * float(sine)) * wavelength - 1
    across = (down * float(cosine) - right * float(sine)) * wavelength
    gain = np.exp(np.maximum(-2 * pi**2 * ((ALONG * along) ** 2 + (ACROSS * across) ** 2), -30)) / step**2
    for halving in range(_halvings(scale)):  # undo the damping by each one's binomial filter
        gain /= (np.cos(pi * down / (2 << halving)) * np.cos(pi * right / (2 << halving))) ** 4
    # A shift of phase moves each sample from the first pixel of its square to the centre.
    shift = 2j * pi * (_spacing(scale) - 1) / 2 / pixel
    return rows % shape[0], columns % shape[1], gain * np.exp(shift * down) * np.exp(shift * right)


def _magnitudes(plane: np.ndarray, scale: int, angles: Sequence[int]) -> list[np.ndarray]:
    """Smoothed maps at `_spacing`, of a plane that has had its `_halvings`."""
    pixel = 2 ** _halvings(scale)
    step = _spacing(scale) // pixel
    border = ceil(TAILS * ACROSS * WAVELENGTHS[scale] / _spacing(scale))
    height, width = (ceil(side / step) for side in plane.shape)
    rows, columns = (step * fft.next_fast_len(side + 2 * border, real=True) for side in (height, width))
    before = border * step
    below, right = rows - before - plane.shape[0], columns - before - plane.shape[1]
    padded = cv2.copyMakeBorder(plane, before, below, before, right, cv2.BORDER_REPLICATE)
    spectrum = fft.fft2(padded)
    spectrum[0, 0] = 0  # brightness is no texture
    sigma = SMOOTHING * WAVELENGTHS[scale] / _spacing(scale)
    taps, maps = 2 * ceil(TAILS * sigma) + 1, []
    for angle in angles:
        kept_rows, kept_columns, gain = _passband((rows, columns), scale, angle)
        response = fft.ifft2(spectrum[kept_rows].take(kept_columns, axis=1) * gain, overwrite_x=True)
        magnitude = np.abs(response[border : border + height, border : border + width])
        maps.append(cv2.GaussianBlur(magnitude, (taps, taps), sigma, borderType=cv2.BORDER_REPLICATE))
    return maps


def gabor_maps(planes: np.ndarray, wanted: Sequence[tuple[int, int, int]], stride: int) -> np.ndarray:
    """Float32 maps (wanted, cell_y, cell_x) of ``planes`` (band, y, x), on cells of a power of two.

    ``wanted`` holds a band, an index into `WAVELENGTHS` and an angle. A wave of amplitude 1 gives about 0.5.
    """
    shape = tuple(ceil(side / stride) for side in planes.shape[1:])
    maps = np.empty((len(wanted), *shape), np.float32)
    groups: dict[tuple[int, int], list[int]] = {}
    for index, (band, scale, _) in enumerate(wanted):
        groups.setdefault((scale, band), []).append(index)

    def fill(group: tuple[int, int]) -> None:
        (scale, band), spacing = group, _spacing(group[0])
        plane = planes[band]
        for _ in range(_halvings(scale)):
            plane = cv2.pyrDown(plane)
        angles = [wanted[index][2] for index in groups[group]]
        for index, magnitude in zip(groups[group], _magnitudes(plane, scale, angles), strict=True):
            finer = spacing < stride
            maps[index] = (
                cell_means(magnitude, stride // spacing)
                if finer
                else enlarge(magnitude, spacing // stride, shape)
            )

    thread_map(fill, sorted(groups))
    return maps
