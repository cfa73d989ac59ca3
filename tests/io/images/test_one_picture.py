"""One picture gives one result, however it was saved."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from pictures import noise, opened, pixels_of, png_bytes, read_all, write_geotiff, write_ome_zarr
from PIL import Image, ImageOps

from texseg.engine.calibration import Calibration
from texseg.io.arrays import from_array
from texseg.scene import Window
from texseg.settings import Reading

pytestmark = pytest.mark.filterwarnings("error")

COLOURS = noise(256, 3, seed=1)
GREY = noise(37, 53)
RGB = COLOURS[GREY]
OPAQUE = np.full_like(GREY, 255)
PLANES = np.moveaxis(RGB, 2, 0)
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def pillow(pixels, kind, mode=None, palette=None, **options):
    def save(path):
        image = Image.fromarray(pixels)
        if palette is not None:
            image.putpalette(palette.tobytes())
        image.convert(mode or image.mode).save(path, kind, **options)

    return save


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def interlaced(path):
    rows = [row.tobytes() for y, x, down, across in ADAM7 for row in RGB[y::down, x::across]]
    path.write_bytes(png_bytes(53, 37, 8, 2, rows, interlaced=True))


COLOUR_FORMS = {
    "png": pillow(RGB, "PNG"),
    "png opaque": pillow(RGB, "PNG", "RGBA"),
    "png palette": pillow(GREY, "PNG", palette=COLOURS),
    "png 16": lambda path: path.write_bytes(imagecodecs.png_encode(RGB * np.uint16(257))),
    "png interlaced": interlaced,
    "bmp": pillow(RGB, "BMP"),
    "bmp palette": pillow(GREY, "BMP", palette=COLOURS),
    "gif": pillow(GREY, "GIF", palette=COLOURS),
    "ppm": pillow(RGB, "PPM"),
    "webp": pillow(RGB, "WEBP", lossless=True),
    "tiff": tiff(RGB),
    "tiff strips": tiff(RGB, rowsperstrip=5),
    "tiff lzw": tiff(RGB, compression="lzw", predictor=True, rowsperstrip=8),
    "tiff packbits": pillow(RGB, "TIFF", compression="packbits"),
    "tiff zstd tiles": tiff(RGB, compression="zstd", tile=(16, 16), bigtiff=True),
    "tiff raw tiles": tiff(RGB, tile=(16, 32)),
    "tiff planar": tiff(PLANES, photometric="rgb", planarconfig="separate"),
    "tiff planar tiles": tiff(PLANES, photometric="rgb", compression="zlib", tile=(16, 16)),
    "tiff big-endian 16": tiff(RGB * np.uint16(257), byteorder=">"),
    "tiff big-endian deflate": tiff(RGB * np.uint16(257), byteorder=">", compression="zlib", predictor=True),
    "tiff 12 in 16": tiff(RGB * np.uint16(16)),
    "tiff signed": tiff(RGB * np.int16(100) - 12_000, photometric="rgb"),
    "tiff float": tiff(RGB * np.float32(0.25) - 7, photometric="rgb", compression="zlib", predictor=True),
    "tiff half float": tiff(RGB.astype(np.float16), photometric="rgb"),
    "tiff opaque": tiff(np.dstack([RGB, OPAQUE])),
    "tiff palette": tiff(GREY, colormap=COLOURS.T * np.uint16(257)),
    "tiff palette by pillow": pillow(GREY, "TIFF", palette=COLOURS),
    "tiff cmyk": pillow(RGB, "TIFF", "CMYK"),
    "tiff cmyk 16": tiff(~np.dstack([RGB, OPAQUE]) * np.uint16(257), photometric="separated"),
    "tiff page a row": tiff(RGB, photometric="minisblack"),
    "imagej channels": tiff(PLANES, imagej=True, metadata={"axes": "CYX"}),
    "ome channels": tiff(PLANES, ome=True, photometric="minisblack", metadata={"axes": "CYX"}),
    "ome rgb": tiff(RGB, ome=True),
    "geotiff": lambda path: write_geotiff(path, RGB, interleave="band"),
    "zarr 0.4": lambda path: write_ome_zarr(path, [PLANES], "cyx", "0.4", chunks=(1, 16, 16)),
    "zarr 0.5": lambda path: write_ome_zarr(path, [PLANES[None, :, None]], "tczyx"),
}
GREY_FORMS = {
    "png": pillow(GREY, "PNG"),
    "png rgb": pillow(GREY, "PNG", "RGB"),
    "png opaque": pillow(GREY, "PNG", "LA"),
    "png palette": pillow(~GREY, "PNG", palette=np.arange(256, dtype=np.uint8)[::-1].repeat(3)),
    "png 16": pillow(GREY * np.uint16(257), "PNG"),
    "pgm 16": pillow(GREY * np.uint16(257), "PPM"),
    "tiff white is zero": tiff(~GREY, photometric="miniswhite"),
    "tiff white is zero 16": tiff(~GREY * np.uint16(257), photometric="miniswhite"),
    "tiff 12 bits": tiff(GREY * np.uint16(16), bitspersample=12),
    "tiff 32 bits": tiff(GREY * np.uint32(70_000)),
    "tiff tiny floats": tiff(GREY * 1e-12),
}
BLACK_AND_WHITE_FORMS = {
    "png": pillow(GREY > 99, "PNG"),
    "bmp": pillow(GREY > 99, "BMP"),
    "tiff": pillow(GREY > 99, "TIFF"),
    "tiff fax": pillow(GREY > 99, "TIFF", compression="group4"),
    "tiff white is zero": tiff(GREY <= 99, photometric="miniswhite"),
}
FORMS = [
    pytest.param(picture, save, id=f"{kind} {form}")
    for kind, picture, forms in [
        ("colour", RGB, COLOUR_FORMS),
        ("grey", GREY, GREY_FORMS),
        ("1-bit", GREY > 99, BLACK_AND_WHITE_FORMS),
    ]
    for form, save in forms.items()
]


def as_stages_see(raster):
    patch = read_all(raster)
    return Calibration.fit([patch], [raster.name]).apply(*patch)


@pytest.mark.parametrize(("picture", "save"), FORMS)
def test_every_form_reaches_the_stages_as_the_same_pixels(tmp_path, picture, save, capfd, caplog):
    save(tmp_path / "picture")
    pixels, valid = as_stages_see(opened(tmp_path / "picture"))
    np.testing.assert_array_equal(pixels, as_stages_see(from_array(picture, Reading()))[0])
    assert valid.all()
    assert not capfd.readouterr().err and not caplog.text


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_windows_and_chosen_bands_are_parts_of_the_whole(tmp_path, form):
    COLOUR_FORMS[form](tmp_path / "picture")
    whole, raster = pixels_of(tmp_path / "picture"), opened(tmp_path / "picture", bands="3,1")
    for window in Window.whole(GREY.shape).tiles(21):
        np.testing.assert_array_equal(raster.read(window)[0], whole[window.slices][..., [2, 0]])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_images_are_upright_as_a_viewer_shows_them(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(tmp_path / "a", kind, exif=exif)
    with (tmp_path / "a").open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    raster, window = opened(tmp_path / "a"), Window(3, 5, 20, 31)
    np.testing.assert_array_equal(read_all(raster)[0], shown)
    np.testing.assert_array_equal(raster.read(window)[0], shown[window.slices])


def test_an_orientation_after_a_pngs_pixels_counts(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    (tmp_path / "a.png").write_bytes(png_bytes(53, 37, 8, 0, GREY, after=[(b"eXIf", exif.tobytes()[6:])]))
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.png")[..., 0], np.rot90(GREY, -1))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "L", {}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "CMYK", {}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "CMYK", {"compression": "jpeg"}),
        ("TIFF", "YCbCr", {"compression": "jpeg"}),
        ("TIFF", "YCbCr", {"compression": "tiff_lzw"}),
    ],
)
def test_lossy_forms_agree_with_pillow(tmp_path, kind, mode, options):
    pillow(RGB, kind, mode, **options)(tmp_path / "a")
    with Image.open(tmp_path / "a") as image:
        shown = np.asarray(image.convert("RGB"))
    assert abs(pixels_of(tmp_path / "a").astype(int) - shown).max() <= 1


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_ycbcr_without_jpeg_is_converted_and_turned(tmp_path, orientation):
    stored = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "a", stored, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
    shown = np.rot90(RGB, {1: 0, 3: 2, 6: -1, 8: 1}[orientation])
    assert abs(pixels_of(tmp_path / "a").astype(int) - shown).max() <= 3


def test_sixteen_bit_colour_keeps_its_low_bits(tmp_path):
    deep = noise(9, 7, 4, dtype=np.uint16, top=65_536)
    (tmp_path / "a.png").write_bytes(png_bytes(7, 9, 16, 6, [row.astype(">u2").tobytes() for row in deep]))
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.png"), deep[..., :3])


@pytest.mark.parametrize("count", [2, 4, 7])
@pytest.mark.parametrize("writer", ["gdal", "tifffile"])
def test_every_band_is_used(tmp_path, count, writer):
    bands = noise(20, 30, count, dtype=np.uint16)
    if writer == "gdal":
        write_geotiff(tmp_path / "a.tif", bands)
    else:
        tifffile.imwrite(tmp_path / "a.tif", bands, photometric="minisblack")
    pixels, valid = read_all(opened(tmp_path / "a.tif"))
    np.testing.assert_array_equal(pixels, bands)
    assert valid is None
