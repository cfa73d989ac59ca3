import numpy as np
import pytest
from scenes import two_textures
from skimage.transform import downscale_local_mean

from texseg.engine.calibration import Calibration
from texseg.engine.predictor import PixelSize
from texseg.engine.resampling import resample
from texseg.engine.tiling import learning_windows, lesson_pixels, tile_side, tiles
from texseg.io.arrays import from_array
from texseg.raster import ImageInfo
from texseg.scene import Marks, Window
from texseg.settings import Reading, resolve


def calibrated(pixels, valid=None):
    return Calibration.fit([(pixels, valid)], ["image"]).apply(pixels, valid)[0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda v: v.astype(np.uint16) * 257,
        lambda v: v.astype(np.uint16) * 16,
        lambda v: v.astype(np.int16) - 300,
        lambda v: v.astype(np.float32) / 255,
        lambda v: v * 1e6 - 3.0,
    ],
)
def test_one_picture_gives_the_same_pixels_in_any_type(saved):
    image = two_textures()[0]
    np.testing.assert_array_equal(calibrated(saved(image)), calibrated(image))


def test_a_hot_pixel_does_not_set_the_range():
    image = two_textures()[0].astype(np.uint16)
    hot = image.copy()
    hot[0, 0] = 65535
    np.testing.assert_allclose(calibrated(hot)[1:], calibrated(image)[1:], atol=0.01)


def test_values_under_the_mask_change_nothing():
    image, valid = two_textures()[0], np.random.default_rng(0).random((96, 128)) > 0.3
    np.testing.assert_array_equal(calibrated(image, valid), calibrated(image * valid[..., None], valid))


def test_a_reduction_is_the_mean_of_each_block():
    image = np.random.default_rng(0).integers(0, 256, (1500, 90, 2), np.uint8)
    reduced, _ = resample(from_array(image, Reading()), (500, 45)).read(Window(0, 0, 500, 45))
    np.testing.assert_allclose(reduced, downscale_local_mean(image / 255, (3, 2, 1)), atol=1e-6)


@pytest.mark.parametrize("shape", [(37, 200), (150, 61)])
def test_a_window_of_a_resampled_image_equals_that_part_of_the_whole(shape):
    raster = resample(from_array(two_textures()[0], Reading()), shape)
    window = Window(5, 9, 30, 55)
    np.testing.assert_allclose(
        raster.read(window)[0], raster.read(Window.whole(shape))[0][window.slices], atol=1e-6
    )


def test_tiles_cover_a_slide_once_and_fit_the_memory():
    (recipe,) = resolve(["guided"], {})
    info = ImageInfo((30_001, 20_003), 3, "uint8")
    assert sum(np.prod(tile.shape) for tile in tiles(info, recipe, None, 3)) == info.pixels
    assert (tile_side(info, recipe) + 256) ** 2 * recipe.method.bytes_per_pixel < recipe.running.memory * 1e6


def test_a_model_with_finer_pixels_or_many_classes_gets_smaller_tiles():
    (recipe,) = resolve(["guided"], {})
    info = ImageInfo((2000, 2000), 3, "uint8", (1.0, 1.0), "µm")
    assert len(tiles(info, recipe, PixelSize(1.0, 1.0, "µm"), 3)) == 1
    assert len(tiles(info, recipe, None, 40)) > 1
    assert tiles(info, recipe, PixelSize(250, 250, "nm"), 3)[0].right <= 2000 / 4


def test_a_lesson_on_a_slide_is_bounded_and_sees_the_rare_class():
    (recipe,) = resolve(["guided"], {})
    info, rng = ImageInfo((50_000, 50_000), 3, "uint8"), np.random.default_rng(0)
    y, x = np.sort(rng.integers(0, 50_000, 5000)), rng.integers(0, 50_000, 5000)
    marks = Marks(y, x, np.where(np.arange(5000) == 1234, 2, 1))
    windows = [window for _, window in learning_windows([info], [marks], recipe)]
    assert sum(np.prod(window.shape) for window in windows) <= lesson_pixels([info], recipe) + 512**2
    assert any(2 in marks.within(window).label for window in windows)
