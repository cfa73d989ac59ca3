"""The steps on `Lanes` that kernels of several files share. Arrays are contiguous float32 unless noted."""

import numpy as np

from texseg.algorithms.lanes import (
    WIDTH,
    Lanes,
    compiled,
    exponent,
    floor,
    inlined,
    load,
    power_of_two,
    repeat,
    store,
)

LN2 = float(np.log(2))
LEAST_POWER = -40.0  # of e; products of anything smaller could be denormal, which is slow


@inlined
def exp(values: Lanes) -> Lanes:
    """For values up to 87, to a few parts in a million. Those below `LEAST_POWER` count as that."""
    values = max(values, LEAST_POWER)
    whole = floor(values * (1 / LN2) + 0.5)
    x = values - whole * LN2
    series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return series * power_of_two(whole)


@inlined
def log(values: Lanes) -> Lanes:
    """Of positive values, by the series of 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1."""
    whole = exponent(values * 2**0.5)
    mantissa = values * power_of_two(0 - whole)
    x = (mantissa - 1) / (mantissa + 1)
    square = x * x
    return whole * LN2 + x * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@inlined
def mirror(index: int, size: int) -> int:
    """The place that stands for ``index`` when an axis is reflected with its ends repeated."""
    if 0 <= index < size:
        return index
    index %= 2 * size
    return min(index, 2 * size - 1 - index)


@compiled
def weigh(
    out: np.ndarray, start: int, count: int, source: np.ndarray, offsets: np.ndarray, taps: np.ndarray
) -> None:
    """A filter: flat ``out[start + i]`` becomes the sum of ``taps * source[offsets + i]``, for i < count."""
    paired = count - count % (2 * WIDTH)
    for i in range(0, paired, 2 * WIDTH):  # two sums at a time hide the wait for each addition
        one = other = repeat(0)
        for tap in range(len(taps)):
            one += taps[tap] * load(source, offsets[tap] + i, WIDTH)
            other += taps[tap] * load(source, offsets[tap] + i + WIDTH, WIDTH)
        store(out, start + i, WIDTH, one)
        store(out, start + i + WIDTH, WIDTH, other)
    for i in range(paired, count, WIDTH):
        one = repeat(0)
        for tap in range(len(taps)):
            one += taps[tap] * load(source, offsets[tap] + i, count - i)
        store(out, start + i, count - i, one)


@compiled
def multiply(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """``out[:] = left @ right``, for small matrices whose columns come in whole lanes."""
    rows, columns, last = len(left), right.shape[1], np.uint64(len(left) - 1)
    for row in range(0, rows, 4):
        a, b = np.uint64(row), min(np.uint64(row + 1), last)  # unsigned indices need no wrap-around test
        c, d = min(np.uint64(row + 2), last), min(np.uint64(row + 3), last)
        for column in range(0, columns, WIDTH):
            first = second = third = fourth = repeat(0)
            for k in range(len(right)):
                values = load(right, k * columns + column, WIDTH)
                first += left[a, k] * values
                second += left[b, k] * values
                third += left[c, k] * values
                fourth += left[d, k] * values
            store(out, a * columns + column, WIDTH, first)
            store(out, b * columns + column, WIDTH, second)
            store(out, c * columns + column, WIDTH, third)
            store(out, d * columns + column, WIDTH, fourth)
