"""What the refining network sees of a pixel: its close surroundings, in full detail."""

from functools import partial

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.grids import cell_means, take_logarithm
from texseg.algorithms.lane_routines import log
from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, sqrt, store
from texseg.algorithms.potts import NEIGHBOURS
from texseg.parallel import together

RADIUS = 2  # of the lightness patch; the other channels have half of it
DETAILED_CHANNELS = 3  # these get patches, and further ones only their values
SIGMAS = (0.7, 1.3)  # cells, of the two blurs of each channel
ROUGHNESS_FLOOR = 0.1  # added before the logarithm
ROUGHNESS_SIGMA = 0.55  # cells; wider, and boundaries shift into the smoother texture
CONTRAST_FLOOR = 0.3  # added to the local standard deviation; about one grey level


@njit(cache=True, nogil=True)
def _deal(padded: np.ndarray, columns: np.ndarray) -> None:
    """The even and odd columns apart, so that a pixel's fellows in the next cells lie next to it."""
    for y in range(len(padded)):
        for x in range(columns.shape[2]):
            columns[0, y, x], columns[1, y, x] = padded[y, 2 * x], padded[y, 2 * x + 1]


@compiled
def _normalise(means: np.ndarray, squares: np.ndarray, contrasts: np.ndarray) -> None:
    """Turn mean ``squares`` into gains that even out contrast, with their logarithms in ``contrasts``."""
    for at in range(0, means.size, WIDTH):
        left = means.size - at
        mean = load(means, at, left)
        gain = 1 / (sqrt(abs(load(squares, at, left) - mean * mean)) + CONTRAST_FLOOR)
        store(squares, at, left, gain)
        store(contrasts, at, left, log(gain))


@compiled
def _differences(columns: np.ndarray, out: np.ndarray) -> None:
    """Each cell's mean absolute first and second differences in four directions, as (8, y, x)."""
    (_, rows, span), (_, height, width) = columns.shape, out.shape
    for y in range(height):
        for direction, (dy, dx) in enumerate(NEIGHBOURS):
            for x in range(0, width, WIDTH):
                first = second = repeat(0)
                for row in range(2 * y + RADIUS, 2 * y + RADIUS + 2):
                    for column in range(RADIUS, RADIUS + 2):
                        sides = ((column + dx) % 2 * rows + row) * span + x
                        before = load(columns, sides - dy * span + (column - dx) // 2, width - x)
                        after = load(columns, sides + dy * span + (column + dx) // 2, width - x)
                        centre = load(columns, (column % 2 * rows + row) * span + column // 2 + x, width - x)
                        first += abs(after - before)
                        second += abs(after + before - 2 * centre)
                store(out, (2 * direction * height + y) * width + x, width - x, first / 4)
                store(out, ((2 * direction + 1) * height + y) * width + x, width - x, second / 8)


@compiled
def _read(
    columns: np.ndarray,
    means: np.ndarray,
    gains: np.ndarray,
    context: np.ndarray,
    cells: np.ndarray,
    length: int,
    out: np.ndarray,
) -> None:
    """Write (run, input, cell) to the flat ``out``, for runs of a ``length`` that go right from ``cells``.

    Whole lanes are faster than a few, so each input is written past its end, and then the next over that.
    """
    (channels, _, rows, span), (_, height, width), at = columns.shape, means.shape, 0
    for cell in cells:
        y, x = cell // width, cell % width
        count = width - x
        for channel in range(channels):
            own, radius = channel * height * width + cell, RADIUS // 2 if channel else RADIUS
            mean, gain = load(means, own, count), load(gains, own, count)
            for row in range(2 * y + RADIUS - radius, 2 * y + RADIUS + radius + 1):
                for column in range(RADIUS - radius, RADIUS + radius + 1):
                    place = ((2 * channel + (column & 1)) * rows + row) * span + x + (column >> 1)
                    store(out, at, WIDTH, (load(columns, place, count) - mean) * gain)
                    at += length
        for plane in range(len(context)):
            store(out, at, WIDTH, load(context, plane * height * width + cell, count))
            at += length
        store(out, at, WIDTH, repeat(1))
        at += length


class Patches:
    """Prepared once from planes (channel, y, x), and then read at any cells of 2 x 2 pixels."""

    def __init__(self, planes: np.ndarray) -> None:
        channels, height, width = planes.shape
        detailed, cells = min(channels, DETAILED_CHANNELS), (-(-height // 2), -(-width // 2))
        self._columns = np.empty((detailed, 2, 2 * (cells[0] + RADIUS), cells[1] + RADIUS), np.float32)
        self._gains = np.empty((detailed, *cells), np.float32)
        self._context = np.empty((3 * channels + detailed + 8, *cells), np.float32)
        self.halved, self._means, wide, contrasts, roughness = np.split(
            self._context, np.cumsum([channels, channels, channels, detailed])
        )
        self._inputs = (2 * RADIUS + 1) ** 2 + (detailed - 1) * (RADIUS + 1) ** 2 + len(self._context) + 1

        def arrange(channel: int) -> None:
            borders = RADIUS, RADIUS + height % 2, RADIUS, RADIUS + width % 2
            _deal(
                cv2.copyMakeBorder(planes[channel], *borders, cv2.BORDER_REFLECT_101), self._columns[channel]
            )
            if channel == 0:
                differences = np.empty_like(roughness)
                _differences(self._columns[0], differences)
                take_logarithm(blur(differences, ROUGHNESS_SIGMA, roughness), ROUGHNESS_FLOOR)

        def average(channel: int) -> None:
            self.halved[channel] = cell_means(planes[channel], 2)
            for sigma, target in zip(SIGMAS, (self._means, wide), strict=True):
                blur(self.halved[channel], sigma, target[channel])
            if channel < detailed:
                blur(cell_means(np.square(planes[channel]), 2), SIGMAS[0], self._gains[channel])
                _normalise(self._means[channel], self._gains[channel], contrasts[channel])

        together(
            *(partial(arrange, own) for own in range(detailed)),
            *(partial(average, own) for own in range(channels)),
        )

    def _runs(self, cells: np.ndarray, length: int) -> np.ndarray:
        inputs = np.empty(len(cells) * self._inputs * length + WIDTH, np.float32)
        _read(self._columns, self._means, self._gains, self._context, cells, length, inputs)
        return inputs[:-WIDTH].reshape(len(cells), self._inputs, length)

    def at(self, cells: np.ndarray) -> np.ndarray:
        """Inputs (cell, input) for `train_network`, of the cells with these row-major indices."""
        return self._runs(cells, 1)[..., 0]

    def rows(self, top: int, bottom: int) -> np.ndarray:
        """Tiles for `network_probabilities`, of whole rows of cells. A row's last tile may reach past it."""
        width = self.halved.shape[2]
        return self._runs(
            np.add.outer(np.arange(top, bottom) * width, np.arange(0, width, WIDTH)).ravel(), WIDTH
        )
