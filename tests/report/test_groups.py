import pytest
from scipy import stats

from texseg.outcomes import Outcome, RunSummary
from texseg.report.groups import group_fractions


def rows_of(*outcomes):
    return group_fractions(RunSummary(list(outcomes), [], {}, {}, {}))


def outcome(pixels, group="", method="guided"):
    return Outcome("a", method, (10, 10), pixels, group=group)


def test_the_interval_is_students_across_images_whatever_their_size():
    first, second = rows_of(outcome({2: 10, 7: 90}), outcome({2: 300, 7: 700}), outcome({2: 1, 7: 1}))
    expected = stats.ttest_1samp([0.1, 0.3, 0.5], 0).confidence_interval(0.95)
    assert first[:4] == ("", "guided", 2, 3)
    assert first[4:] == pytest.approx((0.3, *expected))
    assert (second.class_id, second.mean) == (7, pytest.approx(0.7))


def test_a_class_that_an_image_or_a_group_lacks_counts_as_zero():
    rows = rows_of(outcome({1: 5, 2: 5}, "a"), outcome({1: 5, 3: 5}, "a"), outcome({1: 1, 2: 3}, "b"))
    assert [(row.group, row.class_id, row.mean) for row in rows] == [
        *[("a", 1, 0.5), ("a", 2, 0.25), ("a", 3, 0.25)],
        *[("b", 1, 0.25), ("b", 2, 0.75), ("b", 3, 0)],
    ]


def test_one_image_gives_no_interval():
    assert rows_of(outcome({1: 4}))[0][3:] == (1, 1.0, None, None)


def test_regions_and_wholly_masked_images_are_left_out():
    assert rows_of(outcome({1: 4, 2: 4}, method="mdscct"), outcome({1: 0, 2: 0})) == []
