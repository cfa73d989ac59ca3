"""Small pictures for the tests of image input, and short ways to read them back."""

import struct
import zlib

import numpy as np
import rasterio
from rasterio import Affine

from texseg.io.images import open_image
from texseg.scene import Window
from texseg.settings import Reading

UTM = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -20, 4_000_000)}


def noise(*shape, dtype=np.uint8, top=256, seed=0):
    return np.random.default_rng(seed).integers(0, top, shape).astype(dtype)


def read_all(raster):
    pixels, valid = raster.read(Window.whole(raster.info.shape))
    assert pixels.shape == (*raster.info.shape, raster.info.bands)
    assert pixels.dtype == np.dtype(raster.info.dtype)
    return pixels, valid


def opened(path, mask=None, **settings):
    return open_image(path, Reading(**settings), mask)


def pixels_of(path, **settings):
    return read_all(opened(path, **settings))[0]


def valid_of(path, mask=None, **settings):
    return read_all(opened(path, mask, **settings))[1]


def png_bytes(width, height, bits, colour_type, rows, interlaced=False, before=(), after=()):
    """A PNG from unfiltered rows, with more chunks ``before`` and ``after`` the pixels."""
    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    chunks = [(b"IHDR", header), *before, (b"IDAT", data), *after, (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks
    )


def write_geotiff(path, pixels, mask=None, overviews=(), **profile):
    height, width, count = np.atleast_3d(pixels).shape
    profile = {"driver": "GTiff", "dtype": pixels.dtype, **UTM, **profile}
    with rasterio.open(path, "w", height=height, width=width, count=count, **profile) as dataset:
        dataset.write(np.atleast_3d(pixels).transpose(2, 0, 1))
        if mask is not None:
            dataset.write_mask(mask)
        if overviews:
            dataset.build_overviews(overviews)
    return path


def write_ome_zarr(path, levels, axes, version="0.5", scale=None, **options):
    import zarr

    group = zarr.open_group(path, mode="w", zarr_format=3 if version == "0.5" else 2)
    datasets = []
    for number, level in enumerate(levels):
        group.create_array(str(number), data=level, **options)
        steps = [size * 2**number for size in scale or [1] * len(axes)]
        datasets.append(
            {"path": str(number), "coordinateTransformations": [{"type": "scale", "scale": steps}]}
        )
    unit = {"unit": "micrometer"} if scale else {}
    multiscales = [{"axes": [{"name": axis, **unit} for axis in axes], "datasets": datasets}]
    described = {"version": version, "multiscales": multiscales}
    group.attrs.update({"ome": described} if version == "0.5" else described)
    return path
