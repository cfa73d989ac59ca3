import numpy as np
import pytest
from skimage.measure import label

from texseg.algorithms.partitions import absorb_small, border_sums, enlarge_smoothly, majority


def test_each_part_takes_its_commonest_label():
    labels, parts = np.array([[4, 4, 1, 1, 2, 2]]), np.array([[0, 0, 0, 1, 1, 1]])
    assert majority(labels, parts).tolist() == [[4, 4, 4, 2, 2, 2]]


def test_a_small_part_joins_across_its_longest_border_and_not_the_largest_neighbour():
    labels = np.zeros((6, 20), int)
    labels[:, 14:], labels[2:4, 14:16] = 1, 2
    np.testing.assert_array_equal(absorb_small(labels, np.ones((6, 20), bool), 5), labels > 0)


@pytest.mark.parametrize("seed", range(5))
def test_absorbing_leaves_connected_parts_with_enough_valid_pixels(seed):
    random = np.random.default_rng(seed)
    labels, valid = random.integers(0, 4, (30, 41)), random.random((30, 41)) < 0.7
    parts = absorb_small(labels, valid, 12)
    assert np.bincount(parts[valid], minlength=parts.max() + 1).min() >= 12
    assert label(parts + 1, connectivity=1).max() == parts.max() + 1 > 5


def test_an_image_smaller_than_the_smallest_part_is_one_part():
    assert not absorb_small(np.arange(6).reshape(2, 3), np.ones((2, 3), bool), 100).any()


def test_border_sums_of_a_small_case():
    lengths, sums = border_sums(np.array([[0, 1], [0, 2]]), np.array([[1, 3], [5, 9]]))
    assert lengths.tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert sums.tolist() == [[0, 2, 7], [2, 0, 6], [7, 6, 0]]


def test_an_enlarged_disc_is_rounder_than_its_repeated_pixels():
    def disc(side):
        return (np.hypot(*(np.indices((side, side)) + 0.5) / side - 0.5) < 0.37).astype(int)

    smooth, repeated = enlarge_smoothly(disc(40), (240, 240)), np.kron(disc(40), np.ones((6, 6)))
    assert (smooth != disc(240)).sum() < 0.6 * (repeated != disc(240)).sum()
