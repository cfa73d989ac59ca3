"""Each format is read back by another library than the one that wrote it."""

import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rasterio.features
import shapely
import tifffile
from PIL import Image
from rasterio.crs import CRS

from texseg.io.writers import (
    pyramid,
    suffix_for,
    tiff,
    write_labels,
    write_map,
    write_picture,
    write_polygons,
)
from texseg.parallel import use_threads
from texseg.raster import ImageInfo

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

CLASSES = {2: ('=1+1 <b>x & "y"', "#e69f00"), 7: ("Stroma µ &amp;", "#0072b2")}
COLOURS = {label: colour for label, (_, colour) in CLASSES.items()}
NAMES = [name for name, _ in CLASSES.values()]
PLAIN = ImageInfo((60, 90), 3, "uint8")
CALIBRATED = replace(PLAIN, pixel_size=(0.25, 0.5), unit="µm", pixel_area=0.125)
UTM = CRS.from_epsg(32633).to_wkt()
NORTH_UP = replace(PLAIN, transform=(10, 0, 500_000, 0, -10, 4_100_000), crs=UTM)
ROTATED = replace(NORTH_UP, transform=(8.66, 5.0, 500_000.5, 5.0, -8.66, 4_100_000.25))
DEGREES = replace(PLAIN, transform=(1e-5, 0, 15.1, 0, -1e-5, 47.3), crs=CRS.from_epsg(4326).to_wkt())
UNLISTED = replace(NORTH_UP, crs=CRS.from_proj4("+proj=laea +lat_0=41 +lon_0=13 +datum=WGS84").to_wkt())
GRIDS = {"north up": NORTH_UP, "rotated": ROTATED, "degrees": DEGREES, "no EPSG code": UNLISTED}
each_grid = pytest.mark.parametrize("info", GRIDS.values(), ids=GRIDS)


def disc(shape=PLAIN.shape):
    """Class 7 in a disc amid class 2, with one masked corner."""
    y, x = np.indices(shape)
    labels = np.where(np.hypot(y - shape[0] / 2, x - shape[1] / 2) < shape[0] / 3, 7, 2).astype(np.uint16)
    labels[:5, :9] = 0
    return labels


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


class Lazy:
    """A plane that counts what is read of it."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.reads = array, array.shape, array.dtype, []

    def __getitem__(self, key):
        self.reads.append(self.array[key].size)
        return self.array[key]


@pytest.fixture
def path(tmp_path):
    """The format may not depend on the name, which is a temporary one."""
    return tmp_path / "µ{1},x#3 a.part"


@pytest.fixture
def small_pyramids(monkeypatch):
    monkeypatch.setattr(tiff, "LARGEST_IN_STRIPS", 0)
    monkeypatch.setattr(pyramid, "BLOCK_VALUES", 0)


def ome_pixels(path):
    with tifffile.TiffFile(path) as file:
        return ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")


def test_tiff_is_chosen_for_georeferenced_calibrated_and_very_large_images():
    assert suffix_for("labels", replace(PLAIN, shape=(4000, 6000))) == ".png"
    for info in (NORTH_UP, CALIBRATED, replace(PLAIN, shape=(16_384, 16_384))):
        suffixes = [suffix_for(kind, info) for kind in ("labels", "confidence", "overlays", "polygons")]
        assert suffixes == [".tif", ".tif", ".png", ".geojson"]
    assert suffix_for("probabilities", PLAIN) == ".tif"


def test_png_labels_hold_ids_and_show_colours(path):
    write_labels(path, disc(), PLAIN, COLOURS)
    np.testing.assert_array_equal(Image.open(path), disc())
    shown = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert [shown[point].tobytes().hex() for point in ((0, 0), (59, 0), (30, 45))] == [
        "000000",
        "e69f00",
        "0072b2",
    ]


@pytest.mark.parametrize("info", [PLAIN, CALIBRATED, NORTH_UP])
def test_ids_above_255_give_16_bits(path, info):
    write_labels(path, disc() * 100, info, {200: "#e69f00", 700: "#0072b2"})
    with rasterio.open(path) as file:
        assert file.dtypes == ("uint16",)
        np.testing.assert_array_equal(file.read(1), disc() * 100)
        assert info is PLAIN or file.colormap(1)[700] == (0, 114, 178, 255)


@each_grid
def test_geotiff_labels_keep_the_grid_with_nodata_and_colours(path, info):
    write_labels(path, disc(), info, COLOURS)
    with rasterio.open(path) as file:
        assert (file.transform[:6], file.crs, file.nodata) == (info.transform, CRS.from_wkt(info.crs), 0)
        assert file.colormap(1)[2] == (230, 159, 0, 255)
        np.testing.assert_array_equal(file.read(1), disc())
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("bands", [2, 3, 4])
def test_geotiff_probabilities_have_named_bands_and_no_alpha(path, bands):
    names, probabilities = (2 * NAMES)[:bands], noise(bands, *PLAIN.shape)
    write_map(path, probabilities, ROTATED, names)
    with rasterio.open(path) as file:
        assert (file.transform[:6], list(file.descriptions)) == (ROTATED.transform, names)
        assert file.read_masks().all()
        np.testing.assert_array_equal(file.read(), probabilities)


def test_ome_tiff_labels_keep_unequal_pixel_sides(path):
    write_labels(path, disc(), CALIBRATED, COLOURS)
    pixels = ome_pixels(path)
    assert [pixels.get(f"PhysicalSize{key}") for key in ("X", "Y", "XUnit")] == ["0.5", "0.25", "µm"]
    with Image.open(path) as image:
        np.testing.assert_array_equal(image, disc())
        assert image.info["dpi"] == pytest.approx((25_400 / 0.5, 25_400 / 0.25))


@pytest.mark.parametrize("size, unit", [(0.001, "nm"), (30, "m"), (5000, "m"), (2, "km")])
def test_extreme_pixel_sizes_are_kept(path, size, unit):
    write_map(path, noise(*PLAIN.shape), replace(PLAIN, pixel_size=(size, size), unit=unit))
    assert (float(ome_pixels(path).get("PhysicalSizeX")), ome_pixels(path).get("PhysicalSizeXUnit")) == (
        size,
        unit,
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (5, 4), (60, 90)])
def test_ome_tiff_probabilities_are_named_channels(path, shape):
    probabilities = noise(2, *shape)
    write_map(path, probabilities, replace(PLAIN, shape=shape), NAMES)
    assert [channel.get("Name") for channel in ome_pixels(path).findall("{*}Channel")] == NAMES
    with Image.open(path) as image:
        for band in range(2):
            image.seek(band)
            np.testing.assert_array_equal(image, probabilities[band])


def test_confidence_of_a_plain_image_is_a_png(path):
    write_map(path, noise(*PLAIN.shape), PLAIN)
    with rasterio.open(path) as file:
        assert file.driver == "PNG"
        np.testing.assert_array_equal(file.read(1), noise(*PLAIN.shape))


@pytest.mark.parametrize("shape", [(1101, 2051), (3, 1500)])
def test_large_geotiff_labels_are_tiled_with_overviews_and_read_once(path, small_pyramids, shape):
    labels = Lazy(disc(shape))
    write_labels(path, labels, replace(ROTATED, shape=shape), COLOURS)
    assert sum(labels.reads) == labels.array.size
    assert max(labels.reads) <= 512 * 512
    with rasterio.open(path) as file:
        assert (file.block_shapes, file.transform[:6], file.nodata) == ([(512, 512)], ROTATED.transform, 0)
        np.testing.assert_array_equal(file.read(1), labels.array)
    with rasterio.open(path, overview_level=1) as file:
        np.testing.assert_array_equal(file.read(1), labels.array[::4, ::4])


@pytest.mark.parametrize("info", [CALIBRATED, NORTH_UP])
def test_large_probabilities_are_a_pyramid_of_means(path, small_pyramids, monkeypatch, info):
    monkeypatch.setattr(tiff, "LARGEST_CLASSIC", 0)
    probabilities = noise(2, 600, 1030)
    write_map(path, Lazy(probabilities), replace(info, shape=(600, 1030)), NAMES)
    with tifffile.TiffFile(path) as file:
        assert file.is_bigtiff
        full, half, quarter = (level.asarray() for level in file.series[0].levels)
    np.testing.assert_array_equal(full, probabilities)
    np.testing.assert_allclose(half, probabilities.reshape(2, 300, 2, 515, 2).mean((2, 4)), atol=0.5)
    assert quarter.shape == (2, 150, 258)
    with rasterio.open(path) as file:
        np.testing.assert_array_equal(file.read(1), probabilities[0])


def test_files_are_the_same_on_any_number_of_threads(tmp_path, small_pyramids):
    for threads in (1, 2):
        with use_threads(threads):
            write_labels(tmp_path / str(threads), disc((1100, 1100)), CALIBRATED, COLOURS)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize("downsample", [1.0, 4.0])
def test_polygons_for_qupath_are_classified_annotations_in_full_size_pixels(path, downsample):
    write_polygons(path, disc(), replace(CALIBRATED, downsample=downsample), CLASSES)
    around, inside = json.loads(path.read_bytes())["features"]
    assert inside["properties"]["objectType"] == "annotation"
    assert inside["properties"]["classification"] == {"name": NAMES[1], "color": [0, 114, 178]}
    shape = shapely.geometry.shape(around["geometry"])
    assert shape.bounds == (0, 0, 90 * downsample, 60 * downsample)
    assert (shape.area, len(shape.interiors)) == ((disc() == 2).sum() * downsample**2, 1)


@each_grid
def test_gdal_places_polygons_on_the_images_pixels(path, info):
    labels = np.array([0, 2, 7], np.uint16)[noise(*info.shape) % 3]
    write_polygons(path, labels, info, CLASSES)
    meta, _, geometries, (ids,) = pyogrio.raw.read(path.read_bytes(), columns=["class_id"])
    shapes = shapely.from_wkb(geometries)
    assert CRS.from_user_input(meta["crs"]) == CRS.from_wkt(info.crs)
    assert shapely.is_valid(shapes).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(shapes)).all()
    transform = rasterio.Affine(*info.transform)
    painted = rasterio.features.rasterize(zip(shapes, ids, strict=True), info.shape, transform=transform)
    np.testing.assert_array_equal(painted, labels)


def test_a_disc_across_strips_is_one_polygon(path):
    write_polygons(path, Lazy(disc((1100, 800))), replace(PLAIN, shape=(1100, 800)), CLASSES)
    assert [feature["properties"]["class_id"] for feature in json.loads(path.read_bytes())["features"]] == [
        2,
        7,
    ]


def test_a_masked_image_gives_an_empty_collection(path):
    write_polygons(path, np.zeros(PLAIN.shape, np.uint16), PLAIN, CLASSES)
    assert json.loads(path.read_bytes()) == {"type": "FeatureCollection", "features": []}


@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 3), (1, 1, 3), (5, 3), (5, 4), (1, 1)])
def test_png_pictures_are_exact_and_never_enlarged(tmp_path, shape):
    write_picture(tmp_path / "µ.png", noise(*shape), 320)
    np.testing.assert_array_equal(Image.open(tmp_path / "µ.png"), noise(*shape))


def test_jpeg_thumbnails_are_reduced_and_keep_their_colour(tmp_path):
    write_picture(tmp_path / "a.jpg", np.full((8, 5000, 3), (200, 30, 90), np.uint8), 320)
    with Image.open(tmp_path / "a.jpg") as image:
        assert (image.format, image.size) == ("JPEG", (320, 1))
        assert image.getpixel((0, 0)) == pytest.approx((200, 30, 90), abs=3)


def test_grey_pictures_become_grey_jpegs(tmp_path):
    write_picture(tmp_path / "a.jpg", np.full((30, 40), 90, np.uint8))
    np.testing.assert_allclose(Image.open(tmp_path / "a.jpg"), np.full((30, 40), 90), atol=1)


WRITES = {
    "png": lambda path: write_labels(path, disc(), PLAIN, COLOURS),
    "geotiff": lambda path: write_labels(path, disc(), NORTH_UP, COLOURS),
    "ome-tiff": lambda path: write_map(path, noise(2, 60, 90), CALIBRATED, NAMES),
    "polygons": lambda path: write_polygons(path, disc(), PLAIN, CLASSES),
    "picture": lambda path: write_picture(path, noise(60, 90, 3)),
}


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_disk_that_fills_at_any_byte_raises(path, write, tiled, request):
    resource = pytest.importorskip("resource")
    if tiled:
        request.getfixturevalue("small_pyramids")
    write(path)
    size, limits = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                write(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_choosing_a_suffix_loads_no_format_library():
    code = "import sys, texseg.io.writers; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"PIL", "cv2", "numba", "rasterio", "tifffile"} & set(loaded.split())
