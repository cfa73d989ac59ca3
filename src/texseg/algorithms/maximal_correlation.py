"""The maximal correlation of many joint distributions at once.

It is the largest correlation between a function of the row and one of the column: the second singular
value of Dx^-1/2 P Dy^-1/2. Golub-Kahan-Lanczos steps reduce that matrix to a bidiagonal one. The cell is the
last axis of every array, so the loops vectorise; they are few, because each costs compile time.
"""

import numpy as np
from numba import njit

LEVELS = 16  # rows and columns of a matrix; finer levels make this eigenproblem slow
STEPS = 20  # products with the matrix or its transpose; the error is then below 1e-3 even on white noise
HALVINGS = 16  # of the interval 0..1 that holds the answer
NO_VARIANCE = 1e-8  # of a function of the levels in float32, below which it is rounding error

# The level itself is nearly the best function; the ripple keeps a symmetric pattern from hiding a better.
START = ((np.arange(LEVELS) + np.arange(LEVELS) ** 2 * 0.618 % 1) / LEVELS).astype(np.float32)


def maximal_correlations(joint: np.ndarray) -> np.ndarray:
    """(batch, cell) from float32 shares (batch, row, column, cell). It is 0 where a side has one level."""
    batches, cells = len(joint), joint.shape[-1]
    shares = np.stack([joint.sum(axis=1), joint.sum(axis=2)], axis=1)
    norms, out = np.zeros((batches, STEPS + 1, cells), np.float32), np.zeros((batches, cells), np.float32)
    functions, work = np.zeros(shares.shape, np.float32), np.zeros((2, cells), np.float32)
    _bidiagonalise(joint.reshape(batches, -1, cells), shares, START, functions, work, norms)
    _largest_singular_value(norms, work, out)
    return out


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bidiagonalise(
    joint: np.ndarray,
    shares: np.ndarray,
    start: np.ndarray,
    functions: np.ndarray,
    work: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Functions of the column and of the row take turns, each with mean 0 and variance 1.

    The next is the last one's conditional mean, less its part along the one before, over its ``norms``.
    """
    cells, zero = joint.shape[2], np.float32(0)
    mean, gain = work[0], work[1]
    for batch in range(len(joint)):
        matrix = joint[batch]
        for step in range(STEPS + 1):
            side = step % 2
            down, across = (LEVELS, 1) if side else (1, LEVELS)
            new, last, share = functions[batch, side], functions[batch, 1 - side], shares[batch, side]
            norm, last_norm = norms[batch, step], norms[batch, step - 1]
            for i in range(LEVELS):
                seed = zero if step else start[i]
                for cell in range(cells):
                    new[i, cell] = (seed - last_norm[cell] * new[i, cell]) * share[i, cell]
                for j in range(0, LEVELS, 4):
                    at = i * down + j * across
                    for cell in range(cells):
                        new[i, cell] += (
                            matrix[at, cell] * last[j, cell]
                            + matrix[at + across, cell] * last[j + 1, cell]
                            + matrix[at + 2 * across, cell] * last[j + 2, cell]
                            + matrix[at + 3 * across, cell] * last[j + 3, cell]
                        )
                for cell in range(cells):
                    mean[cell] += new[i, cell]
            for i in range(LEVELS):
                for cell in range(cells):
                    centred = new[i, cell] / (share[i, cell] + np.float32(1e-20)) - mean[cell]
                    new[i, cell] = centred
                    norm[cell] += share[i, cell] * centred * centred
            for cell in range(cells):
                varies = norm[cell] > NO_VARIANCE
                norm[cell] = np.sqrt(norm[cell]) if varies else zero
                mean[cell], gain[cell] = zero, np.float32(1) / norm[cell] if varies else zero
            for i in range(LEVELS):
                for cell in range(cells):
                    new[i, cell] *= gain[cell]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _largest_singular_value(norms: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    """Of the bidiagonal matrices, by bisection: a guess is too low if a pivot of Sturm's is not positive."""
    pivot, zero = work[0], np.float32(0)
    for batch in range(len(out)):
        low, step = out[batch], np.float32(0.5)
        for _ in range(HALVINGS):
            for cell in range(len(low)):
                pivot[cell] = low[cell] + step
            for entry in range(1, STEPS + 1):
                for cell in range(len(low)):
                    norm, last = norms[batch, entry, cell], pivot[cell]
                    pivot[cell] = (
                        low[cell] + step - norm * norm / max(last, np.float32(1e-20)) if last > 0 else zero
                    )
            for cell in range(len(low)):
                low[cell] += zero if pivot[cell] > 0 else step
            step *= np.float32(0.5)
