"""Generalised eigenvectors from SciPy's LAPACK. `scipy.linalg.eigh` would hold up every other thread."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

_SSYGVX = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 23)(
    get_cython_function_address("scipy.linalg.cython_lapack", "ssygvx")
)
WORK = 64  # floats a row, which is room for LAPACK's blocks


def leading_directions(total: np.ndarray, within: np.ndarray, count: int) -> np.ndarray:
    """The generalised eigenvectors (feature, count) with the largest ``total`` for a unit of ``within``."""
    size, count = len(total), min(count, len(total))
    vectors, status = np.empty((count, size), np.float32), np.zeros(1, np.intc)
    rows, unused = np.array(size, np.intc), np.zeros(1, np.float32)
    arguments = [
        *(np.array(1, np.intc), np.array(b"V"), np.array(b"I"), np.array(b"L"), rows),  # vectors, by rank
        *(np.array(total, np.float32, order="F"), rows, np.array(within, np.float32, order="F"), rows),
        *(unused, unused, np.array(size - count + 1, np.intc), rows, unused),  # the ranks; default tolerance
        *(np.empty(1, np.intc), np.empty(size, np.float32), vectors, rows),
        *(np.empty(WORK * size, np.float32), np.array(WORK * size, np.intc)),
        *(np.empty(5 * size, np.intc), np.empty(size, np.intc), status),
    ]
    _SSYGVX(*(own.ctypes.data for own in arguments))
    if status[0]:
        raise np.linalg.LinAlgError(f"LAPACK's ssygvx ended with status {status[0]}.")
    return np.ascontiguousarray(vectors[::-1].T)
