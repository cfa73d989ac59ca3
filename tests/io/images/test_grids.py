"""Pixel sizes and places on a map."""

import numpy as np
import pytest
import tifffile
from pictures import noise, opened, write_geotiff, write_ome_zarr
from PIL import Image
from rasterio import Affine
from rasterio.crs import CRS

from texseg import InputError
from texseg.io.listing import source_files

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GREY = noise(20, 30)
OME = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm"}
FEI = (34682, "s", 0, "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=5e-007\r\n")


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": OME},
        {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}},
        {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "\\u00B5m"}},
        {"resolution": (40_000, 20_000), "resolutionunit": "centimeter"},
        {"resolution": (101_600, 50_800), "resolutionunit": "inch"},
        {"resolution": (20_000, 40_000), "resolutionunit": "centimeter", "extratags": [(274, "H", 1, 6)]},
        {"extratags": [FEI], "resolution": (96, 96)},
    ],
)
def test_a_tiffs_pixel_size_is_found(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **options)
    info = opened(tmp_path / "a.tif").info
    assert (*info.pixel_size, info.pixel_area, info.unit) == pytest.approx((0.5, 0.25, 0.125, "µm"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ome": True},
        {"resolution": (72, 72)},
        {"resolution": (330, 330)},
        {"resolution": (118.11, 118.11), "resolutionunit": "centimeter"},
        {"resolution": (1, 1), "resolutionunit": "centimeter"},
        {"imagej": True, "metadata": {"unit": "pixel"}},
        {"imagej": True, "resolution": (300, 300), "metadata": {"unit": "inch"}},
    ],
)
def test_a_printers_resolution_is_not_a_calibration(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **options)
    info = opened(tmp_path / "a.tif").info
    assert info.pixel_size is info.pixel_area is info.unit is info.transform is None


def test_a_slide_has_its_levels_and_its_pixel_size_at_each(tmp_path):
    slide = noise(128, 192, 3)
    options = {"metadata": None, "description": "Aperio Image Library v12\n192x128|AppMag = 20|MPP = 0.5"}
    with tifffile.TiffWriter(tmp_path / "a.svs") as writer:
        writer.write(slide, tile=(32, 32), compression="jpeg", **options)
        writer.write(slide[::8, ::8], **options)
        writer.write(slide[::4, ::4], tile=(32, 32), **options)
        writer.write(slide[:120], subfiletype=1, metadata=None, description="Aperio Image Library v12\nlabel")
    assert opened(tmp_path / "a.svs").info.pixel_size == (0.5, 0.5)
    info = opened(tmp_path / "a.svs", pyramid_level=1).info
    assert (info.shape, info.pixel_size, info.pixel_area, info.downsample) == ((32, 48), (2, 2), 4, 4)
    assert opened(tmp_path / "a.svs", pyramid_level=1, pixel_size=3).info.pixel_size == (12, 12)
    with pytest.raises(InputError, match="levels 0 to 1"):
        opened(tmp_path / "a.svs", pyramid_level=2)


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_an_ome_zarr_has_its_pixel_size_at_each_level(tmp_path, version):
    path = write_ome_zarr(tmp_path / "a.ome.zarr", [GREY, GREY[::2, ::2]], "yx", version, scale=[0.5, 0.25])
    assert (opened(path).info.pixel_size, opened(path).info.unit) == ((0.5, 0.25), "µm")
    assert opened(path, pyramid_level=1).info.pixel_size == (1, 0.5)
    assert set(source_files(path)) == {file for file in path.rglob("*") if file.is_file()}


def test_the_setting_overrides_the_file_and_leaves_the_map(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", GREY)
    info = opened(path, pixel_size="0.25,0.5", pixel_unit="um").info
    assert (info.pixel_size, info.pixel_area, info.unit) == ((0.5, 0.25), 0.125, "µm")
    assert (info.transform, info.crs) == (opened(path).info.transform, opened(path).info.crs)
    with pytest.raises(InputError, match="pixel_unit=furlong"):
        opened(path, pixel_size=1, pixel_unit="furlong")


@pytest.mark.parametrize("name", ["070516#3.tif", "µ{1},x?!.tif"])
def test_a_rotated_and_sheared_grid_is_kept_and_gives_the_area(tmp_path, name):
    transform = Affine(3, 0, 500_000, 4, -2, 4_000_000)
    write_geotiff(tmp_path / "a.tif", GREY, transform=transform, overviews=[2]).rename(tmp_path / name)
    info = opened(tmp_path / name).info
    assert (info.transform, info.pixel_size, info.pixel_area, info.unit) == (transform[:6], (2, 5), 6, "m")
    assert CRS.from_wkt(info.crs).to_epsg() == 32633
    assert opened(tmp_path / name, pyramid_level=1).info.transform == (6, 0, 500_000, 8, -4, 4_000_000)


def test_a_map_in_feet_gives_square_feet(tmp_path):
    info = opened(write_geotiff(tmp_path / "a.tif", GREY, crs="EPSG:2263")).info
    assert (info.pixel_area, info.unit) == (200, "ft")


@pytest.mark.parametrize(
    ("crs", "transform", "area"),
    [
        ("EPSG:4326", Affine(1e-4, 0, 10, 0, -1e-4, 60), 11.141 * 5.580),  # a degree is 111.41 by 55.80 km
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 8_399_738), 25.08),  # at 60 degrees north
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 0), 100),
        ("EPSG:4326", Affine(1, 0, 10, 0, -1, 60), None),
        ("EPSG:4326", Affine(10, 0, 500_000, 0, -10, 4_000_000), None),
    ],
)
def test_degrees_and_mercator_give_ground_areas_or_none(tmp_path, crs, transform, area, capfd):
    info = opened(write_geotiff(tmp_path / "a.tif", GREY, crs=crs, transform=transform)).info
    assert info.pixel_area == (area and pytest.approx(area, rel=1e-3))
    assert info.unit == (area and "m") and info.transform == transform[:6]
    assert not capfd.readouterr().err


def test_a_world_file_places_a_png(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("2\n0\n0\n-2\n101\n199\n")
    np.testing.assert_array_equal(opened(tmp_path / "a.png").info.transform, (2, 0, 100, 0, -2, 200))
    assert source_files(tmp_path / "a.png") == [tmp_path / "a.png", tmp_path / "a.pgw"]


def test_a_zeiss_micrograph_has_its_pixel_size(tmp_path):
    text = "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 12.5 nm\r\n"
    tifffile.imwrite(tmp_path / "a.tif", GREY, extratags=[(34118, "s", 0, text)])
    info = opened(tmp_path / "a.tif").info
    assert (info.pixel_size, info.unit) == ((12.5, 12.5), "nm")
