"""How far an image can be reduced with no loss, as it was enlarged or sampled finer than its optics."""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms.colour import lab_planes
from texseg.algorithms.sampling import spread_places

LARGEST_REDUCTION = 6
LEAST_FACTOR = 1.5  # soft photographs reach 1.4
SMALLEST_SIDE = 100  # pixels that the shorter side keeps
PIECE = 192  # pixels along the side of the squares that are examined
PIECES = 9
ROW_STEP = 16  # neighbouring rows say the same
FALL = 0.15  # of the typical power; interpolation leaves about this share at the old Nyquist frequency
BULK, SOFT = 0.7, 0.13  # with this share of the power below this frequency, twice that ends a slow fall too
BROAD = 0.02  # of the peak, which the typical power must reach: plain stripes are no sign of enlargement
CAUTION = 0.85  # with no period: reducing too little costs less than too much
PEAK = 5  # times the median power makes a period certain
NYQUIST = 0.5  # cycles a pixel


def _rows(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> np.ndarray:
    """Differences (square, row, x) along the rows, or the columns, of squares spread over the images."""
    squares = []
    for index, place in enumerate(spread_places(PIECES)):
        which = index * len(images) // PIECES
        pixels, usable = images[which], valid[which]
        y, x = (place * (np.array(usable.shape) - PIECE)).astype(int)
        if np.count_nonzero(usable[y : y + PIECE, x : x + PIECE]) > PIECE**2 / 2:
            piece = pixels[y : y + PIECE, x : x + PIECE].transpose(2, 0, 1)
            squares += [piece[:, ::ROW_STEP], piece.swapaxes(1, 2)[:, ::ROW_STEP]]
    rows = np.diff(np.array(squares).reshape(-1, images[0].shape[2] * PIECE // ROW_STEP, PIECE))
    return rows[(rows != 0).any(axis=(1, 2))]


def _repetition(rows: np.ndarray) -> float:
    """The median length of the runs of identical columns, which an enlargement by repeating pixels leaves."""
    square, x = np.nonzero((rows != 0).any(axis=1))
    runs = np.diff(x)[np.diff(square) == 0]
    return float(np.median(runs)) if len(runs) > len(rows) * PIECE / (2 * LARGEST_REDUCTION) else 1


def _cutoff(rows: np.ndarray) -> float:
    """The frequency past which the power of the differences stays far below what it is before."""
    parts = np.fft.rfft(rows * np.hanning(PIECE - 1).astype(np.float32), PIECE).view(np.float32)
    spectra = np.einsum("srf,srf->sf", parts, parts).reshape(len(rows), -1, 2).sum(axis=2)
    power = (spectra / (spectra.sum(axis=1, keepdims=True) + 1e-12)).sum(axis=0)
    # The gain discounts the side lobes that linear interpolation leaves.
    index = np.arange(len(power))
    gain = (index + 1) ** 2
    beyond = gain * np.maximum.accumulate((power / gain)[::-1])[::-1]
    most = int(np.searchsorted(power.cumsum(), BULK * power.sum()))
    typical = np.sort(np.where(index < index[:, None], power, np.inf))[index, index // 2]  # the median so far
    falls = (beyond < FALL * typical) | ((index == 2 * most) & (most < SOFT * PIECE))
    found = index[(index >= 4) & falls & (typical > BROAD * power.max())]
    return found[0] / PIECE if len(found) else NYQUIST


def _period(rows: np.ndarray, estimate: float) -> float:
    """The period near ``estimate`` with which interpolation makes the curvature swell and fade."""
    profiles = np.abs(np.diff(rows)).sum(axis=1)
    power = np.square(
        np.abs(np.fft.rfft(profiles / (profiles.mean(axis=1, keepdims=True) + 1e-12) - 1, PIECE))
    ).sum(axis=0)
    first, last = int(PIECE / (1.5 * estimate)), int(PIECE / (0.7 * estimate))
    near = power[first : last + 1]
    return PIECE / (first + int(near.argmax())) if near.max() > PEAK * np.median(near) else CAUTION * estimate


def native_reduction(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> int:
    """The factor by which ``images`` (y, x, band) have more pixels along a side than their detail needs."""
    shortest = min(min(own.shape) for own in valid)
    if shortest < 2 * SMALLEST_SIDE or not len(rows := _rows(images, valid)):
        return 1
    factor = max(_repetition(rows), NYQUIST / _cutoff(rows))
    if factor > LEAST_FACTOR:
        factor = _period(rows, factor)
    return min(int(factor + 0.45), LARGEST_REDUCTION, shortest // SMALLEST_SIDE)


def working_planes(pixels: np.ndarray, reduction: int) -> np.ndarray:
    """The `lab_planes` of the ``pixels`` (y, x, band) at the centres of cells of ``reduction``."""
    for axis in (0, 1) if reduction > 1 else ():
        starts = np.arange(0, pixels.shape[axis], reduction)
        low, high = (
            pixels.take(starts + at, axis, mode="clip") for at in ((reduction - 1) // 2, reduction // 2)
        )
        pixels = (low + high) / 2
    return lab_planes(pixels)
