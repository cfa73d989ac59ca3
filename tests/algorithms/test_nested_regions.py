from itertools import pairwise

import numpy as np
from scenes import two_textures

from texseg.algorithms import nested_regions, texture_bank
from texseg.algorithms.colour import lab_planes
from texseg.algorithms.nested_regions import COUNTS, FLOOR, OWN_SHARE, SAY, region_costs

IDS = (np.arange(40)[:, None] // 10 * 4 + np.arange(39) // 10).astype(np.uint16)  # 4 x 4 superpixels
CUTS = np.array([np.arange(16) % 4 // 2, np.arange(16) % 4], np.uint16) + 1  # halves, and columns
FOUND = {"superpixels": IDS, "cuts": CUTS, "clarity": np.array(1)}
VALID = np.ones((20, 20), bool)


def halves(classes):
    coarse = np.full((classes, 20, 20), 0.01, np.float32)
    coarse[0, :, :10] = coarse[1, :, 10:] = 1
    return coarse


def regions_of(pixels):
    planes = lab_planes(pixels.astype(np.float32))
    palette = texture_bank.fit_palette(planes.reshape(3, -1).T[::50])
    features, valid = texture_bank.describe(planes, palette), np.ones(planes.shape[1:], bool)
    return nested_regions.nested_regions(planes, valid, features, len(palette))


def test_the_regions_of_noise_have_no_say():
    found = regions_of(np.random.default_rng(0).random((200, 200, 3)))
    assert found["clarity"] == 0
    assert not region_costs(halves(2), VALID, FOUND | {"clarity": found["clarity"]}).any()


def test_a_wide_blank_background_is_few_superpixels():
    pixels = np.ones((800, 800, 3))
    pixels[:96, :128] = two_textures()[0] / 255
    assert regions_of(pixels)["cuts"].shape[1] < 7000


def test_cuts_are_nested_and_have_their_counts():
    found = regions_of(np.tile(two_textures()[0], (3, 2, 1)) / 255)
    ids, cuts = found["superpixels"], found["cuts"]
    assert ids.shape == (288, 256)
    assert found["clarity"] == 1
    assert [len(set(own)) for own in cuts] == [min(count, ids.max() + 1) for count in COUNTS]
    for coarser, finer in pairwise(cuts):
        assert len(set(zip(coarser, finer, strict=True))) == len(set(finer))


def test_costs_come_from_the_mean_probabilities_of_a_cells_regions():
    coarse, valid = halves(2), np.random.default_rng(0).random((20, 20)) < 0.7
    coarse[:, 3:5, 3:5] = [[[0.2]], [[0.8]]]
    coarse /= coarse.sum(axis=0)
    shares = np.zeros(coarse.shape)
    for regions in CUTS[:, IDS[::2, ::2]]:
        for region in np.unique(regions):
            shares[:, regions == region] += coarse[:, (regions == region) & valid].mean(axis=1)[:, None] / 2
    expected = -SAY * np.log(shares + OWN_SHARE * coarse + FLOOR)
    costs = region_costs(coarse, valid, FOUND)
    assert np.allclose(costs, expected - expected.min(axis=0), atol=1e-3)
    assert costs[1, 3, 3] > 5  # the doubtful patch follows its region


def test_a_class_of_specks_costs_nothing():
    coarse = halves(3)
    coarse[:, ::5, ::5] = [[[0.01]], [[0.01]], [[1]]]
    costs = region_costs(coarse / coarse.sum(axis=0), VALID, FOUND)
    assert not costs[2].any()
    assert costs[1, :, :10].min() > 5
