import numpy as np
import pytest
from skimage.measure import label, regionprops

from texseg.algorithms.regions import connected_regions, merge_small_regions


def speckle(shape, seed=0):
    return np.random.default_rng(seed).integers(1, 4, shape).astype(np.uint16)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (40, 57)])
def test_regions_equal_those_of_scikit_image(shape):
    labels = speckle(shape)
    regions, table = connected_regions(labels)
    np.testing.assert_array_equal(regions + 1, label(labels, connectivity=1))
    for row, region in zip(table, regionprops(regions + 1), strict=True):
        assert row.tolist() == [
            labels[*region.coords[0]],
            region.area,
            *np.subtract(region.bbox, (0, 0, 1, 1)),
        ]


def test_a_small_region_joins_its_largest_neighbour():
    labels = np.array([[1] * 5 + [3] * 2 + [2] * 6])
    assert merge_small_regions(labels, 2).tolist() == [[1] * 5 + [2] * 8]
    assert merge_small_regions(labels, 1).tolist() == labels.tolist()


def test_two_small_neighbours_do_not_swap():
    assert merge_small_regions(np.array([[1, 1, 2, 2]]), 10).tolist() == [[1] * 4]


@pytest.mark.parametrize("max_side", [None, 100])
@pytest.mark.parametrize("shape", [(60, 50), (200, 1)])
def test_no_small_region_is_left(shape, max_side):
    merged = merge_small_regions(speckle(shape), 20, max_side=max_side)
    assert connected_regions(merged)[1][:, 1].min() > 20


def test_the_mask_neither_gives_nor_takes():
    labels = np.array([[0] * 6 + [1] + [2] * 4 + [0] + [2] * 4 + [0, 3]])
    assert merge_small_regions(labels, 2).tolist() == [[0] * 6 + [2] * 5 + [0] + [2] * 4 + [0, 3]]


def test_a_region_with_a_kept_pixel_stays():
    labels = np.array([[1] * 5 + [2] + [1] * 5 + [2]])
    assert merge_small_regions(labels, 2, keep=([0], [5])).tolist() == [[1] * 5 + [2] + [1] * 6]


def test_with_a_longest_side_long_regions_stay_and_the_longest_border_wins():
    labels = np.ones((20, 20), int)
    labels[:, 14:], labels[5:8, 13:17], labels[15, :10] = 2, 3, 4
    merged = merge_small_regions(labels, 15, max_side=8)
    assert (merged[5:8, 13:17] == 2).all()
    assert (merged[15, :10] == 4).all()
