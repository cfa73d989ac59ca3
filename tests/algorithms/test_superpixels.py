import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import watershed

from texseg.algorithms.superpixels import (
    border_pairs,
    neighbouring_pixels,
    resize_superpixels,
    watershed_superpixels,
)


def hills(shape, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3).astype(np.float32)


@pytest.mark.parametrize("shape", [(60, 80), (1, 200), (200, 1), (40, 2)])
def test_basins_are_those_of_scikit_image(shape):
    relief = hills(shape)
    seeds = ndimage.label(relief == ndimage.minimum_filter(relief, 7, mode="nearest"))[0]
    ids = watershed_superpixels(relief, np.ones(shape, bool), 7)
    assert (ids + 1 == watershed(relief, seeds)).mean() > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_every_superpixel_is_connected_and_holds_a_valid_pixel(seed):
    valid = hills((50, 70), seed + 10) > 0
    ids = watershed_superpixels(hills(valid.shape, seed), valid, 5)
    assert ids.min() == 0
    assert np.array_equal(np.unique(ids[valid]), np.arange(ids.max() + 1))
    assert all(ndimage.label(ids == own)[1] == 1 for own in range(ids.max() + 1))


def test_borders_are_listed_once_and_do_not_wrap_around_rows():
    ids = np.array([[0, 1, 2], [0, 1, 1]], np.int32)
    pairs, border = border_pairs(ids, *neighbouring_pixels(ids))
    assert pairs.tolist() == [[0, 1], [1, 2]]
    assert np.bincount(border).tolist() == [2, 2]


def test_an_enlarged_border_follows_the_ridge_more_closely_than_blocks_do():
    def radius(side):
        return np.hypot(*(np.mgrid[:side, :side] + 0.5) / side - 0.5)

    ids, exact = (radius(40) > 0.3).astype(np.int32), radius(160) > 0.3
    smooth = resize_superpixels(ids, np.exp(-(((radius(40) - 0.3) * 20) ** 2)).astype(np.float32), (160, 160))
    blocks = cv2.resize(ids, (160, 160), interpolation=cv2.INTER_NEAREST)
    assert (smooth != exact).sum() < 0.7 * (blocks != exact).sum()


@pytest.mark.parametrize("period", [2, 3, 4, 8])
def test_a_relief_that_repeats_exactly_gives_few_superpixels(period):
    relief = np.tile(np.random.default_rng(0).random((period, period), np.float32), (240 // period,) * 2)
    assert watershed_superpixels(relief, np.ones(relief.shape, bool), 7).max() < 64 + relief.size / 100
