"""What an image's own statistics say about where its textures change.

Everything here is on the grid of `texseg.algorithms.texture_bank`, and is unchanged by mirroring the image.
"""

import cv2
import numpy as np
from numba import njit

from texseg.algorithms import texture_bank
from texseg.algorithms.cell_filters import pool
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.slow_features import MOST_SAMPLES, fit_slow_features, thin
from texseg.parallel import thread_map
from texseg.scene import Arrays

AREAS = (256**2, 512**2)  # pixels: images are analysed at the nearest size in this range
MOST_ENLARGEMENT = 4  # of the longer side; past it, every edge would be a blur
LONGEST_ASPECT = 8  # a longer strip is widened, since a border of a few pixels cannot be judged
PALETTE_SAMPLES = 3000
SLOW_FEATURES = 12  # of each scale; one fewer than the textures that can be told apart at once
SLOWEST = 4  # of those, the ones that are also compared by themselves
SLOW_SCALES = ((0.0, 2), (1.5, 5))  # cells: further blur, and the gap across which a texture stays alike


def working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width at which an image of ``shape`` is analysed."""
    aspect = min(max(shape[:2]) / min(shape[:2]), LONGEST_ASPECT)
    long = min((np.clip(shape[0] * shape[1], *AREAS) * aspect) ** 0.5, MOST_ENLARGEMENT * max(shape[:2]))
    return (round(long), round(long / aspect)) if shape[0] > shape[1] else (round(long / aspect), round(long))


def resized(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(y, x) reduced by area or enlarged by cubic interpolation."""
    method = cv2.INTER_AREA if shape[0] * shape[1] < plane.size else cv2.INTER_CUBIC
    return cv2.resize(plane, (shape[1], shape[0]), interpolation=method)


def three_channels(planes: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The ``planes`` of `lab_planes` as (y, x, 3): lightness, and the two strongest mixtures of the rest."""
    if len(planes) > 3:
        samples = thin(planes[1:, valid].T, PALETTE_SAMPLES)
        strongest = np.linalg.eigh(np.cov(samples.T, bias=True))[1][:, :-3:-1]
        planes = np.concatenate([planes[:1], np.tensordot(strongest.T, planes[1:], 1)], dtype=np.float32)
    return cv2.merge([*planes, *np.zeros((3 - len(planes), *valid.shape), np.float32)])


def describe_textures(planes: np.ndarray, valid: np.ndarray) -> Arrays:
    """The `texture_cues` of the ``planes`` (channel, y, x) of `lab_planes`."""
    colours = planes.reshape(len(planes), -1)[:, thin(np.flatnonzero(valid), PALETTE_SAMPLES)]
    palette = texture_bank.fit_palette(colours.T)
    return texture_cues(texture_bank.describe(planes, palette), valid, len(planes), len(palette))


def texture_cues(
    features: np.ndarray, valid: np.ndarray, channels: int, colours: int, samples: int = MOST_SAMPLES
) -> Arrays:
    """Three maps (cell_y, cell_x, channel), from the texture bank's ``features`` and the ``valid`` pixels.

    ``slow`` holds the slow features of each scale, ``energies`` the log Gabor magnitudes, and ``cues``
    how fast these and the other features change, at several scales.
    """
    family = np.array([name.split()[0] for name in texture_bank.feature_names(channels, colours)])
    spans = (np.flatnonzero(family == name) for name in ("colour", "gabor", "pattern"))
    colour, energies, patterns = (features[..., own[0] : own[-1] + 1] for own in spans)
    usable = valid_cells(valid, texture_bank.STRIDE)

    def slowest(scale: tuple[float, int]) -> np.ndarray:
        centre, projection = fit_slow_features(
            [_blur(features, scale[0])], [usable], SLOW_FEATURES, scale[1], most=samples
        )
        return ((features.reshape(-1, len(centre)) - centre) @ projection).reshape(*usable.shape, -1)

    fine, coarse = thread_map(slowest, SLOW_SCALES)
    measured = [  # features, a blur in cells, and a gain that brings the result near 1
        *((fine, sigma, 1) for sigma in (0, 1, 2.5)),
        (fine[..., :SLOWEST], 0, 1),
        *((coarse, sigma, 1) for sigma in (1, 2.5)),
        *((colour, sigma, 10) for sigma in (0, 1.5)),
        *((energies, sigma, 2) for sigma in (0, 1.5)),
        (patterns, 0.7, 20),
    ]
    changes = thread_map(lambda cue: _change(*cue), measured[::-1])[::-1]  # the longest first
    mean, deviation = texture_bank.over_orientations(energies)
    spreads = [np.full(usable.shape, slow[usable].var(axis=0).sum() / 50) for slow in (fine, coarse)]
    cues = np.dstack([np.log(np.dstack(changes + spreads) + 0.1), mean, deviation.mean(axis=2) * 4 - 1])
    return {"slow": np.dstack([fine, coarse]), "energies": energies, "cues": cues.astype(np.float32)}


def _blur(maps: np.ndarray, sigma: float) -> np.ndarray:
    return pool(maps, sigma) if sigma else maps


@njit(cache=True, nogil=True, fastmath=True)
def _gradient_lengths(maps: np.ndarray) -> np.ndarray:
    height, width, channels = maps.shape
    lengths = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            above, below, left, right = (
                max(y - 1, 0),
                min(y + 1, height - 1),
                max(x - 1, 0),
                min(x + 1, width - 1),
            )
            total = np.float32(0)
            for channel in range(channels):
                down = maps[below, x, channel] - maps[above, x, channel]
                across = maps[y, right, channel] - maps[y, left, channel]
                total += down * down + across * across
            lengths[y, x] = np.sqrt(total) / 2
    return lengths


def _change(maps: np.ndarray, sigma: float, gain: float) -> np.ndarray:
    """The length of the gradient over all channels, scaled to give a step about the same at any blur."""
    return _gradient_lengths(np.ascontiguousarray(_blur(maps, sigma))) * (gain * (1 + sigma**2) ** 0.5)
