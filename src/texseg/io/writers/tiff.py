"""GeoTIFF for a georeferenced image and OME-TIFF for any other; tiled and pyramidal when large.

tifffile writes both, through a Python file, so that a full disk raises an error. GDAL would only log it.
"""

from collections.abc import Sequence
from io import BytesIO
from math import prod
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from uuid import NAMESPACE_OID, uuid5

import numpy as np
import tifffile

from texseg.io.writers.pyramid import DEFLATE_EFFORT, TILE, Pyramid
from texseg.raster import ImageInfo, Plane

LARGEST_IN_STRIPS = 4096 * 4096  # values; plain ImageJ reads strips but not tiles
LARGEST_CLASSIC = 2**32 - 2**27  # bytes of tiles that 32-bit offsets reach, with room for the tags
# ModelPixelScale, ModelTiepoint, ModelTransformation, the three GeoKey tags, GDAL_METADATA and GDAL_NODATA
GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113)
PER_CENTIMETRE = {"nm": 1e7, "µm": 1e4, "mm": 10.0, "cm": 1.0, "m": 1e-2}


def write_tiff(
    path: Path,
    plane: Plane,
    info: ImageInfo,
    dtype: np.dtype,
    *,
    colours: np.ndarray | None = None,
    names: Sequence[str] = (),
) -> None:
    """Write a plane (y, x) or (band, y, x). With ``colours`` (id, RGB), it holds ids and 0 is nodata."""
    layout: dict[str, Any] = {"photometric": "minisblack", "compression": "zlib", "software": "texseg"}
    if colours is not None:
        layout |= {"photometric": "palette", "colormap": colours.T.astype(np.uint16) * 257}
    bands = prod(plane.shape[:-2])
    ome = info.transform is None
    if ome:
        header = _ome_header(info, len(plane.shape), names)
    else:
        layout |= {"planarconfig": "separate" if bands > 1 else None, "metadata": None}
        header = {"extratags": _geo_tags(info, bands, names, nodata=None if colours is None else 0)}

    if prod(plane.shape) <= LARGEST_IN_STRIPS:
        pixels = plane[..., :, :].astype(dtype, copy=False)
        with path.open("wb") as file, tifffile.TiffWriter(file, ome=ome) as tiff:
            tiff.write(pixels, **layout, **header, compressionargs={"level": DEFLATE_EFFORT}, maxworkers=1)
        return

    with TemporaryFile(dir=path.parent) as spool:
        pyramid = Pyramid(plane, dtype, spool, holds_ids=colours is not None)
        if ome:
            header["subifds"] = len(pyramid.shapes) - 1
        big = spool.tell() > LARGEST_CLASSIC
        with path.open("wb") as file, tifffile.TiffWriter(file, ome=ome, bigtiff=big) as tiff:
            for level, shape in enumerate(pyramid.shapes):
                tiff.write(
                    pyramid.tiles(level),
                    shape=(*plane.shape[:-2], *shape),
                    dtype=dtype,
                    tile=(TILE, TILE),
                    **layout | ({"subfiletype": 1, "metadata": None} if level else header),
                )


def _ome_header(info: ImageInfo, dimensions: int, names: Sequence[str]) -> dict[str, Any]:
    """The pixel size goes into the resolution tags too, for the readers that know no OME-XML."""
    metadata: dict[str, Any] = {"axes": "CYX"[-dimensions:]}
    header: dict[str, Any] = {"metadata": metadata}
    if names:
        metadata["Channel"] = {"Name": list(names)}
    if info.pixel_size:
        for axis, size in zip("YX", info.pixel_size, strict=True):
            metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": info.unit}
        resolution = tuple(PER_CENTIMETRE.get(info.unit or "", 0) / size for size in info.pixel_size[::-1])
        if all(1e-6 < value < 2**32 for value in resolution):  # what a TIFF's fractions can hold
            header |= {"resolution": resolution, "resolutionunit": "centimeter"}
    # tifffile's own UUID holds the time and the computer's address, so no two runs would give one file.
    metadata["UUID"] = str(uuid5(NAMESPACE_OID, repr((info, names))))
    return header


def _geo_tags(info: ImageInfo, bands: int, names: Sequence[str], nodata: int | None) -> list[tuple]:
    """The tags that GDAL gives a one-pixel GeoTIFF with this grid, nodata value and band names."""
    import rasterio

    profile = {"crs": info.crs, "transform": rasterio.Affine(*info.transform or ()), "nodata": nodata}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", width=1, height=1, count=bands, dtype="uint8", **profile) as sample:
            for band, name in enumerate(names, 1):
                sample.set_band_description(band, name)
        content = memory.read()
    with tifffile.TiffFile(BytesIO(content), is_ome=False) as tiff:
        return [tag.astuple() for tag in tiff.pages.first.tags if tag.code in GEO_TAGS]
