import numpy as np
import pytest
from label_files import marks_from_array
from scipy.ndimage import gaussian_filter

import texseg
from texseg.algorithms.candidates import Bank, Candidate
from texseg.algorithms.grids import cell_means
from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.scene import Reach
from texseg.settings import resolve

pytestmark = pytest.mark.filterwarnings("error")


def paint(truth, bands=1, seed=0):
    """Class 2 is fine noise, class 7 coarse noise and class 9 stripes, all equally bright."""
    noise = np.random.default_rng(seed).normal(size=(*truth.shape, bands))
    coarse = gaussian_filter(noise, (1.5, 1.5, 0)) * 5
    stripes = np.sin(np.arange(truth.shape[1]) * 1.1)[:, None] + noise / 3
    textures = np.select([truth[..., None] == 2, truth[..., None] == 7], [noise, coarse], stripes)
    return (128 + 30 * textures).clip(0, 255).astype(np.uint8)


def click(truth, count=5):
    labels, random = np.zeros_like(truth), np.random.default_rng(1)
    for class_id in np.unique(truth):
        labels.flat[random.choice(np.flatnonzero(truth == class_id), count, replace=False)] = class_id
    return labels


def segment(image, labels, **settings):
    return texseg.segment(image, labels, method="cfs-sc", **settings)


def taught(image, labels, **settings):
    (recipe,) = resolve(["cfs-sc"], settings)
    raster = from_array(image, recipe.reading)
    return Course(recipe, [Example(raster, marks_from_array(labels, raster))])


TRUTH = np.repeat([[2] * 72 + [7] * 72 + [9] * 72], 96, axis=0).astype(np.uint8)
IMAGE, CLICKS = paint(TRUTH), click(TRUTH)


@pytest.mark.parametrize(("bands", "features"), [(1, 42), (2, 100), (3, 180), (5, 285)])
def test_textures_are_told_apart_in_any_number_of_bands(bands, features):
    course = taught(paint(TRUTH, bands), CLICKS)
    names, maps = course.result("features").state["feature"], course.result("features").maps[0]["features"]
    assert len(set(names)) == len(maps) == features
    assert (course.outputs()["labels"] == TRUTH).mean() > 0.93


def test_rgb_has_the_three_families_of_the_paper():
    families = [one.name.split("_")[0] for one in Bank(3, 23, 256, 4).candidates()]
    assert families == ["haralick"] * 84 + ["gabor"] * 84 + ["colour"] * 12


def test_a_new_family_needs_only_its_declaration(monkeypatch):
    def slopes(bank, planes, keys):
        return (cell_means(np.abs(np.gradient(planes[band], axis=1)), bank.stride) for band in keys)

    family = [Candidate("slope", slopes, 0, Reach(1, 4))]
    monkeypatch.setattr(Bank, "candidates", lambda bank: family)
    image = np.random.default_rng(0).integers(0, 256, (96, 128), np.uint8)
    image[:, 64:] = 128
    model = texseg.fit([image], [[(20, 20, 1), (30, 70, 1), (100, 50, 2)]], "cfs-sc")
    assert model.predict(image[:, ::-1])[50, [5, 120]].tolist() == [2, 1]


def test_a_subset_of_the_features_has_the_values_of_the_whole_bank():
    bank, pixels = Bank(3, 23, 256, 4), paint(TRUTH, 3).astype(np.float32) / 255
    order = np.random.default_rng(0).permutation(180)[:25]
    subset = bank.compute(pixels, [bank.candidates()[index] for index in order])
    np.testing.assert_array_equal(subset, bank.compute(pixels, bank.candidates())[order])


@pytest.mark.parametrize(
    "settings",
    [
        *({"score": score} for score in ("c1", "c2", "c3", "c4", "c5", "none")),
        {"clustering": "kmeans"},
        {"refine": "none"},
        {"refine": "learned"},
        {"cell": 1, "window": 11, "grey_levels": 16},
        {"cell": "2", "sigma": "1", "samples": "100"},
    ],
    ids=str,
)
def test_every_variant_segments_the_mosaic(settings):
    assert (segment(IMAGE, CLICKS, **settings) == TRUTH).mean() > 0.88


@pytest.mark.parametrize("settings", [{"cell": 3}, {"window": 10}], ids=str)
def test_a_setting_between_the_valid_ones_is_refused(settings):
    with pytest.raises(texseg.InputError, match=next(iter(settings))):
        segment(IMAGE, CLICKS, **settings)


def test_the_number_of_features_is_at_the_minimum_unless_it_is_set():
    select = taught(IMAGE, CLICKS, rank_all=True).result("select").state
    assert sorted(select["ranking"]) == list(range(42))
    assert len(select["selected"]) == select["score_curve"].argmin() + 1
    fixed = taught(IMAGE, CLICKS, n_features=30).result("select").state
    np.testing.assert_array_equal(fixed["selected"], select["ranking"][:30])
    assert len(taught(IMAGE, CLICKS, n_features=999).result("select").state["selected"]) == 42


def test_a_scribble_over_everything_is_thinned_to_half_of_the_samples():
    labels = taught(IMAGE, TRUTH).result("sample").state["sample_label"]
    assert np.bincount(labels).tolist() == [150, 50, 50, 50]


def test_threads_change_nothing():
    image = paint(TRUTH, 3)
    np.testing.assert_array_equal(segment(image, CLICKS, threads=1), segment(image, CLICKS, threads=2))


def test_links_between_the_clicks_give_the_regions_of_the_clicks():
    y, x = CLICKS.nonzero()
    i, j = np.triu_indices(len(y), 1)
    links = np.stack([x[i], y[i], x[j], y[j], CLICKS[y[i], x[i]] == CLICKS[y[j], x[j]]], axis=1)
    ids = np.array([0, *dict.fromkeys(CLICKS[y, x])])
    assert (ids[segment(IMAGE, links, classes=3)] == segment(IMAGE, CLICKS)).mean() > 0.999


def test_values_under_the_mask_change_nothing():
    mask = np.ones(TRUTH.shape, bool)
    mask[30:60, 50:100] = False
    labels = segment(IMAGE, CLICKS * mask, mask=mask)
    np.testing.assert_array_equal(labels, segment(IMAGE * mask[..., None], CLICKS * mask, mask=mask))
    assert (labels == TRUTH * mask).mean() > 0.9


@pytest.mark.parametrize("shape", [(1, 2), (3, 5), (8, 5000), (70, 1)])
@pytest.mark.parametrize("spread", [0, 255])
def test_tiny_long_and_constant_images_get_labels(shape, spread):
    image = np.random.default_rng(0).integers(0, spread + 1, (*shape, 3), np.uint8)
    labels = np.zeros(shape, np.uint8)
    labels[0, 0], labels[-1, -1] = 2, 7
    result = segment(image, labels)
    assert result.shape == shape
    assert set(result.flat) == {2, 7}


def test_a_flat_half_is_told_from_a_noisy_one():
    truth = TRUTH[:, :144]
    assert (segment(paint(truth) * (truth == 2)[..., None], click(truth)) == truth).mean() > 0.93


def test_a_label_is_the_likeliest_class():
    outputs = taught(np.random.default_rng(0).random(TRUTH.shape), CLICKS).outputs()
    index = np.searchsorted([2, 7, 9], outputs["labels"])
    probabilities = outputs["probabilities"]
    np.testing.assert_array_equal(
        np.take_along_axis(probabilities, index[None], 0)[0], probabilities.max(axis=0)
    )
    assert abs(probabilities.sum(axis=0, dtype=int) - 255).max() <= 2


def test_a_pooled_model_knows_classes_that_each_image_lacks(tmp_path):
    truths = [TRUTH[:, :144], TRUTH[:, 72:]]
    model = texseg.fit([paint(truth) for truth in truths], [click(truth) for truth in truths], "cfs-sc")
    model.save(tmp_path / "model.zarr")
    other = np.ascontiguousarray(TRUTH[:, ::-1])
    assert (texseg.load(tmp_path / "model.zarr").predict(paint(other, seed=5)) == other).mean() > 0.9


def test_tiles_leave_no_seams_and_a_disc_across_four_is_seen_whole():
    y, x = np.indices((640, 700))
    truth = np.where(x + y / 3 > 600, 9, 2).astype(np.uint8)
    labels = click(truth, 10)
    disc = np.hypot(y - 256, x - 256) < 34  # each quarter alone is small enough to be merged away
    truth[disc] = 9
    image = paint(truth)
    one, other = (segment(image, labels * ~disc, tile=side) for side in (256, 384))
    assert (one != other).mean() < 0.001
    assert (one == truth).mean() > 0.97
    assert (one[236:276, 236:276] == 9).all()
