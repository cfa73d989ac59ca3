"""The layers of a convolutional network, on float32 maps (y, x, channel) with a frame of zeros."""

import numpy as np

from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, store
from texseg.parallel import row_bands, thread_map

PIECE = 20_000_000  # multiplications in one thread's piece: half a millisecond


def _framed(height: int, width: int, channels: int) -> np.ndarray:
    """A map with a frame of one cell, and room for whole lanes. Only the frame is set."""
    maps = np.empty((height + 2, width + 2, channels + -channels % WIDTH), np.float32)
    maps[:: height + 1] = maps[:, :: width + 1] = 0
    return maps


@compiled
def _convolve(
    maps: np.ndarray,
    kernel: np.ndarray,
    bias: np.ndarray,
    stride: int,
    floor: float,
    keep: bool,
    top: int,
    bottom: int,
    out: np.ndarray,
) -> None:
    height, width, outputs = out.shape[0] - 2, out.shape[1] - 2, out.shape[2]
    (rows, columns, inputs, _), line, flat = kernel.shape, maps[0].size, maps.reshape(-1)
    margin, run = (len(maps) - (height - 1) * stride - rows) // 2, columns * inputs
    for y in range(top, bottom):
        for x in range(0, width, 4):  # four cells share each load of weights; a row's last may repeat
            corner, step = (y * stride + margin) * line + (x * stride + margin) * inputs, stride * inputs
            last = min(3, width - 1 - x)
            for output in range(0, outputs, WIDTH):
                a = b = c = d = load(bias, output, WIDTH)
                for row in range(rows):
                    at_a = np.uint64(corner + row * line)  # unsigned indices need no wrap-around test
                    at_b, at_c = at_a + np.uint64(min(1, last) * step), at_a + np.uint64(min(2, last) * step)
                    at_d = at_a + np.uint64(last * step)
                    for k in range(run):
                        weights, own = load(kernel, (row * run + k) * outputs + output, WIDTH), np.uint64(k)
                        a, b = a + flat[at_a + own] * weights, b + flat[at_b + own] * weights
                        c, d = c + flat[at_c + own] * weights, d + flat[at_d + own] * weights
                for cell in range(x, x + last + 1):
                    at = ((y + 1) * (width + 2) + cell + 1) * outputs + output
                    store(out, at, WIDTH, max(a, floor) + (load(maps, at, WIDTH) if keep else repeat(0)))
                    a, b, c = b, c, d


def convolve(
    maps: np.ndarray,
    kernel: np.ndarray,
    bias: np.ndarray,
    *,
    stride: int = 1,
    rectify: bool = False,
    residual: bool = False,
) -> np.ndarray:
    """Correlate with a square ``kernel`` (y, x, in, out). A ``residual`` layer adds ``maps`` last.

    The frame of ``maps`` is one cell wide, or as wide as the kernel reaches past its stride.
    """
    frame = max(1, (len(kernel) - stride) // 2)
    height, width = ((size - 2 * frame) // stride for size in maps.shape[:2])
    out = _framed(height, width, len(bias))
    weights, offsets = np.zeros((*kernel.shape[:3], out.shape[2]), np.float32), np.zeros_like(out[0, 0])
    weights[..., : len(bias)], offsets[: len(bias)] = kernel, bias
    floor, bands = 0.0 if rectify else -np.inf, row_bands(height, 1 + PIECE // (width * weights.size))
    thread_map(lambda band: _convolve(maps, weights, offsets, stride, floor, residual, *band, out), bands)
    return out


@compiled
def add_enlarged(maps: np.ndarray, coarse: np.ndarray) -> None:
    """Add a map of half the size, interpolated linearly."""
    height, width, channels = coarse.shape[0] - 2, coarse.shape[1] - 2, coarse.shape[2]
    for y in range(2 * height):
        near, far = y // 2 + 1, min(max(y // 2 + 2 * (y % 2), 1), height)
        near, far = near * (width + 2) * channels, far * (width + 2) * channels
        for x in range(2 * width):
            own, beside = (x // 2 + 1) * channels, min(max(x // 2 + 2 * (x % 2), 1), width) * channels
            for channel in range(0, channels, WIDTH):
                upper = 3 * load(coarse, near + own + channel, WIDTH) + load(
                    coarse, near + beside + channel, WIDTH
                )
                lower = 3 * load(coarse, far + own + channel, WIDTH) + load(
                    coarse, far + beside + channel, WIDTH
                )
                at = ((y + 1) * maps.shape[1] + x + 1) * channels + channel
                store(maps, at, WIDTH, load(maps, at, WIDTH) + (3 * upper + lower) * (1 / 16))
