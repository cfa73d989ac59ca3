"""Transparency, nodata, mask files and label images."""

import numpy as np
import pytest
import rasterio
import tifffile
from pictures import noise, opened, pixels_of, png_bytes, valid_of, write_geotiff
from PIL import Image

from texseg import InputError
from texseg.io.images import open_label_image
from texseg.io.listing import source_files
from texseg.scene import Window

pytestmark = pytest.mark.filterwarnings("error")

RGB = noise(32, 48, 3) | 1
USED = noise(32, 48, seed=3) > 60
IDS = noise(32, 48, top=4)


def indexed(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    return image


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_only_fully_transparent_pixels_are_masked(tmp_path, name):
    Image.fromarray(np.dstack([RGB, USED * np.uint8(1)])).save(tmp_path / name)
    np.testing.assert_array_equal(valid_of(tmp_path / name), USED)
    np.testing.assert_array_equal(pixels_of(tmp_path / name), RGB)


def test_a_band_that_the_file_calls_alpha_is_data_if_it_is_chosen(tmp_path):
    bands = np.dstack([RGB, USED * np.uint8(90)])
    path = write_geotiff(tmp_path / "a.tif", bands)
    assert opened(path).info.bands == 3
    np.testing.assert_array_equal(pixels_of(path, bands="1,2,3,4"), bands)
    assert valid_of(path, bands="4,1") is None


@pytest.mark.parametrize(
    ("image", "key"),
    [
        (Image.fromarray(RGB * USED[..., None]), (0, 0, 0)),
        (Image.fromarray(RGB[..., 0] * USED), 0),
        (indexed(~USED, [9, 8, 7, 1, 2, 3]), 1),
    ],
)
def test_a_pngs_transparent_colour_is_masked(tmp_path, image, key):
    image.save(tmp_path / "a.png", transparency=key)
    np.testing.assert_array_equal(valid_of(tmp_path / "a.png"), USED)


def test_a_two_bit_png_has_its_shades_its_transparent_one_and_its_ids(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(png_bytes(4, 1, 2, 0, [[0b00011011]], before=[(b"tRNS", b"\0\2")]))
    assert pixels_of(path).ravel().tolist() == [0, 85, 170, 255]
    assert valid_of(path).tolist() == [[True, True, False, True]]
    assert open_label_image(path)[..., :, :].tolist() == [[0, 1, 0, 3]]


@pytest.mark.parametrize(
    ("dtype", "stored", "declared"),
    [
        ("uint8", 0, 0),
        ("int16", -9999, -9999),
        ("uint16", 65_535, 65_535),
        ("float32", -99.9, -99.9),
        ("float32", np.nan, np.nan),
        ("float32", np.inf, None),
        ("float32", np.finfo("float32").min, -3.40282e38),
    ],
)
def test_nodata_is_masked(tmp_path, dtype, stored, declared, caplog):
    pixels = RGB.astype(dtype)
    pixels[~USED] = stored
    np.testing.assert_array_equal(valid_of(write_geotiff(tmp_path / "a.tif", pixels, nodata=declared)), USED)
    assert not caplog.text


def test_one_band_at_zero_is_a_colour_and_one_band_at_a_marker_is_a_gap(tmp_path):
    pixels = RGB.astype(np.int16)
    pixels[2, 3, 1] = 0
    assert valid_of(write_geotiff(tmp_path / "a.tif", pixels, nodata=0)) is None
    pixels[2, 3, 1] = -9999
    path = write_geotiff(tmp_path / "b.tif", pixels, nodata=-9999)
    assert np.argwhere(~valid_of(path)).tolist() == [[2, 3]]
    assert valid_of(path, bands="1,3") is None


@pytest.mark.parametrize("internal", [True, False])
def test_gdals_mask_band_counts_at_every_level(tmp_path, internal):
    used = USED[::2, ::2].repeat(2, 0).repeat(2, 1)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        path = write_geotiff(tmp_path / "a.tif", RGB, mask=used, overviews=[2])
    np.testing.assert_array_equal(valid_of(path), used)
    np.testing.assert_array_equal(valid_of(path, pyramid_level=1), used[::2, ::2])
    assert [file.name for file in source_files(path)] == ["a.tif", "a.tif.msk"][: 2 - internal]


def test_tiles_left_out_of_a_sparse_geotiff_are_nodata(tmp_path):
    pixels = RGB[..., 0].astype(np.int16)
    pixels[:16] = -1
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
    path = write_geotiff(tmp_path / "a.tif", pixels, nodata=-1, **layout)
    np.testing.assert_array_equal(valid_of(path), pixels >= 0)


MASKS = {
    "ones": lambda path: Image.fromarray(USED * np.uint8(1)).save(path, "PNG"),
    "1-bit": lambda path: Image.fromarray(USED).save(path, "PNG"),
    "red": lambda path: Image.fromarray(USED[..., None] * np.uint8([255, 0, 0])).save(path, "PNG"),
    "on transparent": lambda path: Image.fromarray(np.dstack([RGB, USED * np.uint8(255)])).save(path, "PNG"),
    "indexed": lambda path: indexed(USED, [68, 1, 84, 253, 231, 37]).save(path, "PNG"),
    "white first": lambda path: indexed(~USED, [255, 255, 255, 0, 0, 0]).save(path, "PNG"),
    "bool tiff": lambda path: tifffile.imwrite(path, USED),
    "nan": lambda path: tifffile.imwrite(path, np.where(USED, 0.5, np.nan), tile=(16, 16)),
}


@pytest.mark.parametrize("form", MASKS)
def test_a_mask_file_is_nonzero_where_pixels_count(tmp_path, form):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    MASKS[form](tmp_path / "mask")
    window = Window(5, 7, 30, 20)
    valid = opened(tmp_path / "a.png", tmp_path / "mask").read(window)[1]
    np.testing.assert_array_equal(valid, USED[window.slices])


def test_a_mask_adds_to_nodata_and_must_have_the_images_size(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", IDS, nodata=0)
    Image.fromarray(USED).save(tmp_path / "m.png")
    np.testing.assert_array_equal(valid_of(path, tmp_path / "m.png"), USED & (IDS > 0))
    Image.fromarray(USED.T).save(tmp_path / "m.png")
    with pytest.raises(InputError, match=r"m\.png is 32 x 48 pixels and a\.tif is 48 x 32"):
        opened(path, tmp_path / "m.png")


LABEL_IMAGES = {
    "grey": lambda path: Image.fromarray(IDS).save(path, "PNG"),
    "grey as rgb": lambda path: Image.fromarray(IDS).convert("RGBA").save(path, "PNG"),
    "palette": lambda path: indexed(IDS, range(50, 62)).save(path, "PNG"),
    "palette tiff": lambda path: indexed(IDS, range(50, 62)).save(path, "TIFF"),
    "inverting lut": lambda path: tifffile.imwrite(path, IDS, photometric="miniswhite"),
    "float": lambda path: tifffile.imwrite(path, np.where(IDS, IDS, np.nan), tile=(16, 16)),
    "nodata": lambda path: write_geotiff(path, np.where(IDS, IDS, 255), nodata=255),
}


@pytest.mark.parametrize("form", LABEL_IMAGES)
def test_a_label_image_gives_its_ids(tmp_path, form):
    LABEL_IMAGES[form](tmp_path / "a")
    plane = open_label_image(tmp_path / "a")
    assert plane.shape == IDS.shape and plane.dtype.kind in "iu" and not plane.coloured
    np.testing.assert_array_equal(plane[..., :, :], IDS)
    np.testing.assert_array_equal(plane[..., 3:99, 5:40:2], IDS[3:, 5:40:2])


def test_a_label_image_in_colour_gives_its_colours(tmp_path):
    Image.fromarray(np.uint8([[[1, 2, 3, 255], [9, 9, 9, 255], [7, 0, 0, 0]]])).save(tmp_path / "a.png")
    plane = open_label_image(tmp_path / "a.png")
    assert plane.coloured and plane[..., :, :].tolist() == [[0x010203, 0x090909, 0]]


def test_fractions_are_not_ids(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.float32([[1, 0.25]]))
    with pytest.raises(InputError, match=r"a\.tif holds the value 0\.25"):
        open_label_image(tmp_path / "a.tif")[..., :, :]
