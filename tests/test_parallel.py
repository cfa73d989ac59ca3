from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from texseg.parallel import available_threads, serial_libraries, thread_map, use_threads


def blas_threads():
    return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}


def test_blas_is_held_to_one_thread_from_any_thread_and_given_back():
    def inside():
        with serial_libraries:
            return blas_threads()

    assert inside() == {1}
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(inside).result() == {1}
    assert blas_threads() == before


def test_thread_map_keeps_the_order_nests_serially_and_passes_errors_on():
    with use_threads(3):
        assert thread_map(lambda item: (item, available_threads()), range(50)) == [(i, 1) for i in range(50)]
        with pytest.raises(ZeroDivisionError):
            thread_map(lambda item: 1 / item, range(-5, 5))
