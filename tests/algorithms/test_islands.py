import numpy as np
import pytest

from texseg.algorithms.islands import PENALTY, doubt_islands

LIMB, LOOKALIKE = (45, 20), (12, 52)


def scene(lookalike=5, marks=200):
    """An object with a limb that just loses to the background, a lookalike, and marks on both classes."""
    logits = np.zeros((2, 64, 64), np.float32)
    logits[1] = -10
    logits[1, 20:40, 10:30], logits[1, 40:50, 18:23], logits[1, 10:16, 50:56] = 10, -2, lookalike
    labels = np.repeat([0, 1], marks)
    return logits, np.where(labels, 30, 58), 12 + np.arange(2 * marks) % 15, labels


def test_a_stroked_object_gains_its_limb_and_loses_its_lookalike():
    result = doubt_islands(*scene())
    labels = result.argmax(axis=0)
    assert (labels[LIMB], labels[LOOKALIKE], result.dtype) == (1, 0, np.float32)


def test_a_second_object_as_convincing_as_the_stroked_one_stays():
    assert doubt_islands(*scene(lookalike=10)).argmax(axis=0)[LOOKALIKE] == 1


def test_clicks_only_doubt_islands():
    logits, *marks = scene(marks=5)
    expected = logits.copy()
    expected[1, 10:16, 50:56] -= PENALTY
    assert np.array_equal(doubt_islands(logits, *marks), expected)


@pytest.mark.parametrize(
    ("area", "logit"),
    [(np.s_[5:40, :10], 10), (np.s_[2:20, 5:40], -2), (np.s_[2:40, 2:45], 10)],
    ids=["not surrounded", "no outline", "no background"],
)
def test_a_region_that_is_no_object_does_not_grow(area, logit):
    logits, *marks = scene()
    logits[1][area] = logit
    assert doubt_islands(logits, *marks).argmax(axis=0)[LIMB] == 0
