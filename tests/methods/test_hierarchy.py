import cv2
import numpy as np
import pytest
from scenes import two_textures

import texseg
from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.parallel import use_threads
from texseg.scene import Marks
from texseg.settings import resolve

pytestmark = pytest.mark.filterwarnings("error")

QUARTERS = np.kron([[0, 1], [2, 3]], np.ones((64, 64), int))
BLOCKS = np.array([(200, 30, 30), (30, 200, 30), (30, 30, 200), (220, 220, 50)], np.uint8)[QUARTERS]


def agreement(labels, truth):
    """The share of pixels that are right when each true region takes a label of its own."""
    commonest = {region: np.bincount(labels[truth == region]).argmax() for region in np.unique(truth)}
    assert len(set(commonest.values())) == len(commonest)
    return sum((labels[truth == region] == label).sum() for region, label in commonest.items()) / truth.size


def course(image, mask=None, stored=None, **settings):
    (recipe,) = resolve(["hierarchy"], settings)
    return Course(recipe, [Example(from_array(image, recipe.reading, mask), Marks())], stored=stored)


def recut(taught, image, mask=None, **settings):
    """The labels from running the last stage alone on the earlier results of ``taught``."""
    again = course(image, mask, taught.result, **settings)
    return again.compute(again.recipe.method.stages[-1]).maps[0]["labels"]


@pytest.mark.parametrize("bands", [1, 2, 3, 5])
def test_two_textures_are_found_in_any_number_of_bands(bands):
    image, truth = two_textures(bands=bands)
    assert agreement(texseg.segment(image), truth) > 0.97


def test_a_difference_in_the_last_band_alone_is_found():
    image = np.random.default_rng(0).normal(100, 5, (128, 128, 6))
    image[:, 64:, 5] += 60
    assert agreement(texseg.segment(image, regions=2), QUARTERS % 2) > 0.97


def test_flat_colour_blocks_are_four_regions_on_any_number_of_threads():
    results = []
    for threads in (1, 2, 2):
        with use_threads(threads):
            results.append(texseg.segment(BLOCKS))
    assert all(np.array_equal(results[0], labels) for labels in results)
    assert results[0].max() == 4
    assert agreement(results[0], QUARTERS) > 0.99


def test_stripes_that_differ_only_in_direction_are_told_apart():
    y, x = np.mgrid[:256, :256]
    image = (128 + 100 * np.sin(np.where(x < 128, x, y) * 0.8)).astype(np.uint8)
    assert agreement(texseg.segment(image), x < 128) > 0.97


def test_half_constant_and_half_noise_are_two_regions():
    image = np.where(QUARTERS % 2, np.random.default_rng(0).integers(0, 256, QUARTERS.shape), 128)
    labels = texseg.segment(image.astype(np.uint8))
    assert labels.max() == 2
    assert agreement(labels, QUARTERS % 2) > 0.97


@pytest.mark.parametrize("settings", [{}, {"regions": 3}, {"level": 0}])
def test_a_constant_image_is_one_region(settings):
    assert (texseg.segment(np.full((20, 30, 3), (9, 90, 200), np.uint8), **settings) == 1).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1, 3), (3, 5), (2, 2, 4), (8, 5000), (3000, 1, 3)])
def test_tiny_and_very_long_images_work(shape):
    labels = texseg.segment(np.random.default_rng(0).integers(0, 256, shape, np.uint8), regions=2)
    assert labels.shape == shape[:2]
    assert set(np.unique(labels)) in ({1}, {1, 2})


def test_a_long_strip_is_cut_where_it_changes():
    truth = np.broadcast_to(np.arange(5000) > 2000, (8, 5000))
    image = np.random.default_rng(0).normal(60 + 120 * truth, 5).astype(np.uint8)
    assert agreement(texseg.segment(image), truth) > 0.99


def test_a_large_image_is_analysed_small_and_keeps_smooth_borders():
    truth = cv2.circle(np.zeros((1200, 1500), np.uint8), (700, 600), 400, 1, -1)
    taught = course(truth * 150 + 50)
    assert taught.result("describe").maps[0]["valid"].size < 1.01 * 512**2
    assert agreement(taught.outputs()["labels"][..., :, :], truth) > 0.997


def test_any_count_of_regions_is_met_exactly_and_each_cut_refines_the_last():
    image, _ = two_textures(shape=(160, 200))
    mask = np.ones(image.shape[:2], bool)
    mask[40:120, 60:130] = False
    taught, coarser = course(image, mask), mask
    for count in (1, 2, 3, 7, 30):
        labels = recut(taught, image, mask, regions=count)
        assert np.array_equal(np.unique(labels[mask]), np.arange(1, count + 1))
        assert all(len(np.unique(coarser[labels == label])) == 1 for label in range(1, count + 1))
        coarser = labels


def test_a_level_keeps_the_borders_that_are_stronger_in_the_soft_map():
    image = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(256, 256, 3)), (0, 0), 9)
    taught = course(image)
    soft = taught.result("agglomerate").maps[0]["boundaries"]
    assert soft.dtype == np.uint8
    for level in (0.5, 20.5, 100.5, 255):
        labels = recut(taught, image, level=level / 255)
        padded = np.pad(labels, (0, 1), "edge")
        assert np.array_equal((padded[1:, :-1] != labels) | (padded[:-1, 1:] != labels), soft > level)


def test_values_under_the_mask_change_nothing():
    image, truth = two_textures()
    mask = np.ones(truth.shape, bool)
    mask[30:60, :40] = mask[:, 100:104] = False
    labels = texseg.segment(image, mask=mask, regions=2)
    assert np.array_equal(labels, texseg.segment(image * mask[..., None], mask=mask, regions=2))
    assert np.array_equal(labels > 0, mask)
    assert agreement(labels[mask], truth[mask]) > 0.97


def test_one_valid_pixel_is_one_region():
    image, truth = two_textures()
    mask = np.zeros(truth.shape, bool)
    mask[50, 70] = True
    assert np.array_equal(texseg.segment(image, mask=mask, regions=2), mask)
