"""Colour and texture statistics of the cells of an image."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.cell_filters import blur, gabor_magnitudes, pool
from texseg.algorithms.grids import cell_means, pad_to, take_logarithm
from texseg.algorithms.kmeans import assign_kmeans, iterate_kmeans
from texseg.algorithms.lanes import WIDTH, compiled, if_less, load, repeat, store
from texseg.parallel import together

CELL = 4  # pixels: responses are averaged over such cells, then pooled
STRIDE = 8  # pixels between the pooled features
POOLING_SIGMA = 5.0  # pixels
WAVELENGTHS = (2.7, 4.5, 7.5, 12.5)  # pixels
ORIENTATIONS = 6
CONTRAST_SIGMAS = (0.0, 1.0, 2.5, 5.7)  # neighbouring blurs are subtracted
PATTERN_RADII = (1, 2)
PATTERNS = 59  # the 58 rings of eight bits with at most two changes, and all others
CHROMA_WEIGHT = 2  # hue tells materials apart better than lightness, which shading changes
ENERGY_FLOOR = 0.05  # added before the logarithm; well below one grey level
SHARE_FLOOR = 0.002  # added before the square root


_RING = np.array([(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)])
_RINGS = np.arange(256)
_UNIFORM = np.bitwise_count(_RINGS ^ (_RINGS >> 1 | (_RINGS & 1) << 7)) <= 2
_PATTERN_OF_RING = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, PATTERNS - 1).astype(np.uint8)
_BRIGHTER_NEIGHBOURS = np.append(np.bitwise_count(_RINGS[_UNIFORM]), 9)  # by pattern; 9 stands for the others


@compiled
def _patterns(padded: np.ndarray, ring: np.ndarray, centre: int, codes: np.ndarray) -> None:
    height, width = codes.shape
    row = np.empty(width, np.float32)
    for y in range(height):
        for x in range(0, width, WIDTH):
            at, count = y * padded.shape[1] + x, width - x
            own, bits = load(padded, at + centre, count), repeat(0)
            for place in range(8):
                bits += bits + if_less(load(padded, at + ring[place], count), own, 0, 1)
            store(row, x, count, bits)
        for x in range(width):
            codes[y, x] = _PATTERN_OF_RING[np.uint8(row[x])]


def local_patterns(lightness: np.ndarray, radius: int) -> np.ndarray:
    """The uniform local binary pattern (y, x) of each pixel, from the eight on a square around it."""
    padded = cv2.copyMakeBorder(lightness, radius, radius, radius, radius, cv2.BORDER_REFLECT_101)
    codes, row = np.empty(lightness.shape, np.uint8), padded.shape[1]
    _patterns(padded, radius * (_RING @ (row, 1)), radius * (row + 1), codes)
    return codes


@njit(cache=True, nogil=True)
def _count(codes: np.ndarray, shares: np.ndarray) -> None:
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            shares[y // CELL, x // CELL, codes[y, x]] += np.float32(1 / CELL**2)


def _histograms(codes: np.ndarray, bins: int) -> np.ndarray:
    shares = np.zeros((codes.shape[0] // CELL, codes.shape[1] // CELL, bins), np.float32)
    _count(codes, shares)
    pooled = _pooled(shares)
    return np.sqrt(np.add(pooled, SHARE_FLOOR, out=pooled), out=pooled)


def _pooled(cells: np.ndarray) -> np.ndarray:
    return pool(cells, POOLING_SIGMA / CELL, STRIDE // CELL)


def _energies(cells: np.ndarray) -> np.ndarray:
    return take_logarithm(_pooled(cells), ENERGY_FLOOR)


def hue_weights(channels: int) -> np.ndarray:
    """The factor on each channel of `to_lab` in a distance between colours."""
    return np.where(np.arange(channels), CHROMA_WEIGHT, 1).astype(np.float32)


def nearest_colours(planes: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Each pixel's index (y, x) in the ``palette``."""
    weights = hue_weights(len(planes))
    codes = assign_kmeans((planes.reshape(len(planes), -1) * weights[:, None]).T, palette * weights)
    return codes.astype(np.uint8).reshape(planes.shape[1:])


def fit_palette(colours: np.ndarray) -> np.ndarray:
    """Typical colours (colour, channel) of a few thousand ``colours`` (pixel, channel) from `to_lab`."""
    weights, count = hue_weights(colours.shape[1]), 10 if colours.shape[1] == 1 else 32
    ordered = colours[np.argsort(colours[:, 0], kind="stable")] * weights
    return (
        iterate_kmeans(ordered, ordered[((np.arange(count) + 0.5) / count * len(ordered)).astype(int)], 10)
        / weights
    )


def _contrasts(plane: np.ndarray) -> list[np.ndarray]:
    half = cell_means(plane, 2)
    fine, middle, coarse = blur(plane, 1.0), blur(half, 1.2), blur(half, 2.8)
    return [
        cell_means(cv2.absdiff(plane, fine), CELL),
        cell_means(cv2.absdiff(cell_means(fine, 2), middle), CELL // 2),
        cell_means(cv2.absdiff(middle, coarse), CELL // 2),
    ]


def channel_names(channels: int) -> list[str]:
    return ["L", "a", "b"] if channels == 3 else ["L", *(f"c{index}" for index in range(1, channels))]


def feature_names(channels: int, colours: int) -> list[str]:
    """The names of `describe`'s features. The first word is the family."""
    names = channel_names(channels)
    angles = range(0, 180, 180 // ORIENTATIONS)
    return [
        *(f"mean {name}" for name in names),
        *(f"colour {index + 1}" for index in range(colours)),
        *(f"contrast {name} {sigma:g}px" for name in names for sigma in CONTRAST_SIGMAS[1:]),
        *(f"gabor {wavelength:g}px {angle}deg" for wavelength in WAVELENGTHS for angle in angles),
        *(f"pattern {radius}px {index + 1}" for radius in PATTERN_RADII for index in range(PATTERNS)),
    ]


def families(planes: np.ndarray, palette: np.ndarray) -> list[Callable[[], np.ndarray]]:
    """The parts of `describe`, as jobs for threads."""
    padded = pad_to(planes, STRIDE)

    def gabor(wavelength: float) -> np.ndarray:
        return _energies(gabor_magnitudes(padded[0], wavelength, ORIENTATIONS, CELL))

    def patterns(radius: int) -> np.ndarray:
        return _histograms(local_patterns(padded[0], radius), PATTERNS)

    return [
        lambda: _pooled(np.moveaxis(cell_means(padded, CELL), 0, 2)),
        lambda: _histograms(nearest_colours(padded, palette), len(palette)),
        lambda: _energies(np.dstack([contrast for plane in padded for contrast in _contrasts(plane)])),
        *(partial(gabor, wavelength) for wavelength in WAVELENGTHS),
        *(partial(patterns, radius) for radius in PATTERN_RADII),
    ]


def describe(planes: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Features (cell_y, cell_x, feature) at `STRIDE` of the ``planes`` (channel, y, x) of `lab_planes`."""
    return np.concatenate(together(*families(planes, palette)), axis=-1)


def over_orientations(gabor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation (y, x, wavelength) of `describe`'s Gabor features."""
    averaging = np.eye(len(WAVELENGTHS), dtype=np.float32).repeat(ORIENTATIONS, axis=0)
    mean = gabor @ averaging / ORIENTATIONS
    return mean, np.sqrt(np.square(gabor - mean @ averaging.T) @ averaging / ORIENTATIONS)


def without_direction(features: np.ndarray) -> np.ndarray:
    """`describe`'s features made blind to rotation, for classes whose texture turns, like glands and roads.

    The orientations of a wavelength give way to their mean and spread, and turned patterns share a bin.
    """
    patterns_from = features.shape[2] - len(PATTERN_RADII) * PATTERNS
    gabor_from = patterns_from - len(WAVELENGTHS) * ORIENTATIONS
    mean, spread = over_orientations(features[..., gabor_from:patterns_from])
    merging = np.kron(np.eye(len(PATTERN_RADII)), np.eye(10)[_BRIGHTER_NEIGHBOURS]).astype(np.float32)
    patterns = np.sqrt(np.square(features[..., patterns_from:]) @ merging)
    return np.concatenate([features[..., :gabor_from], mean, spread, patterns], axis=2)
