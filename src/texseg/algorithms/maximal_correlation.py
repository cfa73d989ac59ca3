"""The maximal correlation of many joint distributions at once.

It is the largest correlation between a function of the row and one of the column: the second singular
value of Dx^-1/2 P Dy^-1/2. Golub-Kahan-Lanczos steps reduce that matrix to a bidiagonal one. Each lane works
on a cell of its own.
"""

import numpy as np

from texseg.algorithms.lanes import WIDTH, Lanes, compiled, if_less, inlined, load, repeat, sqrt, store

LEVELS = 16  # rows and columns of a matrix; finer levels make this eigenproblem slow
STEPS = 20  # products with the matrix or its transpose; the error is then below 1e-3 even on white noise
HALVINGS = 16  # of the interval 0..1 that holds the answer
NO_VARIANCE = 1e-8  # of a function of the levels in float32, below which it is rounding error

# The level itself is nearly the best function; the ripple keeps a symmetric pattern from hiding a better.
START = ((np.arange(LEVELS) + np.arange(LEVELS) ** 2 * 0.618 % 1) / LEVELS).astype(np.float32)


def maximal_correlations(joint: np.ndarray) -> np.ndarray:
    """(batch, cell) from float32 shares (batch, row, column, cell). It is 0 where a side has one level."""
    out = np.empty((len(joint), joint.shape[-1]), np.float32)
    _solve_all(joint, out)
    return out


@inlined
def _get(table: np.ndarray, row: int) -> Lanes:
    return load(table, row * WIDTH, WIDTH)


@compiled
def _bidiagonalise(matrix: np.ndarray, shares: np.ndarray, functions: np.ndarray, norms: np.ndarray) -> None:
    """Functions of the column and of the row take turns, each with mean 0 and variance 1.

    The next is the last one's conditional mean, less its part along the one before, over its ``norms``.
    """
    for i in range(2 * LEVELS):
        store(functions, i * WIDTH, WIDTH, repeat(0))
    norm = repeat(0)
    for step in range(STEPS + 1):
        new, last = step % 2 * LEVELS, (1 - step % 2) * LEVELS
        down, across = (LEVELS, 1) if step % 2 else (1, LEVELS)
        mean = variance = repeat(0)
        for i in range(LEVELS):
            share, total = _get(shares, new + i), repeat(0)
            for j in range(LEVELS):
                total += _get(matrix, i * down + j * across) * _get(functions, last + j)
            total += ((0 if step else START[i]) - norm * _get(functions, new + i)) * share
            mean += total
            store(functions, (new + i) * WIDTH, WIDTH, total / (share + 1e-20))
        for i in range(new, new + LEVELS):
            centred = _get(functions, i) - mean
            variance += _get(shares, i) * centred * centred
        norm = if_less(NO_VARIANCE, variance, sqrt(variance), 0)
        gain = if_less(NO_VARIANCE, variance, 1 / norm, 0)
        store(norms, step * WIDTH, WIDTH, norm)
        for i in range(new, new + LEVELS):
            store(functions, i * WIDTH, WIDTH, (_get(functions, i) - mean) * gain)


@inlined
def _largest_singular_value(norms: np.ndarray) -> Lanes:
    """Of the bidiagonal matrix, by bisection: a guess is too low if a pivot of Sturm's is not positive."""
    low, step = repeat(0), 0.5
    for _ in range(HALVINGS):
        pivot = guess = low + step
        for entry in range(1, STEPS + 1):
            pivot = if_less(0, pivot, guess - _get(norms, entry) * _get(norms, entry) / max(pivot, 1e-20), 0)
        low, step = if_less(0, pivot, low, guess), step / 2
    return low


@compiled
def _solve_all(joint: np.ndarray, out: np.ndarray) -> None:
    batches, cells = out.shape
    matrix, norms = np.empty((LEVELS**2, WIDTH), np.float32), np.empty((STEPS + 1, WIDTH), np.float32)
    shares, functions = np.empty((2 * LEVELS, WIDTH), np.float32), np.empty((2 * LEVELS, WIDTH), np.float32)
    for batch in range(batches):
        for cell in range(0, cells, WIDTH):
            for entry in range(LEVELS**2):
                own = load(joint, (batch * LEVELS**2 + entry) * cells + cell, cells - cell)
                store(matrix, entry * WIDTH, WIDTH, own)
            for i in range(LEVELS):
                column = row = repeat(0)
                for j in range(LEVELS):
                    column, row = column + _get(matrix, j * LEVELS + i), row + _get(matrix, i * LEVELS + j)
                store(shares, i * WIDTH, WIDTH, column)
                store(shares, (LEVELS + i) * WIDTH, WIDTH, row)
            _bidiagonalise(matrix, shares, functions, norms)
            store(out, batch * cells + cell, cells - cell, _largest_singular_value(norms))
