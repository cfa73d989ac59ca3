"""Colour and texture statistics of the cells of an image."""

from collections.abc import Callable
from functools import partial
from operator import call

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.grids import blur, cell_means, filter_rows, pad_for_taps, pad_to, pool, tap_offsets
from texseg.algorithms.kmeans import assign_kmeans, iterate_kmeans
from texseg.parallel import thread_map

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


_RINGS = np.arange(256)
_UNIFORM = np.bitwise_count(_RINGS ^ (_RINGS >> 1 | (_RINGS & 1) << 7)) <= 2
_PATTERN_OF_RING = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, PATTERNS - 1).astype(np.uint8)
_BRIGHTER_NEIGHBOURS = np.append(np.bitwise_count(_RINGS[_UNIFORM]), 9)  # by pattern; 9 stands for the others


def local_patterns(lightness: np.ndarray, radius: int) -> np.ndarray:
    """The uniform local binary pattern (y, x) of each pixel, from the eight on a square around it."""
    height, width = lightness.shape
    padded = cv2.copyMakeBorder(lightness, radius, radius, radius, radius, cv2.BORDER_REFLECT_101)
    codes = np.zeros(lightness.shape, np.uint8)
    for y, x in ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)):
        codes += codes
        codes += (padded[y * radius :, x * radius :][:height, :width] >= lightness).view(np.uint8)
    return cv2.LUT(codes, _PATTERN_OF_RING)


@njit(cache=True, nogil=True)
def _count(codes: np.ndarray, shares: np.ndarray) -> None:
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            shares[y // CELL, x // CELL, codes[y, x]] += np.float32(1 / CELL**2)


def _histograms(codes: np.ndarray, bins: int) -> np.ndarray:
    shares = np.zeros((codes.shape[0] // CELL, codes.shape[1] // CELL, bins), np.float32)
    _count(codes, shares)
    return np.sqrt(_pooled(shares) + np.float32(SHARE_FLOOR))


def _pooled(cells: np.ndarray) -> np.ndarray:
    return pool(cells, POOLING_SIGMA / CELL, STRIDE // CELL)


def _energies(planes: list[np.ndarray]) -> np.ndarray:
    return np.log(_pooled(np.stack(planes, axis=-1)) + np.float32(ENERGY_FLOOR))


def hue_weights(channels: int) -> np.ndarray:
    """The factor on each channel of `to_lab` in a distance between colours."""
    return np.where(np.arange(channels), CHROMA_WEIGHT, 1).astype(np.float32)


def _nearest_colours(planes: np.ndarray, palette: np.ndarray) -> np.ndarray:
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


def _magnitude(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    """OpenCV's own rounds differently with the alignment of its arrays, so runs would not repeat."""
    return np.sqrt(real * real + imaginary * imaginary)


def gabor_magnitudes(lightness: np.ndarray, wavelength: float) -> list[np.ndarray]:
    """Each orientation's mean magnitude in the cells of (y, x), for a round envelope of half a wavelength.

    The filters are separable, and the orientations t and pi - t share their four real convolutions. A
    magnitude is as smooth as the envelope, so it is computed at every second or fourth pixel only.
    """
    step = 2 if wavelength < 1.5 * CELL else CELL
    offsets = tap_offsets(1.25 * wavelength, step)
    envelope = np.exp(-2 * (offsets / wavelength) ** 2)
    envelope /= envelope.sum()
    angles = np.pi * np.arange(ORIENTATIONS // 2 + 1) / ORIENTATIONS

    def taps(frequency: float) -> np.ndarray:
        phase = 2 * np.pi * frequency / wavelength * offsets
        return np.stack([envelope * np.cos(phase), envelope * np.sin(phase)])

    padded = pad_for_taps(lightness, len(offsets), step, (0, 1))

    def both_ways(down: np.ndarray, across: np.ndarray) -> list[np.ndarray]:
        """Planes (filter across, x, y) for each filter down."""
        rows = filter_rows(padded, down, step).swapaxes(0, 1)
        return [filter_rows(cv2.transpose(own), across, step).swapaxes(0, 1) for own in rows]

    mean = both_ways(envelope[None], envelope[None])[0][0]
    magnitudes = {}
    for index, angle in enumerate(angles):
        down, across = taps(np.sin(angle)), taps(np.cos(angle))
        (cos_cos, cos_sin), (sin_cos, sin_sin) = both_ways(down, across)
        cos_cos = cv2.scaleAdd(mean, -down[0].sum() * across[0].sum(), cos_cos)  # no response to a constant
        magnitudes[index] = _magnitude(cv2.subtract(cos_cos, sin_sin), cv2.add(sin_cos, cos_sin))
        if 0 < index < ORIENTATIONS // 2:
            mirrored = _magnitude(cv2.add(cos_cos, sin_sin), cv2.subtract(sin_cos, cos_sin))
            magnitudes[ORIENTATIONS - index] = mirrored
    return [cell_means(magnitudes[index], CELL // step).T for index in range(ORIENTATIONS)]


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
    padded = np.stack([pad_to(plane, STRIDE) for plane in planes])

    def gabor(wavelength: float) -> np.ndarray:
        return _energies(gabor_magnitudes(padded[0], wavelength))

    def patterns(radius: int) -> np.ndarray:
        return _histograms(local_patterns(padded[0], radius), PATTERNS)

    return [
        lambda: _pooled(np.stack([cell_means(plane, CELL) for plane in padded], axis=-1)),
        lambda: _histograms(_nearest_colours(padded, palette), len(palette)),
        lambda: _energies([contrast for plane in padded for contrast in _contrasts(plane)]),
        *(partial(gabor, wavelength) for wavelength in WAVELENGTHS),
        *(partial(patterns, radius) for radius in PATTERN_RADII),
    ]


def describe(planes: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Features (cell_y, cell_x, feature) at `STRIDE` of the ``planes`` (channel, y, x) of `lab_planes`."""
    return np.concatenate(thread_map(call, families(planes, palette)), axis=-1)


def without_direction(features: np.ndarray) -> np.ndarray:
    """`describe`'s features made blind to rotation, for classes whose texture turns, like glands and roads.

    The orientations of a wavelength give way to their mean and spread, and turned patterns share a bin.
    """
    patterns_from = features.shape[2] - len(PATTERN_RADII) * PATTERNS
    gabor_from = patterns_from - len(WAVELENGTHS) * ORIENTATIONS
    gabor = features[..., gabor_from:patterns_from]
    averaging = np.eye(len(WAVELENGTHS), dtype=np.float32).repeat(ORIENTATIONS, axis=0)
    mean = gabor @ averaging / ORIENTATIONS
    spread = np.sqrt(np.square(gabor - mean @ averaging.T) @ averaging / ORIENTATIONS)
    merging = np.kron(np.eye(len(PATTERN_RADII)), np.eye(10)[_BRIGHTER_NEIGHBOURS]).astype(np.float32)
    patterns = np.sqrt(np.square(features[..., patterns_from:]) @ merging)
    return np.concatenate([features[..., :gabor_from], mean, spread, patterns], axis=2)
