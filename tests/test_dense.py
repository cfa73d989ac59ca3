import numpy as np
import pytest

import texseg
from texseg.algorithms.haralick import NAMES

NOISE = np.random.default_rng(0).integers(0, 256, (24, 31, 3), np.uint8)


def test_grey_gives_named_float_maps_of_the_image_size():
    maps = texseg.haralick(NOISE[..., 0])
    assert maps.dims == ("feature", "y", "x")
    assert (maps.shape, maps.dtype) == ((14, 24, 31), np.float32)
    assert tuple(maps.feature.values) == NAMES
    assert tuple(texseg.haralick(NOISE[..., 0], mcc=False).feature.values) == NAMES[:13]


def test_rgb_gives_six_matrices_on_one_range():
    maps = texseg.haralick(NOISE, window=5)
    assert len(set(maps.feature.values)) == 84
    np.testing.assert_array_equal(maps.sel(feature="GG_entropy"), texseg.haralick(NOISE[..., 1], window=5)[8])
    assert (maps.sel(feature="RG_contrast") != maps.sel(feature="RR_contrast")).any()


def test_a_checkerboard_gives_the_values_worked_out_by_hand():
    board = np.add.outer(np.arange(9), np.arange(9)) % 2
    features = texseg.haralick(board, window=3, levels=2, offsets=[(0, 1)])[:, 4, 4]
    np.testing.assert_allclose(features, [0.5, 1, -1, 0.25, 0.5, 1, 0, 0, 1, 0, 0, -1, 0.92987, 1], atol=1e-4)


def test_the_range_is_quantised_whatever_the_type():
    grey = NOISE[..., 0]
    for image in (grey.astype(np.uint16) * 257, grey.astype(np.int16) - 100, grey * 0.25 - 3):
        np.testing.assert_array_equal(texseg.haralick(image, levels=32), texseg.haralick(grey, levels=32))


def test_the_maps_turn_with_the_image():
    turned = texseg.haralick(np.rot90(NOISE), window=7, levels=16)
    upright = texseg.haralick(NOISE, window=7, levels=16).values
    np.testing.assert_allclose(turned, np.rot90(upright, axes=(1, 2)), rtol=1e-5, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (8, 700)])
def test_a_constant_image_has_the_documented_values(shape):
    maps = texseg.haralick(np.full(shape, 7.0)).values
    assert maps.shape == (14, *shape)
    np.testing.assert_allclose(maps.reshape(14, -1).T - [1, 0, 1, 0, 1, *[0] * 9], 0, atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_the_flat_half_of_an_image_has_the_documented_values():
    image = NOISE[..., 0].copy()
    image[:, :15], image[0, -2:] = 100, (0, 255)
    maps = texseg.haralick(image, window=5).values
    assert np.isfinite(maps).all()
    np.testing.assert_allclose(maps[:, 10, 5], [1, 0, 1, 0, 1, 200, *[0] * 8], atol=1e-6)


def test_only_windows_with_a_missing_pixel_are_nan():
    image = NOISE[..., 0].astype(float)
    image[10, 10] = np.nan
    expected = np.zeros(image.shape, bool)
    expected[8:13, 8:13] = True
    for given in (image, np.ma.masked_array(NOISE[..., 0], np.isnan(image))):
        maps = texseg.haralick(given, window=5).values
        assert (np.isnan(maps) == expected).all()
        np.testing.assert_array_equal(
            maps[:, ~expected], texseg.haralick(NOISE[..., 0], window=5).values[:, ~expected]
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 4},
        {"window": 129},
        {"levels": 1},
        {"levels": 8.5},
        {"offsets": [(0, 0)]},
        {"offsets": (0, 1)},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(texseg.InputError, match=next(iter(settings))):
        texseg.haralick(NOISE, **settings)


@pytest.mark.parametrize("image", [np.zeros(5), np.zeros((0, 4)), np.zeros((3, 40, 50)), "photo.png"])
def test_what_is_no_image_is_refused(image):
    with pytest.raises(texseg.InputError, match="An image"):
        texseg.haralick(image)
