"""Damaged files, false sizes and the cost of reading."""

import struct
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import tifffile
import zarr
from pictures import noise, opened, pixels_of, png_bytes, write_geotiff, write_ome_zarr
from PIL import Image

from texseg import InputError, limits
from texseg.io.images import decoded
from texseg.scene import Window

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RGB = noise(64, 96, 3)
FILES = {
    **dict.fromkeys(["a.png", "a.jpg", "a.bmp", "a.webp", "a.gif", "a.tif"], Image.fromarray(RGB).save),
    "lzw.tif": lambda path: Image.fromarray(RGB).save(path, compression="tiff_lzw"),
    "tiled.tif": lambda path: tifffile.imwrite(path, RGB, tile=(16, 16), compression="jpeg"),
    "geo.tif": lambda path: write_geotiff(path, RGB, compress="deflate"),
    "imagej.tif": lambda path: tifffile.imwrite(path, np.moveaxis(RGB, 2, 0), imagej=True),
    "a.ome.tif": lambda path: tifffile.imwrite(path, np.moveaxis(RGB, 2, 0), photometric="minisblack"),
    "rows.tif": lambda path: tifffile.imwrite(path, RGB, photometric="minisblack"),
}


@contextmanager
def allocating_under(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def retag(path, **values):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, value in values.items():
            tag = tiff.pages.first.tags[name]
            tag.overwrite(value(tag.value) if callable(value) else value, dtype=4)


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_refused_by_name_and_in_silence(tmp_path, name, capfd, caplog):
    FILES[name](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for length in (0, 3, 9, 40, len(whole) // 4, len(whole) // 2, len(whole) * 3 // 5):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            pixels_of(tmp_path / name)
    assert not capfd.readouterr().err and not caplog.text


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_file_that_lost_its_middle_is_refused(tmp_path, name):
    FILES[name](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[:1000] + whole[2500:])
    with pytest.raises(InputError, match="damaged or truncated"):
        pixels_of(tmp_path / name)


def test_stray_bytes_in_a_jpeg_do_no_harm(tmp_path):
    FILES["a.jpg"](tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-2] + bytes(30) + b"\xff\xd9")
    np.testing.assert_array_equal(pixels_of(tmp_path / "b.jpg"), pixels_of(tmp_path / "a.jpg"))


def test_a_png_with_too_few_rows_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(png_bytes(96, 70, 8, 0, RGB[..., 0]))
    with pytest.raises(InputError, match="damaged or truncated"):
        pixels_of(tmp_path / "a.png")


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "zstd", "jpeg", "packbits"])
def test_a_short_tile_is_refused(tmp_path, compression):
    tifffile.imwrite(tmp_path / "a.tif", RGB, tile=(32, 32), compression=compression)
    retag(tmp_path / "a.tif", TileByteCounts=lambda counts: (counts[0] * 3 // 4, *counts[1:]))
    with pytest.raises(InputError, match="damaged or truncated"):
        pixels_of(tmp_path / "a.tif")


@pytest.mark.parametrize("version", ["0.4", "0.5"])
@pytest.mark.parametrize("top", [2, 256])
def test_a_missing_zarr_chunk_is_fill_and_a_short_one_is_damage(tmp_path, version, top):
    image = noise(64, 96, top=top)
    path = write_ome_zarr(tmp_path / "a.zarr", [image], "yx", version, chunks=(32, 96))
    first, second = sorted(file for file in (path / "0").rglob("[0-9]*") if file.is_file())
    first.unlink()
    np.testing.assert_array_equal(pixels_of(path)[..., 0], np.vstack([0 * image[:32], image[32:]]))
    second.write_bytes(second.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"a\.zarr is damaged"):
        pixels_of(path)


def claiming_png(path, side):
    path.write_bytes(png_bytes(side, side, 8, 0, RGB[..., 0]))


def claiming_jpeg(path, side):
    Image.fromarray(RGB).save(path, "JPEG")
    claim = struct.pack(">HH", min(side, 65_000), min(side, 65_000))
    path.write_bytes(path.read_bytes().replace(struct.pack(">BHH", 8, 64, 96), b"\x08" + claim))


def claiming_tiff(**layout):
    def save(path, side):
        tifffile.imwrite(path, RGB, metadata=None, **layout)
        sizes = {"TileWidth": side, "TileLength": side} if layout.get("tile") == (64, 96) else {}
        sizes |= {"RowsPerStrip": side} if layout.get("rowsperstrip") else {}
        retag(path, ImageWidth=side, ImageLength=side, **sizes)

    return save


def claiming_by_one_tile(path, side):
    count = (-(-side // 1024)) ** 2
    tifffile.imwrite(
        path,
        np.zeros((1024, 1024, 8), "u2"),
        tile=(1024, 1024),
        planarconfig="contig",
        compression="zlib",
        metadata=None,
    )
    retag(
        path,
        ImageWidth=side,
        ImageLength=side,
        TileOffsets=lambda v: v * count,
        TileByteCounts=lambda v: v * count,
    )


def claiming_zarr(path, side):
    write_ome_zarr(path, [RGB[..., 0]], "yx")
    zarr.create_array(path / "0", shape=(3 * side, 3 * side), chunks=(512, 512), dtype="u1", overwrite=True)


CLAIMS = {
    "png": claiming_png,
    "jpeg": claiming_jpeg,
    "strips": claiming_tiff(),
    "one strip": claiming_tiff(rowsperstrip=64),
    "one deflated strip": claiming_tiff(rowsperstrip=64, compression="zlib"),
    "ycbcr": claiming_tiff(rowsperstrip=64, photometric="ycbcr", subsampling=(1, 1)),
    "tiles": claiming_tiff(tile=(16, 16), compression="zlib"),
    "one huge tile": claiming_tiff(tile=(64, 96), compression="zstd"),
    "zarr": claiming_zarr,
}


@pytest.mark.parametrize("form", CLAIMS)
@pytest.mark.parametrize("side", [20_000, 100_000, 2**31 - 16])
def test_a_small_file_that_claims_a_huge_size_is_refused_from_its_header(tmp_path, form, side):
    CLAIMS[form](tmp_path / "a", side)
    with allocating_under(30), pytest.raises(InputError, match=r"claims|limit"):
        opened(tmp_path / "a")


def test_tiles_that_all_point_at_one_are_a_claim(tmp_path):
    claiming_by_one_tile(tmp_path / "a", 100_000)
    with pytest.raises(InputError, match="claims 100,000 x 100,000"):
        opened(tmp_path / "a")


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_description_that_claims_countless_planes_costs_nothing(tmp_path, kind):
    tifffile.imwrite(tmp_path / "a.tif", noise(2, 8, 8), metadata={"axes": "ZYX"}, **{kind: True})
    claim = tifffile.tiffcomment(tmp_path / "a.tif").replace('SizeZ="2', 'SizeZ="200000000')
    tifffile.tiffcomment(tmp_path / "a.tif", claim.replace("s=2", "s=200000000"))
    with allocating_under(30), pytest.raises(InputError):
        opened(tmp_path / "a.tif")


def test_too_many_bands_are_refused_unless_some_are_chosen(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", noise(4, 5, limits.MAX_BANDS + 1))
    with pytest.raises(InputError, match=f"limit of {limits.MAX_BANDS}"):
        opened(path)
    assert pixels_of(path, bands="257,2").shape == (4, 5, 2)
    with pytest.raises(InputError, match="no band 258"):
        opened(path, bands=258)


def test_what_is_not_an_image_gets_its_true_cause(tmp_path):
    (tmp_path / "a.png").write_text("<html>Not found</html>")
    tifffile.imwrite(tmp_path / "b.tif", RGB[..., 0].astype(np.complex64))
    (tmp_path / "c.zarr").mkdir()
    (tmp_path / "e.geojson").write_text("{}")
    causes = {"a.png": "not an image", "b.tif": "complex", "c.zarr": "no zarr.json", "d.png": "No such file"}
    causes["e.geojson"] = "as labels"
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            opened(tmp_path / name)


@pytest.mark.parametrize("layout", [{}, {"tile": (256, 256)}, {"compression": "zstd", "rowsperstrip": 16}])
def test_threads_read_windows_of_a_large_tiff_in_little_memory(tmp_path, layout, monkeypatch):
    monkeypatch.setattr(decoded, "BUDGET", 2_000_000)
    image = np.tile(RGB, (64, 40, 1))  # 47 MB
    tifffile.imwrite(tmp_path / "a.tif", image, **layout)
    windows = list(Window(3000, 5, 4096, 3840).tiles(500))
    with allocating_under(25), ThreadPoolExecutor(3) as pool:
        raster = opened(tmp_path / "a.tif")
        assert all(pool.map(lambda part: np.array_equal(raster.read(part)[0], image[part.slices]), windows))


def test_decoded_pixels_are_shared_between_windows_and_freed_with_their_raster(tmp_path):
    FILES["a.png"](tmp_path / "a.png")
    raster = opened(tmp_path / "a.png")
    first, second = (raster.read(Window.whole((64, 96)))[0] for _ in range(2))
    assert np.shares_memory(first, second)
    memory = weakref.ref(first.base)
    del raster, first, second
    assert memory() is None


def test_opening_a_png_or_jpeg_imports_no_heavy_library(tmp_path):
    for name in ("a.png", "a.jpg"):
        FILES[name](tmp_path / name)
    code = (
        "import sys, pathlib; from texseg.io.images import Reading, open_image\n"
        "for path in pathlib.Path(sys.argv[1]).iterdir(): open_image(path, Reading())\n"
        "assert not {'tifffile', 'rasterio', 'zarr', 'imagecodecs'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)


@pytest.mark.parametrize("options", [{}, {"photometric": "ycbcr", "subsampling": (1, 1)}])
def test_a_corrupt_strip_is_refused(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", RGB, compression="zlib", **options)
    whole = (tmp_path / "a.tif").read_bytes()
    (tmp_path / "a.tif").write_bytes(whole[:3000] + bytes(400) + whole[3400:])
    with pytest.raises(InputError, match="damaged or truncated"):
        pixels_of(tmp_path / "a.tif")
