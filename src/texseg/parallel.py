"""Threads that never change a result.

Work is cut into pieces that do not depend on the number of threads, and BLAS stays on one thread, whose
sums would otherwise be taken in another order. Kernels are ``nogil`` rather than ``parallel``: Numba's own
pool aborts the process when two threads enter it.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def available_threads() -> int:
    """The threads that the caller may use: its own limit, else the environment's, else every core."""
    if limit := _threads.get():
        return limit
    asked = (os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    return max(1, min([available_cores(), *(int(value) for value in asked if value.isdigit())]))


def _reuse_memory() -> None:
    """Freeing one large, untouched block makes glibc reuse smaller ones rather than map them afresh.

    See mallopt(3). Page faults otherwise take a tenth of a method's time, and hold up other threads.
    """
    import numpy

    numpy.empty(30 << 20, numpy.uint8)


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child inherits none of the threads."""
    _reuse_memory()
    return ThreadPoolExecutor(os.cpu_count(), "texseg")


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``[function(item) for item in items]`` on the available threads. Nested calls run serially."""
    pieces = list(items)
    count = min(available_threads(), len(pieces))
    if count <= 1:
        return [function(piece) for piece in pieces]
    results: list[Any] = [None] * len(pieces)
    queue = iter(range(len(pieces)))

    def work() -> None:
        with use_threads(1):
            for index in queue:
                results[index] = function(pieces[index])

    others = [_pool(os.getpid()).submit(work) for _ in range(count - 1)]
    try:
        work()
    finally:
        for other in others:
            if not other.cancel():
                other.result()
    return results


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of unlike ``jobs``, which `thread_map` begins in this order."""
    return thread_map(lambda job: job(), jobs)


def row_bands(height: int, rows: int = 64) -> list[tuple[int, int]]:
    """``(start, stop)`` of bands of rows, as pieces for `thread_map`."""
    return [(start, min(start + rows, height)) for start in range(0, height, rows)]


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Limit `thread_map` to ``count`` threads within the block; None keeps the present limit."""
    token = _threads.set(count or _threads.get())
    try:
        yield
    finally:
        _threads.reset(token)


@cache
def _native_pools() -> Any:
    import cv2  # noqa: F401  Each of the two loads a BLAS of its own, which must be there to be found.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    _reuse_memory()
    return ThreadpoolController()


class _SerialLibraries:
    """Holds BLAS and OpenCV to one thread while any thread is inside, and then gives them back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0

    @staticmethod
    def _release_blas() -> None:
        """threadpoolctl silently ignores every thread but the first that set a limit."""
        from threadpoolctl import OpenBLASController

        OpenBLASController.clear_controlling_thread(force=True)

    def __enter__(self) -> None:
        import cv2

        with self._lock:
            if not self._inside:
                self._release_blas()
                self._blas, self._opencv = _native_pools().limit(limits=1), cv2.getNumThreads()
                cv2.setNumThreads(1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        import cv2

        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._release_blas()
                self._blas.restore_original_limits()
                self._release_blas()  # for the caller's own limits, from any thread
                cv2.setNumThreads(self._opencv)


serial_libraries = _SerialLibraries()
