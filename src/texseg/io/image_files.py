"""Which files on disk are images, and which other files an image is read with."""

import os
import re
from html import unescape
from pathlib import Path

# Of the formats that can only be decoded whole.
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".webp", ".gif", ".pbm", ".pgm", ".ppm"}
IMAGE_SUFFIXES = PICTURE_SUFFIXES | {".tif", ".tiff", ".btf", ".tf8", ".gtif", ".svs", ".qptiff", ".zarr"}
# Listed so as to be refused by name. Some begin like a TIFF, which may hold only a preview.
FOREIGN_SUFFIXES = {".avif", ".czi", ".dcm", ".dm3", ".dm4", ".heic", ".jp2", ".jxl", ".lif", ".lsm", ".mrxs"}
FOREIGN_SUFFIXES |= {".nd2", ".ndpi", ".oib", ".scn", ".vsi"}
SHAPE_SUFFIXES = {".json", ".geojson", ".roi"}  # label files that hold no image
ZARR_HEADERS = ("zarr.json", ".zgroup", ".zarray")


def is_zarr(folder: Path) -> bool:
    return folder.suffix.lower() == ".zarr" or any((folder / name).is_file() for name in ZARR_HEADERS)


def stem_of(path: Path) -> str:
    """``x`` for ``x.png``, ``x.ome.tif`` and ``x.ome.zarr``."""
    return re.sub(r"(?i)(?<=.)\.ome$", "", path.stem)


def sidecars(path: Path) -> list[Path]:
    """GDAL's mask and metadata files and ESRI's world files, where they exist beside an image."""
    suffix = path.suffix.lower()
    worlds = {f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"}
    names = [f"{path.name}.msk", f"{path.name}.aux.xml"]
    names += sorted(path.stem + spelling for world in worlds for spelling in (world, world.upper()))
    start = f"{path.parent}{os.sep}"
    return [path.parent / name for name in names if os.access(start + name, os.F_OK)]


def _ome_companions(path: Path) -> list[Path]:
    """The files that hold the other planes of an OME-TIFF."""
    from tifffile import TiffFile

    from texseg.errors import InputError
    from texseg.io.images.faults import decoding

    try:
        with decoding(path.name), TiffFile(path) as tiff:
            xml = tiff.ome_metadata or ""
    except InputError:  # it is reported when the image is opened
        return []
    files = {path.parent / unescape(name) for name in re.findall(r'FileName="([^"]+)"', xml)}
    return sorted(file for file in files if file != path and file.is_file())


def source_files(path: Path) -> list[Path]:
    """Every file whose content decides what is read from ``path``, in a fixed order."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.is_file())
    companions = _ome_companions(path) if path.stem.lower().endswith(".ome") else []
    return [path, *sidecars(path), *companions]
