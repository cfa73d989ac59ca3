"""The one reader of image files. Each format is told by its content and imported only when it is met."""

import re
from dataclasses import replace
from pathlib import Path

from texseg.errors import InputError
from texseg.io.image_files import FOREIGN_SUFFIXES, SHAPE_SUFFIXES, sidecars
from texseg.io.images.faults import decoding, no_warnings
from texseg.io.images.label_planes import LabelPlane
from texseg.io.images.rasters import SourceRaster
from texseg.io.images.source import Source, check_level
from texseg.raster import Raster
from texseg.settings import Reading

# How each format begins. All but the first two are named as Pillow names its plugins.
SIGNATURES = {
    "Png": rb"\x89PNG\r\n\x1a\n",
    "Tiff": rb"II[*+]\x00|MM\x00[*+]",
    "Jpeg": rb"\xff\xd8\xff",
    "Bmp": rb"BM.{4}\x00{4}",
    "WebP": rb"RIFF.{4}WEBP",
    "Gif": rb"GIF8[79]a",
    "Ppm": rb"P[1-6]\s",
}


def _format(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    for kind, signature in SIGNATURES.items():
        if re.match(signature, start, re.DOTALL) and path.suffix.lower() not in FOREIGN_SUFFIXES:
            return kind
    if not start:
        raise InputError(f"{path.name} is an empty file. Copy or export it again.")
    if path.suffix.lower() in SHAPE_SUFFIXES:
        raise InputError(f"{path.name} is not an image. A file of shapes can only be given as labels.")
    raise InputError(
        f"{path.name} is not an image in a format that texseg reads. "
        "Export it as PNG, JPEG, TIFF, OME-TIFF or OME-Zarr."
    )


def _open_file(path: Path, reading: Reading) -> tuple[Source, bool]:
    """The image, and whether its own tags place it on a map."""
    kind = _format(path)
    if kind == "Tiff":
        from texseg.io.images.tiff import open_tiff

        return open_tiff(path, reading)
    check_level(path.name, reading.pyramid_level, 1)
    if kind == "Png":
        from texseg.io.images.png import open_png

        return open_png(path), False
    from texseg.io.images.photos import open_photo

    return open_photo(path, kind, reading), False


def open_source(path: Path, reading: Reading, *, placed: bool = True) -> Source:
    """The stored image, with what its sidecars add. Unless ``placed``, its place on a map is not sought."""
    with decoding(path.name), no_warnings():
        if path.is_dir():
            from texseg.io.images.ome_zarr import open_zarr

            return open_zarr(path, reading)
        source, on_map = _open_file(path, reading)
        beside = sidecars(path)
        for mask in (file for file in beside if file.suffix == ".msk"):
            source = replace(source, mask=_open_file(mask, Reading())[0])
        if (placed and on_map) or any(file.suffix != ".msk" for file in beside):
            from texseg.io.images.geo import georeferenced

            source = georeferenced(source, path)
        return source


def open_image(path: Path, reading: Reading, mask: Path | None = None) -> Raster:
    """Read the header and check it. Pixels are decoded when they are first read.

    ``mask`` is an image of the same size that is nonzero where pixels count.
    """
    source = open_source(path, reading)
    if mask is None:
        return SourceRaster(source, reading)
    own = open_source(mask, Reading(z=reading.z, t=reading.t), placed=False)
    return SourceRaster(source, reading, replace(own, name=f"The mask {mask.name}"))


def open_label_image(path: Path) -> LabelPlane:
    """The ids of an image: its grey values or palette indices, upright, and 0 where it is masked."""
    return LabelPlane(open_source(path, Reading(), placed=False))
