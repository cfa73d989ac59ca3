import numpy as np
import pytest

from texseg.algorithms.region_tree import by_importance, join, soft_boundaries

CHAIN = np.array([[2, 3], [0, 1], [1, 2]])


def test_links_are_made_in_order_until_the_count_is_met():
    present = np.ones(4, bool)
    cuts = [join(CHAIN, present, fewest).tolist() for fewest in (9, 3, 2, 1)]
    assert cuts == [[1, 2, 3, 4], [1, 2, 3, 3], [1, 1, 2, 2], [1, 1, 1, 1]]


def test_an_absent_superpixel_is_not_counted_as_a_region():
    assert join(CHAIN, np.array([True, True, True, False]), 2).tolist() == [1, 1, 2, 0]


def test_a_speck_with_a_strong_border_matters_less_than_a_large_region():
    assert by_importance(np.array([1.0, 3.0]), np.array([0.4, 0.001])).tolist() == [1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_soft_map_holds_the_lowest_level_that_joins_two_neighbours(seed):
    random = np.random.default_rng(seed)
    ids, levels = random.integers(0, 12, (1, 60), np.int32), random.integers(1, 9, 11)
    links = np.array([(leaf, random.integers(leaf)) for leaf in range(1, 12)])
    cuts = np.array([join(links[levels <= level], np.ones(12, bool))[ids[0]] for level in range(9)])
    assert np.array_equal(
        soft_boundaries(ids, links, levels)[0, :-1], (cuts[:, 1:] == cuts[:, :-1]).argmax(axis=0)
    )
