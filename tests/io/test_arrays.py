import numpy as np
import pytest
import xarray as xr
from pictures import noise, read_all
from PIL import Image

from texseg import InputError
from texseg.io.arrays import from_array
from texseg.scene import Window
from texseg.settings import Reading

pytestmark = pytest.mark.filterwarnings("error")

RGB = noise(20, 30, 3)
USED = noise(20, 30, seed=1) > 50


def read(image, mask=None, **settings):
    return read_all(from_array(image, Reading(**settings), mask))


@pytest.mark.parametrize(
    "image",
    [
        RGB.tolist(),
        RGB.astype(">u2"),
        RGB.astype(np.float16),
        np.asfortranarray(RGB),
        np.dstack([RGB, np.full((20, 30), 255, np.uint8)]),
        np.dstack([RGB, np.ones((20, 30))]),
        Image.fromarray(RGB).convert("CMYK"),
        xr.DataArray(np.moveaxis(RGB, 2, 0), dims=("band", "y", "x")),
        xr.DataArray(RGB.T[None], dims=("time", "wavelength", "lon", "lat")),
        xr.DataArray(RGB),
    ],
)
def test_arrays_of_any_kind_give_their_values(image):
    pixels, valid = read(image)
    np.testing.assert_array_equal(pixels, RGB)
    assert valid is None and pixels.dtype.isnative and pixels.flags.c_contiguous


def test_true_is_white():
    np.testing.assert_array_equal(read(USED)[0][..., 0], USED * 255)


def test_a_fourth_band_that_varies_is_data():
    pixels, valid = read(np.dstack([RGB, USED * np.uint8(255)]))
    assert pixels.shape[2] == 4 and valid is None


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        (RGB, USED),
        (RGB, USED * 7.5),
        (np.dstack([RGB[..., :2], np.where(USED, 3, np.nan)]), None),
        (np.ma.masked_array(RGB, np.dstack([~USED, USED & False, USED & False])), None),
        (xr.DataArray(np.where(USED, 5, -1), dims=("y", "x"), attrs={"_FillValue": np.int16(-1)}), None),
        (Image.fromarray(np.dstack([RGB, USED * np.uint8(255)])), None),
    ],
)
def test_every_way_to_mask_an_array_counts(image, mask):
    np.testing.assert_array_equal(read(image, mask)[1], USED)


def test_the_reading_settings_apply():
    np.testing.assert_array_equal(read(RGB, bands=(3, 1))[0], RGB[..., [2, 0]])
    np.testing.assert_array_equal(read(np.moveaxis(RGB, 2, 0), z=1)[0], RGB[..., 1:2])
    np.testing.assert_array_equal(read(np.stack([~RGB, RGB]), t=1)[0], RGB)
    np.testing.assert_array_equal(read(RGB, z=1)[0], RGB)
    info = from_array(RGB, Reading(pixel_size=(2, 3), pixel_unit="mm")).info
    assert (info.pixel_size, info.pixel_area, info.unit) == ((3, 2), 6, "mm")


def test_a_lazy_array_is_only_sliced():
    class Lazy:
        shape, dtype = (100_000, 100_000, 3), RGB.dtype

        def __getitem__(self, key):
            return RGB[key]

    np.testing.assert_array_equal(from_array(Lazy(), Reading()).read(Window(2, 3, 9, 8))[0], RGB[2:9, 3:8])


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (3, 5, 7), (8, 5000, 3), (30, 40, 200)])
def test_tiny_long_and_deep_arrays_are_images(shape):
    assert from_array(np.zeros(shape), Reading()).info.shape == shape[:2]


@pytest.mark.parametrize(
    ("image", "mask", "message"),
    [
        (np.zeros(9), None, "shape"),
        (None, None, "shape"),
        (np.zeros((0, 5)), None, "no pixels"),
        (np.zeros((4, 5, 0)), None, "no pixels"),
        (np.zeros((2, 9, 9, 3)), None, "z=N"),
        (np.moveaxis(RGB, 2, 0), None, "moveaxis"),
        (np.zeros((20, 64, 64)), None, "moveaxis"),
        (RGB * 1j, None, "complex"),
        ([["a"]], None, "real numbers"),
        ([[1, 2], [3]], None, "not an array"),
        (np.broadcast_to(0, (500_000, 500_000)), None, "limit"),
        (np.zeros((20, 30, 300)), None, "limit of 256"),
        (RGB, USED.T, "size of its image"),
    ],
)
def test_what_is_not_an_image_is_refused(image, mask, message):
    with pytest.raises(InputError, match=message):
        from_array(image, Reading(), mask)
