import numpy as np
import pytest

from texseg import InputError
from texseg.algorithms.links import group_links


def links_of(classes, first, second):
    """Between the pixels of one row."""
    zeros = np.zeros_like(first)
    return np.stack([zeros, first, zeros, second, classes[first] == classes[second]], axis=1).astype(np.int32)


def blank(y, x):
    return np.zeros((len(y), 4))


def test_all_pairs_give_the_classes_numbered_by_their_first_pixel():
    classes = np.array([7, 3, 7, 5, 3, 5, 5])
    marks = group_links(links_of(classes, *np.triu_indices(7, 1)), blank, 3)
    assert marks.x.tolist() == list(range(7))
    assert marks.label.tolist() == [1, 2, 1, 3, 2, 3, 3]


def test_separate_pairs_are_grouped_by_the_features_that_must_links_share():
    random = np.random.default_rng(0)
    classes = np.arange(400) % 3
    values = np.c_[np.eye(3)[classes] + random.normal(0, 0.1, (400, 3)), random.normal(0, 5, (400, 6))]
    marks = group_links(links_of(classes, *random.permutation(400).reshape(2, -1)), lambda y, x: values[x], 3)
    np.testing.assert_array_equal(marks.label, classes + 1)


@pytest.mark.filterwarnings("error")
def test_cannot_links_alone_decide_where_the_features_say_nothing():
    classes = np.arange(40) % 2
    marks = group_links(links_of(classes, np.arange(39), np.arange(1, 40)), blank, 2)
    np.testing.assert_array_equal(marks.label, classes + 1)


def test_every_class_gets_a_pixel():
    links = links_of(np.zeros(10), np.arange(0, 10, 2), np.arange(1, 10, 2))
    assert set(group_links(links, blank, 4).label) == {1, 2, 3, 4}


@pytest.mark.parametrize(("count", "message"), [(4, "too few for 4 classes"), (2, "keep 3 groups")])
def test_links_that_do_not_fit_the_number_of_classes_are_refused(count, message):
    with pytest.raises(InputError, match=message):
        group_links(links_of(np.arange(6) % 3, *np.triu_indices(6, 1)), blank, count)
