import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data

import texseg

pytestmark = pytest.mark.filterwarnings("error")


def layout(side=192):
    """A disc (9) across a slanted border (2 and 7)."""
    y, x = np.mgrid[:side, :side] / side
    return np.select([np.hypot(y - 0.55, x - 0.5) < 0.25, x + y / 3 < 0.6], [9, 2], 7).astype(np.uint8)


def mosaic(truth, bands=1, seed=0, brightness=128):
    """Equally bright textures in the last band: grain (2), streaks (7) and blotches (any other)."""
    noise = np.random.default_rng(seed).normal(size=(*truth.shape, bands))
    grain, streaks, blotches = (gaussian_filter(noise[..., -1], sigma) for sigma in (0.5, (2, 0.5), 1.5))
    noise /= 4
    noise[..., -1] = np.select([truth == 2, truth == 7], [1.5 * grain, 3 * streaks], 5 * blotches)
    return (brightness + 15 * noise).clip(0, 255).astype(np.uint8)


def draw(truth, count=5, where=True):
    labels, random = np.zeros_like(truth), np.random.default_rng(2)
    for own in np.unique(truth):
        labels.flat[random.choice(np.flatnonzero((truth == own) & where), count, replace=False)] = own
    return labels


TRUTH = layout()
IMAGE = mosaic(TRUTH)


@pytest.mark.parametrize("bands", [1, 2, 3, 6])
def test_texture_in_any_one_band_is_segmented(bands):
    assert (texseg.segment(mosaic(TRUTH, bands), draw(TRUTH)) == TRUTH).mean() > 0.94


@pytest.mark.parametrize(("count", "least"), [(1, 0.85), (2, 0.9), (5000, 0.99)])
def test_any_number_of_marks_teaches_and_each_keeps_its_label(count, least):
    labels = draw(TRUTH, count)
    result = texseg.segment(IMAGE, labels)
    assert (result == TRUTH).mean() > least
    assert (result == labels)[labels > 0].all()


def test_contours_place_a_boundary_between_real_textures_better():
    truth = layout(384)
    image = np.select(
        [truth == 2, truth == 7],
        [data.brick()[:384, :384], data.grass()[:384, :384]],
        data.gravel()[:384, :384],
    )
    errors = [(texseg.segment(image, draw(truth), contours=own) != truth).mean() for own in (True, False)]
    assert errors[0] < 0.8 * errors[1]


def test_specks_outlast_the_regions_around_them():
    random, truth = np.random.default_rng(0), np.where(layout(256) == 9, 2, 1).astype(np.uint8)
    for place in random.integers(0, 256, (60, 2)).tolist():
        cv2.circle(truth, place, 4, 3, -1)
    image = np.array([0, 100, 150, 220])[truth] + random.normal(0, 8, truth.shape)
    assert (texseg.segment(image, draw(truth))[truth == 3] == 3).mean() > 0.8


def test_clicked_specks_are_found_beside_a_large_region_of_their_class():
    random, specks, large = np.random.default_rng(0), np.zeros((384, 384), np.uint8), layout(384) == 9
    places = random.integers(8, 376, (40, 2))
    for place in places.tolist():
        cv2.circle(specks, place, 6, 1, -1)
    truth = 1 + (specks | large)
    labels, apart = draw(truth, where=specks == 0), places[~large[places[:, 1], places[:, 0]]]
    labels[apart[:3, 1], apart[:3, 0]] = 2
    result = texseg.segment(80 * truth + random.normal(0, 8, truth.shape), labels)
    assert (result[(specks > 0) & ~large] == 2).mean() > 0.7


def test_one_wrong_click_does_little_harm():
    labels = draw(TRUTH)
    labels[20, 20] = 7
    result = texseg.segment(IMAGE, labels)
    assert result[20, 20] == 7
    assert (result == TRUTH).mean() > 0.92


@pytest.mark.parametrize("discs", [2, 4])
def test_clicks_bunched_on_one_region_find_the_others(discs):
    truth = np.full((256, 256), 2, np.uint8)
    for centre in [(60, 60), (196, 196), (60, 196), (196, 60)][:discs]:
        cv2.circle(truth, centre, 36, 9, cv2.FILLED)
    corner = np.indices(truth.shape).max(axis=0) < 110
    assert (texseg.segment(mosaic(truth), draw(truth, where=corner)) == truth).mean() > 0.96


def test_small_spots_survive_the_smoothing():
    truth, random = np.ones((200, 200), np.uint8), np.random.default_rng(0)
    for centre in random.integers(5, 195, (40, 2)).tolist():
        cv2.circle(truth, centre, 4, 2, cv2.FILLED)
    result = texseg.segment(random.normal(150 - 40.0 * truth, 10), draw(truth))
    assert (result[truth == 2] == 2).mean() > 0.85
    assert (result == truth).mean() > 0.95


def test_an_enlarged_image_gives_the_enlarged_result():
    labels = np.zeros((576, 576), np.uint8)
    labels[1::3, 1::3] = draw(TRUTH)
    result = texseg.segment(cv2.resize(IMAGE, labels.shape, interpolation=cv2.INTER_CUBIC), labels)
    assert (result[1::3, 1::3] == texseg.segment(IMAGE, draw(TRUTH))).mean() > 0.97


def test_values_under_the_mask_change_nothing():
    mask = np.indices(TRUTH.shape).sum(axis=0) > 90
    labels = draw(TRUTH, where=mask)
    result = texseg.segment(IMAGE, labels, mask=mask)
    assert np.array_equal(result, texseg.segment(IMAGE * mask[..., None], labels, mask=mask))
    assert (result == TRUTH * mask).mean() > 0.95


@pytest.mark.parametrize("shape", [(1, 2), (3, 5), (8, 5000), (60, 50, 3)])
@pytest.mark.parametrize("noisy_share", [0, 0.5, 1])
def test_odd_and_constant_images_get_a_result(shape, noisy_share):
    image, labels = np.random.default_rng(0).random(shape), np.zeros(shape[:2], np.uint8)
    image[:, int(noisy_share * shape[1]) :] = 0.5
    labels[0, 0], labels[-1, -1] = 1, 2
    assert set(np.unique(texseg.segment(image, labels))) == {1, 2}


def test_links_alone_find_the_classes():
    labels = draw(TRUTH)
    points = np.argwhere(labels)
    links = [(*a[::-1], *b[::-1], labels[*a] == labels[*b]) for i, a in enumerate(points) for b in points[:i]]
    result = texseg.segment(IMAGE, np.array(links, int), classes=3)
    assert sum(np.bincount(TRUTH[result == own]).max() for own in (1, 2, 3)) > 0.95 * TRUTH.size


def test_a_model_carries_over_to_a_brighter_image_that_lacks_a_class():
    truth = layout(352)
    model = texseg.fit([mosaic(truth, seed=seed, brightness=100) for seed in (1, 2)], [draw(truth)] * 2)
    other = np.minimum(truth.T, 7)
    image = mosaic(other, brightness=150)
    result, probabilities = model.predict(image), model.predict_proba(image)
    assert (result == other).mean() > 0.96
    assert np.array_equal(np.array([2, 7, 9])[np.argmax(probabilities, axis=2)], result)


def test_images_of_one_class_each_teach_a_difference_of_brightness():
    flat, truth = np.full((352, 352), 2, np.uint8), np.where(layout(352) == 2, 1, 2)
    images = [mosaic(flat, seed=level, brightness=level) for level in (80, 160)]
    model = texseg.fit(images, [draw(flat) // 2, draw(flat)])
    assert (model.predict(np.where(truth[..., None] == 1, *images)) == truth).mean() > 0.95


def test_another_tile_size_changes_under_a_thousandth():
    truth = layout(640)
    first, second = (texseg.segment(mosaic(truth), draw(truth), tile=side) for side in (256, 384))
    assert (first != second).mean() < 0.001
    assert (first == truth).mean() > 0.98


def test_smoothing_shortens_the_boundaries():
    results = (texseg.segment(IMAGE, draw(TRUTH), smoothing=value) for value in (0, 1))
    rough, smooth = (
        np.count_nonzero(np.diff(result)) + np.count_nonzero(np.diff(result.T)) for result in results
    )
    assert smooth < rough
