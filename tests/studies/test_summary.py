import numpy as np
import pytest
from scipy import stats

from texseg.measures.intervals import Interval
from texseg.studies.summary import summarise, summary_text
from texseg.studies.trial import Trial


def trials(image, arm, values):
    return [Trial(image, arm, None, draw, {"co": value}) for draw, value in enumerate(values)]


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=7).tolist()
    assert Interval.of(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert Interval.of([3.0]) == (3, None, None)


def test_changes_are_paired_by_draw():
    first, second = summarise(trials("a", "x", [10, 50, 90]) + trials("a", "y", [11, 51, 91]), "x")
    assert (first.change, second.change) == (Interval(), (1, 1, 1))
    assert second.value.high - second.value.low > 100


def test_a_set_counts_its_images_and_not_their_draws():
    whole, *each = summarise(trials("a", "x", [0, 2]) + trials("b", "x", [2, 3, 4]), "x")
    assert (whole.image, whole.n, whole.value) == (None, 2, Interval.of([1, 3]))
    assert [(own.image, own.n) for own in each] == [("a", 2), ("b", 3)]


def test_an_images_name_stays_text():
    text = summary_text(summarise(trials("=1+1", "x", [5]), "x"), None)
    assert text.splitlines()[1] == "'=1+1,x,co,1,5,,,,,"


def test_a_score_that_some_draw_lacks_has_no_mean():
    recorded = [Trial("a", "C3", place, draw, {"score": 1.0}) for place, draw in [(1, 0), (1, 1), (2, 0)]]
    assert [estimate.place for estimate in summarise(recorded, "C3")] == [1]
