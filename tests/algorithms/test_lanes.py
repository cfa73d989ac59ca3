import subprocess
import sys

import numpy as np
import pytest
from numba import TypingError, njit

from texseg.algorithms import lane_routines
from texseg.algorithms.lanes import WIDTH, if_less, load, sqrt, store


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def applied(formula, values):
    """The formula on all but the last value, which must stay as it is."""

    @njit
    def run(values):
        for at in range(0, len(values) - 1, WIDTH):
            store(values, at, len(values) - 1 - at, formula(load(values, at, len(values) - 1 - at)))

    result = np.append(values, 7).astype(np.float32)
    run(result)
    assert result[-1] == 7
    return result[:-1]


def test_lanes_calculate_as_arrays_do():
    x = noise(37)
    found = applied(njit(lambda x: if_less(x, 0, min(2 - x, 3) / (1 - x), sqrt(abs(x) * x) + max(x, 1))), x)
    expected = np.where(x < 0, np.minimum(2 - x, 3) / (1 - x), np.abs(x) + np.maximum(x, 1))
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_exp_and_log_are_nearly_exact():
    powers = np.linspace(-40, 80, 5001, dtype=np.float32)
    np.testing.assert_allclose(applied(lane_routines.exp, powers), np.exp(powers), rtol=1e-5)
    assert 0 < applied(lane_routines.exp, [-np.inf])[0] < 1e-17
    np.testing.assert_allclose(applied(lane_routines.log, np.exp(powers)), powers, rtol=1e-6, atol=1e-6)


def test_other_arrays_than_contiguous_float32_are_refused():
    copy = njit(lambda array: store(array, 0, 1, load(array, 1, 1)))
    for array in np.zeros(4), noise(8)[::2]:
        with pytest.raises(TypingError):
            copy(array)


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_a_product_equals_numpys(rows):
    left, right, out = noise(rows, 9), noise(9, 2 * WIDTH), noise(rows, 2 * WIDTH)
    lane_routines.multiply(out, left, right)
    np.testing.assert_allclose(out, left @ right, atol=1e-5)


def test_a_cached_kernel_is_compiled_again_when_a_shared_routine_changes(tmp_path):
    (tmp_path / "own.py").write_text(
        "import sys\n"
        "from texseg.algorithms import lanes\n"
        "lanes._REVISION = CONSTANT = int(sys.argv[1])\n"
        "def answer(): return CONSTANT\n"
        "answer = lanes.compiled(answer)\n"
        "print(answer(), len(answer.stats.cache_hits))\n"
    )
    said = [subprocess.check_output([sys.executable, tmp_path / "own.py", own], text=True) for own in "112"]
    assert said == ["1 0\n", "1 1\n", "2 0\n"]
