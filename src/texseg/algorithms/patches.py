"""What the refining network sees of a pixel: its close surroundings, in full detail."""

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.grids import blur, cell_means
from texseg.parallel import thread_map

RADIUS = 2  # of the lightness patch; the other channels have half of it
DETAILED_CHANNELS = 3  # these get patches, and further ones only their values
SIGMAS = (0.7, 1.3)  # cells, of the two blurs of each channel
ROUGHNESS_FLOOR = 0.1  # added before the logarithm
ROUGHNESS_SIGMA = 0.55  # cells; wider, and boundaries shift into the smoother texture
CONTRAST_FLOOR = 0.3  # added to the local standard deviation; about one grey level


@njit(cache=True, nogil=True, fastmath=True)
def _gather(
    padded: np.ndarray, means: np.ndarray, gains: np.ndarray, context: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    channels, width = len(padded), np.uint64(means.shape[2])  # unsigned indices need no wrap-around test
    inputs = np.empty((len(cells), 25 + 9 * (channels - 1) + len(context) + 1), np.float32)
    for i in range(len(cells)):
        cell_y, cell_x, out = np.uint64(cells[i]) // width, np.uint64(cells[i]) % width, inputs[i]
        row, column = cell_y + cell_y, cell_x + cell_x
        mean, gain = means[0, cell_y, cell_x], gains[0, cell_y, cell_x]
        for dy in range(5):
            for dx in range(5):
                out[5 * dy + dx] = (padded[0, row + np.uint64(dy), column + np.uint64(dx)] - mean) * gain
        used = 25
        for channel in range(1, channels):
            mean, gain = means[channel, cell_y, cell_x], gains[channel, cell_y, cell_x]
            for dy in range(3):
                for dx in range(3):
                    value = padded[channel, row + np.uint64(dy + 1), column + np.uint64(dx + 1)]
                    out[np.uint64(used + 3 * dy + dx)] = (value - mean) * gain
            used += 9
        for plane in range(len(context)):
            out[np.uint64(used + plane)] = context[plane, cell_y, cell_x]
        out[used + len(context)] = 1
    return inputs


@njit(cache=True, nogil=True, fastmath=True)
def _differences(even: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Each cell's mean absolute first and second differences in four directions, as (8, y, x).

    ``even`` and ``odd`` are the columns of the padded lightness, apart so that the inner loop is contiguous.
    """
    height, width = len(even) // 2 - RADIUS, even.shape[1] - RADIUS
    sums = np.zeros((8, height, width), np.float32)
    for y in range(2 * height):
        for direction in range(4):
            dy, dx = min(direction, 1), 1 if direction == 0 else direction - 2
            first, second = sums[2 * direction, y // 2], sums[2 * direction + 1, y // 2]
            for column in range(RADIUS, RADIUS + 2):
                sides = odd if (column + dx) % 2 else even
                before, after = (
                    sides[y + RADIUS - dy, (column - dx) // 2 :],
                    sides[y + RADIUS + dy, (column + dx) // 2 :],
                )
                centre = (odd if column % 2 else even)[y + RADIUS, column // 2 :]
                for x in range(width):
                    first[x] += np.float32(0.25) * abs(after[x] - before[x])
                    second[x] += np.float32(0.125) * abs(after[x] + before[x] - centre[x] - centre[x])
    return sums


class Patches:
    """Prepared once from planes (channel, y, x), and then read at any cells of 2 x 2 pixels."""

    def __init__(self, planes: np.ndarray) -> None:
        channels, height, width = planes.shape
        detailed, cells = min(channels, DETAILED_CHANNELS), (-(-height // 2), -(-width // 2))
        self._padded = np.empty((detailed, *(2 * (size + RADIUS) for size in cells)), np.float32)
        self._gains = np.empty((detailed, *cells), np.float32)
        self._context = np.empty((3 * channels + detailed + 8, *cells), np.float32)
        self.halved, self._means, wide, contrasts, roughness = np.split(
            self._context, np.cumsum([channels, channels, channels, detailed])
        )

        def prepare(channel: int) -> None:
            plane = planes[channel]
            self.halved[channel] = cell_means(plane, 2)
            self._means[channel], wide[channel] = (blur(self.halved[channel], sigma) for sigma in SIGMAS)
            if channel < detailed:
                borders = RADIUS, RADIUS + height % 2, RADIUS, RADIUS + width % 2
                cv2.copyMakeBorder(plane, *borders, cv2.BORDER_REFLECT_101, self._padded[channel])
                variance = blur(cell_means(plane * plane, 2), SIGMAS[0]) - self._means[channel] ** 2
                self._gains[channel] = 1 / (np.sqrt(np.abs(variance)) + np.float32(CONTRAST_FLOOR))
                np.log(self._gains[channel], out=contrasts[channel])
            if channel == 0:
                columns = (np.ascontiguousarray(self._padded[0, :, parity::2]) for parity in (0, 1))
                for own, target in zip(_differences(*columns), roughness, strict=True):
                    np.log(blur(own, ROUGHNESS_SIGMA) + np.float32(ROUGHNESS_FLOOR), out=target)

        thread_map(prepare, range(channels))

    def at(self, cells: np.ndarray) -> np.ndarray:
        """Inputs (cell, input) for `train_network`, of the cells with these row-major indices."""
        return _gather(self._padded, self._means, self._gains, self._context, cells)
