import numpy as np
import pytest

from texseg.algorithms.levelling import contrast_gain, fit_contrast

NOISE = np.random.default_rng(0).normal(size=(3, 200, 240)).astype(np.float32)
VALID = np.ones(NOISE.shape[1:], bool)


def test_a_faint_and_a_strong_stain_get_about_the_same_contrast():
    images = [50 + strength * NOISE for strength in (8, 20)]
    learned = fit_contrast(images, [VALID] * 2)
    faint, strong = (((planes - 50) * contrast_gain(planes, *learned)).std() for planes in images)
    assert faint == pytest.approx(strong, rel=0.12)


@pytest.mark.parametrize("images", [[8 * NOISE], [8 * NOISE[:1], 20 * NOISE[:1]], [0 * NOISE] * 2])
def test_single_grey_and_blank_images_keep_their_contrast(images):
    assert (contrast_gain(images[0], *fit_contrast(images, [VALID] * len(images))) == 1).all()
