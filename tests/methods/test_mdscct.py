import numpy as np
import pytest
from skimage import data
from skimage.measure import label

import texseg
from texseg.algorithms.partitions import majority
from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.scene import Marks
from texseg.settings import resolve


def segment(image, **settings):
    return texseg.segment(image, method="mdscct", **settings)


def quadrants(shape):
    y, x = np.indices(shape)
    return 2 * (y >= 0.45 * shape[0]) + (x >= 0.55 * shape[1])


def mosaic(truth, bands):
    random = np.random.default_rng(0)
    means = np.array([np.roll([0.2, 0.4, 0.6, 0.8], band) for band in range(bands)]).T
    return (means[truth] + random.normal(0, 0.04, (*truth.shape, bands))).squeeze()


def agreement(labels, truth):
    """The share of pixels in the regions that best match the true ones, each of which is used once."""
    best = {np.bincount(labels[truth == t]).argmax(): t for t in np.unique(truth)}
    return sum(((labels == region) & (truth == t)).sum() for region, t in best.items()) / truth.size


@pytest.fixture(scope="module")
def photograph():
    return data.astronaut()[::3, ::3]


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 9])
def test_noisy_blocks_are_found_with_any_number_of_bands(bands):
    truth = quadrants((120, 150))
    assert agreement(segment(mosaic(truth, bands)), truth) > 0.95


def test_grey_textures_of_one_mean_are_told_apart():
    truth = quadrants((128, 128)) % 2
    image = 128 + np.random.default_rng(0).normal(0, np.where(truth, 30, 3))
    assert agreement(segment(image.clip(0, 255).astype(np.uint8)), truth) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (3, 5, 3), (60, 80), (60, 80, 3), (8, 5000, 4)])
def test_a_constant_image_is_one_region(shape):
    np.testing.assert_array_equal(segment(np.full(shape, 90, np.uint8)), np.ones(shape[:2]))


@pytest.mark.parametrize("shape", [(8, 5000), (5000, 8), (1, 900)])
def test_a_very_long_image_is_cut_where_it_changes(shape):
    truth = (np.indices(shape).max(axis=0) > 0.4 * max(shape)).astype(int)
    assert agreement(segment(mosaic(truth, 3).reshape(*shape, 3)), truth) > 0.95


def test_values_under_the_mask_change_nothing(photograph):
    mask = np.hypot(*np.indices(photograph.shape[:2]) - 80) < 70
    labels = segment(photograph, mask=mask)
    np.testing.assert_array_equal(segment(photograph * mask[..., None], mask=mask), labels)
    np.testing.assert_array_equal(labels > 0, mask)
    np.testing.assert_array_equal(np.unique(labels), np.arange(labels.max() + 1))


def test_one_valid_pixel_is_one_region(photograph):
    mask = np.zeros(photograph.shape[:2], bool)
    mask[41, 50] = True
    np.testing.assert_array_equal(segment(photograph, mask=mask), mask)


def test_regions_are_connected_and_the_same_on_any_number_of_threads():
    labels = segment(data.astronaut(), threads=1)
    np.testing.assert_array_equal(segment(data.astronaut(), threads=2), labels)
    assert label(labels, connectivity=1).max() == labels.max() > 5


@pytest.mark.parametrize(
    "ablation",
    [
        {"variant": "no-contours"},
        {"variant": "md2s"},
        {"merging": False},
        {"refinement": False},
        {"kmax": 16},
    ],
    ids=str,
)
def test_each_ablation_changes_the_result_and_keeps_unlike_blocks_apart(photograph, ablation):
    assert (segment(photograph, grouping=False, **ablation) != segment(photograph, grouping=False)).any()
    truth = quadrants((120, 150))
    assert (majority(truth, segment(mosaic(truth, 3), **ablation).astype(int)) == truth).mean() > 0.95


def test_grouping_and_merging_each_leave_fewer_regions(photograph):
    counts = [
        segment(photograph, **settings).max() for settings in ({}, {"grouping": False}, {"merging": False})
    ]
    assert counts[0] < counts[1] < counts[2]


def test_the_soft_map_is_made_on_request_and_holds_the_borders_of_the_labels(photograph):
    (recipe,) = resolve(["mdscct"], {})
    course = Course(recipe, [Example(from_array(photograph, recipe.reading), Marks())])
    labels = course.outputs()["labels"][..., :, :]
    assert "boundaries" not in course.results
    soft = course.result("boundaries").maps[0]["boundaries"]
    assert soft.dtype == np.uint8 and len(np.unique(soft)) > 5
    assert soft[:, :-1][labels[:, :-1] != labels[:, 1:]].min() >= 255 // 11
