import numpy as np
import pytest

from texseg import InputError
from texseg.studies.prototypes import Prototypes, teaching_truth

TRUTH = np.repeat([0, 7, 300, 2], [100, 200, 98, 2]).reshape(20, 20)


def pixels(marks):
    return set(zip(marks.y.tolist(), marks.x.tolist(), strict=True))


def test_each_class_gets_its_count_or_all_that_it_has_and_void_gets_none():
    marks = Prototypes(TRUTH, "a", 0).draw(0, 5)
    assert TRUTH[marks.y, marks.x].tolist() == [7] * 5 + [300] * 5 + [2] * 2
    assert marks.label.tolist() == [2] * 5 + [3] * 5 + [1] * 2
    assert len(pixels(marks)) == 12


def test_a_draw_is_decided_by_the_name_the_seed_and_its_number():
    cases = [("a", 0, 0), ("a", 0, 0), ("b", 0, 0), ("a", 1, 0), ("a", 0, 1)]
    first, again, *others = (pixels(Prototypes(TRUTH, name, seed).draw(n, 5)) for name, seed, n in cases)
    assert first == again
    assert first not in others


def test_more_prototypes_include_the_fewer():
    prototypes = Prototypes(TRUTH, "a", 0)
    assert pixels(prototypes.draw(3, 2)) < pixels(prototypes.draw(3, 5))


def test_draws_cover_a_class_evenly():
    prototypes = Prototypes(TRUTH, "a", 0)
    rows = np.concatenate([prototypes.draw(number, 5).y[:5] for number in range(200)])
    assert np.bincount(rows)[5:] == pytest.approx([100] * 10, abs=35)


@pytest.mark.parametrize(("truth", "cause"), [([0, 255], "fewer than two"), (range(100), "limit is 64")])
def test_too_few_or_too_many_classes_are_refused(truth, cause):
    with pytest.raises(InputError, match=cause):
        Prototypes(np.array([truth]), "a", 0)


def test_the_person_with_the_fewest_large_regions_teaches():
    whole, detailed = np.ones((20, 20), int), np.arange(400).reshape(20, 20) // 40 + 1
    assert np.array_equal(teaching_truth([detailed, whole, TRUTH]), np.where(TRUTH == 2, 0, TRUTH))
