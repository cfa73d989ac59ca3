"""Separable filters of float32 maps, computed only at the centres of cells. Edges are mirrored."""

from functools import cache, lru_cache

import numpy as np

from texseg.algorithms.lane_routines import mirror, weigh
from texseg.algorithms.lanes import WIDTH, compiled, load, sqrt, store


def tap_offsets(radius: float, step: int) -> np.ndarray:
    """The distances from the centre of a cell of ``step`` rows to the rows within ``radius`` of it."""
    count = step + 2 * max(0, int(np.ceil(radius - step / 2)))
    return np.arange(count) - (count - 1) / 2


@compiled
def _pool(maps: np.ndarray, taps: np.ndarray, step: int, out: np.ndarray) -> None:
    count, height, width, features = maps.shape
    before, size = (len(taps) - step) // 2, width * features
    rows, across = np.empty(len(taps), np.intp), np.empty(len(taps), np.intp)
    padded = np.empty(((out.shape[2] - 1) * step + len(taps)) * features, np.float32)
    source, target, done = maps.reshape(-1), out.reshape(-1), np.intp(0)
    for index in range(count):
        for y in range(out.shape[1]):
            for tap in range(len(taps)):
                rows[tap] = (index * height + mirror(y * step + tap - before, height)) * size
                across[tap] = tap * features
            weigh(padded, before * features, size, source, rows, taps)
            for margin in range(len(padded) // features - width):
                x = margin - before if margin < before else margin - before + width
                outside, inside = (before + x) * features, (before + mirror(x, width)) * features
                for feature in range(features):
                    padded[outside + feature] = padded[inside + feature]
            runs, length = (1, size) if step == 1 else (out.shape[2], features)
            for _ in range(runs):
                weigh(target, done, length, padded, across, taps)
                done += length
                for tap in range(len(taps)):
                    across[tap] += step * features


@lru_cache(64)
def _gaussian(sigma: float, radius: float, step: int) -> np.ndarray:
    taps = np.exp(-0.5 * (tap_offsets(radius, step) / (sigma or 1)) ** 2)  # with no sigma, a single tap
    return (taps / taps.sum()).astype(np.float32)


def pool(maps: np.ndarray, sigma: float, step: int = 1) -> np.ndarray:
    """Gaussian means of (y, x, feature), on a grid ``step`` times coarser."""
    out = np.empty((-(-maps.shape[0] // step), -(-maps.shape[1] // step), maps.shape[2]), np.float32)
    _pool(np.ascontiguousarray(maps, np.float32)[None], _gaussian(sigma, 2.5 * sigma, step), step, out[None])
    return out


def blur(planes: np.ndarray, sigma: float, out: np.ndarray | None = None) -> np.ndarray:
    """A Gaussian blur of (..., y, x), cut just past 2.5 sigma. ``out`` is contiguous, and not ``planes``."""
    planes, shape = np.ascontiguousarray(planes, np.float32), (-1, *planes.shape[-2:], 1)
    out = np.empty_like(planes) if out is None else out
    _pool(planes.reshape(shape), _gaussian(sigma, 2.5 * sigma + 0.5, 1), 1, out.reshape(shape))
    return out


@compiled
def _gabor(lightness: np.ndarray, down: np.ndarray, across: np.ndarray, step: int, out: np.ndarray) -> None:
    """``down`` and ``across`` are (angle, cosine or sine, tap), from 0 to 90 degrees."""
    (height, width), (angles, _, length) = lightness.shape, down.shape
    before, count, per_cell = (length - step) // 2, width // step, height // len(out) // step
    span = count + (length - 1) // step
    dealt = np.empty((height, step, span), np.float32)  # columns dealt out in turn, so that taps are rows
    for y in range(height):
        for phase in range(step):
            for x in range(span):
                dealt[y, phase, x] = lightness[y, np.uint64(mirror(x * step + phase - before, width))]
    rows, columns = np.empty(length, np.intp), np.empty(length, np.intp)
    source, filtered, parts = (
        dealt.reshape(-1),
        np.empty(step * span, np.float32),
        np.empty(5 * count, np.float32),
    )
    sums = np.zeros((out.shape[2], count), np.float32)
    for y in range(height // step):
        for tap in range(length):
            rows[tap] = mirror(y * step + tap - before, height) * step * span
            columns[tap] = tap % step * span + tap // step
        for angle in range(angles):
            for kind in range(2):
                weigh(filtered, np.intp(0), step * span, source, rows, down[angle, kind])
                for other in range(2):
                    weigh(parts, (2 * kind + other) * count, count, filtered, columns, across[angle, other])
                if angle == kind == 0:  # the envelope both ways, which gives the mean
                    weigh(parts, 4 * count, count, filtered, columns, down[0, 0])
            leak_down = leak_across = np.float32(0)
            for tap in range(length):
                leak_down, leak_across = leak_down + down[angle, 0, tap], leak_across + across[angle, 0, tap]
            for x in range(0, count, WIDTH):
                left = count - x
                cos_cos = load(parts, x, left) - leak_down * leak_across * load(parts, 4 * count + x, left)
                cos_sin, sin_cos = load(parts, count + x, left), load(parts, 2 * count + x, left)
                sin_sin = load(parts, 3 * count + x, left)
                for sign in range(1, -2 if 0 < angle < angles - 1 else 0, -2):
                    real, imaginary = cos_cos - sign * sin_sin, sin_cos + sign * cos_sin
                    at = sign * angle % len(sums) * count + x
                    store(sums, at, left, load(sums, at, left) + sqrt(real * real + imaginary * imaginary))
        if (y + 1) % per_cell == 0:
            for orientation in range(len(sums)):
                for x in range(out.shape[1]):
                    total = np.float32(0)
                    for column in range(x * per_cell, (x + 1) * per_cell):
                        total += sums[orientation, np.uint64(column)]
                        sums[orientation, np.uint64(column)] = 0
                    out[y // per_cell, x, orientation] = total * np.float32(1 / per_cell**2)


@cache
def _gabor_taps(wavelength: float, orientations: int, step: int) -> np.ndarray:
    offsets = tap_offsets(1.25 * wavelength, step)
    envelope = np.exp(-2 * (offsets / wavelength) ** 2)
    angles = np.pi * np.arange(orientations // 2 + 1) / orientations
    phases = 2 * np.pi / wavelength * np.multiply.outer([np.sin(angles), np.cos(angles)], offsets)
    return (np.stack([np.cos(phases), np.sin(phases)], axis=2) * envelope / envelope.sum()).astype(np.float32)


def gabor_magnitudes(lightness: np.ndarray, wavelength: float, orientations: int, cell: int) -> np.ndarray:
    """Mean magnitudes (cell_y, cell_x, orientation) of (y, x) in whole cells, with no response to a constant.

    The envelope is round, of half a wavelength, so the filters are separable, and the orientations t and
    pi - t share their four real convolutions. A magnitude is as smooth as the envelope, so it is computed
    at every second pixel, or once a cell.
    """
    step = 2 if wavelength < 1.5 * cell else cell
    out = np.empty((lightness.shape[0] // cell, lightness.shape[1] // cell, orientations), np.float32)
    _gabor(np.ascontiguousarray(lightness), *_gabor_taps(wavelength, orientations, step), step, out)
    return out
