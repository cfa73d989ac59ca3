"""How far an image can be reduced with no loss, as it was enlarged or sampled finer than its optics."""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms.colour import lab_planes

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


def _rows(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Differences (row, x) along the rows and columns of squares spread over the images, in each band."""
    rows = []
    for index in range(PIECES):
        which = index * len(images) // PIECES
        pixels, usable = images[which], valid[which]
        place = np.multiply(index + 1, (0.7549, 0.5698)) % 1  # a low-discrepancy sequence
        y, x = (place * (np.array(usable.shape) - PIECE)).astype(int)
        if usable[y : y + PIECE, x : x + PIECE].mean() > 0.5:
            piece = pixels[y : y + PIECE, x : x + PIECE].transpose(2, 0, 1)
            rows += [
                np.diff(own[:, ::ROW_STEP]).reshape(-1, PIECE - 1) for own in (piece, piece.swapaxes(1, 2))
            ]
    return [own for own in rows if own.any()]


def _repetition(rows: Sequence[np.ndarray]) -> float:
    """The median length of the runs of identical columns, which an enlargement by repeating pixels leaves."""
    runs = np.concatenate([np.diff(np.flatnonzero(own.any(axis=0))) for own in rows])
    return float(np.median(runs)) if len(runs) > len(rows) * PIECE / (2 * LARGEST_REDUCTION) else 1


def _cutoff(rows: Sequence[np.ndarray]) -> float:
    """The frequency past which the power of the differences stays far below what it is before."""
    window = np.hanning(PIECE - 1).astype(np.float32)
    spectra = [np.square(np.abs(np.fft.rfft(own * window, PIECE))).sum(axis=0) for own in rows]
    power = np.sum([own / (own.sum() + 1e-12) for own in spectra], axis=0)
    # The gain discounts the side lobes that linear interpolation leaves.
    gain = np.arange(1, len(power) + 1) ** 2
    beyond = gain * np.maximum.accumulate((power / gain)[::-1])[::-1]
    most = int(np.searchsorted(power.cumsum(), BULK * power.sum()))
    for index in range(4, len(power)):
        typical = np.sort(power[:index])[index // 2]
        falls = beyond[index] < FALL * typical or (index == 2 * most and most < SOFT * PIECE)
        if falls and typical > BROAD * power.max():
            return index / PIECE
    return NYQUIST


def _period(rows: Sequence[np.ndarray], estimate: float) -> float:
    """The period near ``estimate`` with which interpolation makes the curvature swell and fade."""
    profiles = np.array([np.abs(np.diff(own)).sum(axis=0) for own in rows])
    power = np.square(
        np.abs(np.fft.rfft(profiles / (profiles.mean(axis=1, keepdims=True) + 1e-12) - 1, PIECE))
    ).sum(axis=0)
    first, last = int(PIECE / (1.5 * estimate)), int(PIECE / (0.7 * estimate))
    near = power[first : last + 1]
    return PIECE / (first + int(near.argmax())) if near.max() > PEAK * np.median(near) else CAUTION * estimate


def native_reduction(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> int:
    """The factor by which ``images`` (y, x, band) have more pixels along a side than their detail needs."""
    shortest = min(min(own.shape) for own in valid)
    if shortest < 2 * SMALLEST_SIDE or not (rows := _rows(images, valid)):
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
