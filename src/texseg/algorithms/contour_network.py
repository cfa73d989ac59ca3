"""A small U-shaped convolutional network that finds the borders between regions, not those within a texture.

It is fitted by ``scripts/fit_hierarchy``. Maps are float32 (y, x, channel). The first level has cells of
2 x 2 pixels, and each further level halves the size.
"""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from texseg.algorithms.layers import add_enlarged, convolve
from texseg.parallel import row_bands, thread_map

WIDTHS = (16, 32, 48, 48, 48)  # channels of each level
DEPTHS = (0, 1, 2, 2, 2)  # residual convolutions of each level on the way down
STEP = 2 ** len(WIDTHS)  # pixels in a cell of the last level
CUE_LEVEL = 2  # where the texture cues enter and the embedding leaves: cells of 8 x 8 pixels
MIRRORS = ((1, 1), (-1, -1), (1, -1), (-1, 1))  # steps along y and x of the views whose results are averaged
LIGHTNESS_UNIT, CHROMA_UNIT = 25, 15  # about the spread of L, and of a and b, in photographs
DETAIL_REACH = 24  # pixels that the two blurs of `pixel_inputs` look around
BAND_ROWS = 256

Weights = Mapping[str, np.ndarray]


@cache
def fitted_weights() -> Weights:
    with np.load(Path(__file__).with_suffix(".npz")) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def pixel_inputs(lab: np.ndarray) -> np.ndarray:
    """Lab (y, x, 3) near unit scale, and L's detail over its local contrast, which shows faint textures."""
    inputs = np.empty((*lab.shape[:2], 4), np.float32)

    def fill(band: tuple[int, int]) -> None:
        top = max(0, band[0] - DETAIL_REACH)
        lightness, *chroma = cv2.split(lab[top : band[1] + DETAIL_REACH])
        detail = lightness - cv2.GaussianBlur(lightness, (0, 0), 2)
        contrast = cv2.GaussianBlur(np.abs(detail), (0, 0), 4) + 1
        planes = (lightness - 50) / LIGHTNESS_UNIT, *(own / CHROMA_UNIT for own in chroma), detail / contrast
        cv2.merge([own[band[0] - top : band[1] - top] for own in planes], inputs[slice(*band)])

    thread_map(fill, row_bands(len(lab), BAND_ROWS))
    return inputs


def find_contours(
    lab: np.ndarray,
    cues: np.ndarray,
    weights: Weights | None = None,
    *,
    mirrors: Sequence[tuple[int, int]] = MIRRORS,
) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds (y, x) of a border at each pixel, and an embedding on the grid of ``cues``.

    Two cells are close in the embedding if they are likely to share a region.
    """
    layers = weights or fitted_weights()
    pixels, cells = _framed(pixel_inputs(lab), STEP, 2), _framed(cues, STEP >> (CUE_LEVEL + 1), 1)
    odds, embeddings = zip(*thread_map(partial(_run, pixels, cells, layers), mirrors), strict=True)
    embedding = np.concatenate(embeddings, axis=2) / np.float32(len(mirrors) ** 0.5)
    return (sum(odds[1:], odds[0]) / len(odds))[: lab.shape[0], : lab.shape[1]], embedding[
        : cues.shape[0], : cues.shape[1]
    ]


def _run(
    pixels: np.ndarray, cues: np.ndarray, weights: Weights, mirror: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """One pass over the framed inputs. Mirrored kernels stand for mirroring them, and the results back."""
    flip = np.s_[:: mirror[0], :: mirror[1]]

    def layer(name: str, maps: np.ndarray, stride: int = 1, **options: bool) -> np.ndarray:
        stored = weights[name]  # where it strides, the cells of each 2 x 2 block count as channels
        size = len(stored) if stored.ndim == 4 else 1
        kernel = stored.reshape(size, size, stride, stride, maps.shape[2], -1).swapaxes(1, 2)
        kernel = kernel.reshape(size * stride, size * stride, *kernel.shape[-2:])
        return convolve(maps, kernel[flip], weights[f"{name}_bias"], stride=stride, **options)

    levels = [layer("entry", pixels, 2, rectify=True)]
    for level in range(1, len(WIDTHS)):
        maps = layer(f"down{level}", levels[-1], 2, rectify=level != CUE_LEVEL)
        if level == CUE_LEVEL:
            maps = np.maximum(maps + layer("cues", cues), 0)
        for depth in range(DEPTHS[level]):
            maps = layer(f"encode{level}{depth}", maps, rectify=True, residual=True)
        levels.append(maps)
    for level in reversed(range(len(WIDTHS) - 1)):
        add_enlarged(levels[level], layer(f"up{level}", levels[level + 1]))
        levels[level] = layer(f"decode{level}", levels[level], rectify=True, residual=True)
    (height, width, channels), finest = levels[0].shape, levels[0]
    blocks = (
        weights["contour"].T @ finest.reshape(-1, channels).T + weights["contour_bias"][:, None]
    ).reshape(2, 2, height, width)[flip]
    odds = np.empty((2 * height - 4, 2 * width - 4), np.float32)
    for y, x in np.ndindex(2, 2):
        odds[y::2, x::2] = blocks[y, x, 1:-1, 1:-1]
    return odds, layer("affinity", levels[CUE_LEVEL])[1:-1, 1:-1, : len(weights["affinity_bias"])]


def _framed(maps: np.ndarray, step: int, frame: int) -> np.ndarray:
    """Mirrored to whole multiples of ``step``, within a frame of zeros."""
    below, right = -maps.shape[0] % step, -maps.shape[1] % step
    if below or right:
        maps = np.pad(maps, [(0, below), (0, right), (0, 0)], "symmetric")
    return np.pad(maps, [(frame, frame), (frame, frame), (0, 0)])
