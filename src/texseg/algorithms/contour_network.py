"""A small U-shaped convolutional network that finds the borders between regions, not those within a texture.

It is fitted by ``scripts/fit_hierarchy``. Maps are float32 (y, x, channel). The first level has cells of
2 x 2 pixels, and each further level halves the size.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.parallel import row_bands, thread_map

WIDTHS = (16, 32, 48, 48, 48)  # channels of each level
DEPTHS = (0, 1, 2, 2, 2)  # residual convolutions of each level on the way down
STEP = 2 ** len(WIDTHS)  # pixels in a cell of the last level
CUE_LEVEL = 2  # where the texture cues enter and the embedding leaves: cells of 8 x 8 pixels
MIRRORS = ((1, 1), (-1, -1), (1, -1), (-1, 1))  # steps along y and x of the views whose results are averaged
LIGHTNESS_UNIT, CHROMA_UNIT = 25, 15  # about the spread of L, and of a and b, in photographs
BAND_VALUES = 1 << 16  # of the unfolded windows of a convolution, which then stay in the second-level cache

Weights = Mapping[str, np.ndarray]


@cache
def fitted_weights() -> Weights:
    with np.load(Path(__file__).with_suffix(".npz")) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def pixel_inputs(lab: np.ndarray) -> np.ndarray:
    """Lab (y, x, 3) near unit scale, and L's detail over its local contrast, which shows faint textures."""
    detail = lab[..., 0] - cv2.GaussianBlur(lab[..., 0], (0, 0), 2)
    contrast = cv2.GaussianBlur(np.abs(detail), (0, 0), 4) + 1
    return np.dstack([(lab[..., 0] - 50) / LIGHTNESS_UNIT, lab[..., 1:] / CHROMA_UNIT, detail / contrast])


def find_contours(
    lab: np.ndarray, cues: np.ndarray, weights: Weights | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds (y, x) of a border at each pixel, and an embedding on the grid of ``cues``.

    Two cells are close in the embedding if they are likely to share a region.
    """
    layers = weights or fitted_weights()
    pixels, cells = _padded(pixel_inputs(lab), STEP), _padded(cues, STEP >> (CUE_LEVEL + 1))

    def mirrored(steps: tuple[int, int]) -> list[np.ndarray]:
        flip = np.s_[:: steps[0], :: steps[1]]
        return [result[flip] for result in run_network(pixels[flip], cells[flip], layers)]

    odds, embeddings = zip(*thread_map(mirrored, MIRRORS), strict=True)
    embedding = np.concatenate(embeddings, axis=2) / np.float32(len(MIRRORS) ** 0.5)
    return np.mean(odds, axis=0)[: lab.shape[0], : lab.shape[1]], embedding[: cues.shape[0], : cues.shape[1]]


def run_network(pixels: np.ndarray, cues: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """One pass over `pixel_inputs` whose sides are multiples of `STEP`."""

    def dense(name: str, maps: np.ndarray) -> np.ndarray:
        product = maps.reshape(-1, maps.shape[2]) @ weights[name]
        product += weights[f"{name}_bias"]
        return product.reshape(*maps.shape[:2], -1)

    def convolve(name: str, maps: np.ndarray) -> np.ndarray:
        result = _convolve(maps, weights[name])
        result += weights[f"{name}_bias"]
        return np.maximum(result, 0, out=result)

    levels = [convolve("entry", _fold(pixels))]
    for level in range(1, len(WIDTHS)):
        maps = dense(f"down{level}", _fold(levels[-1]))
        if level == CUE_LEVEL:
            maps += dense("cues", cues)
        np.maximum(maps, 0, out=maps)
        for depth in range(DEPTHS[level]):
            maps += convolve(f"encode{level}{depth}", maps)
        levels.append(maps)
    for level in reversed(range(len(WIDTHS) - 1)):
        coarse = dense(f"up{level}", levels[level + 1])
        levels[level] += cv2.resize(coarse, None, fx=2, fy=2)
        levels[level] += convolve(f"decode{level}", levels[level])
    odds = dense("contour", levels[0])
    unfolded = odds.reshape(*odds.shape[:2], 2, 2).swapaxes(1, 2).reshape(pixels.shape[:2])
    return unfolded, dense("affinity", levels[CUE_LEVEL])


def _padded(maps: np.ndarray, step: int) -> np.ndarray:
    return np.pad(maps, [(0, -maps.shape[0] % step), (0, -maps.shape[1] % step), (0, 0)], "symmetric")


def _fold(maps: np.ndarray) -> np.ndarray:
    """Half the size, with the four points of each 2 x 2 block as channels."""
    height, width = maps.shape[0] // 2, maps.shape[1] // 2
    return maps.reshape(height, 2, width, -1).swapaxes(1, 2).reshape(height, width, -1)


def _convolve(maps: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Correlate with ``kernel`` (3, 3, in, out), with zeros outside, as a matrix product a band of rows."""
    height, width, channels = maps.shape
    padded = np.zeros((height + 2, width + 2, channels), np.float32)
    padded[1:-1, 1:-1] = maps
    windows = sliding_window_view(padded.reshape(height + 2, -1), (3, 3 * channels))[:, ::channels]
    matrix, result = kernel.reshape(9 * channels, -1), np.empty((height * width, kernel.shape[3]), np.float32)
    for top, bottom in row_bands(height, 1 + BAND_VALUES // (len(matrix) * width)):
        np.matmul(
            windows[top:bottom].reshape(-1, len(matrix)), matrix, out=result[top * width : bottom * width]
        )
    return result.reshape(height, width, -1)
