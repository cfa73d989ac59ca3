"""What the refining network sees of a pixel: its close surroundings, in full detail."""

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.grids import blur, cell_means

RADIUS = 2  # of the lightness patch; the other channels have half of it
DETAILED_CHANNELS = 3  # these get patches, and further ones only their values
ROUGHNESS_SIGMA = 0.55  # cells; wider, and boundaries shift into the smoother texture
CONTRAST_FLOOR = 0.3  # added to the local standard deviation; about one grey level


@njit(cache=True, nogil=True, fastmath=True)
def _gather(
    padded: np.ndarray,
    means: np.ndarray,
    gains: np.ndarray,
    context: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
) -> np.ndarray:
    channels = len(padded)
    inputs = np.empty((len(y), 25 + 9 * (channels - 1) + len(context) + 1), np.float32)
    for i in range(len(y)):
        cell_y, cell_x, out = np.uint64(y[i]), np.uint64(x[i]), inputs[i]  # unsigned: no wrap-around test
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


class Patches:
    """Prepared once from planes (channel, y, x), and then read at any cells."""

    def __init__(self, planes: np.ndarray) -> None:
        detailed = planes[:DETAILED_CHANNELS]
        self.halved = np.stack([cell_means(plane, 2) for plane in planes])
        self._padded = np.stack(
            [cv2.copyMakeBorder(p, *[RADIUS] * 4, cv2.BORDER_REFLECT_101) for p in detailed]
        )
        self._means = np.stack([blur(plane, 0.7) for plane in self.halved])
        squares = np.stack([blur(cell_means(plane * plane, 2), 0.7) for plane in detailed])
        spreads = np.sqrt(np.maximum(squares - self._means[:DETAILED_CHANNELS] ** 2, 0))
        self._gains = 1 / (spreads + np.float32(CONTRAST_FLOOR))
        wide = [blur(plane, 1.3) for plane in self.halved]
        self._context = np.concatenate(
            [self.halved, self._means, wide, np.log(self._gains), self._roughness()]
        )

    def _roughness(self) -> np.ndarray:
        """Local means of the absolute first and second differences of lightness, in four directions."""
        height, width = (size - 2 * RADIUS for size in self._padded.shape[1:])

        def shifted(dy: int, dx: int) -> np.ndarray:
            return self._padded[0, RADIUS + dy :, RADIUS + dx :][:height, :width]

        differences = []
        for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
            before, after = shifted(-dy, -dx), shifted(dy, dx)
            for change in (
                cv2.absdiff(before, after),
                cv2.absdiff(cv2.addWeighted(before, 0.5, after, 0.5, 0), shifted(0, 0)),
            ):
                differences.append(blur(cell_means(change, 2), ROUGHNESS_SIGMA))
        return np.log(np.stack(differences) + np.float32(0.1))

    def at(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Inputs (cell, input) for `train_network`, around the first pixels of cells of 2 x 2."""
        return _gather(
            self._padded, self._means, self._gains, self._context, y.astype(np.int32), x.astype(np.int32)
        )
