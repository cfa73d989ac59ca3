"""JPEG, BMP, WebP, GIF and Netpbm, through Pillow and libjpeg-turbo."""

import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, ImageFile, ImageMode

from texseg.errors import InputError
from texseg.io.images.decoded import decoded_whole
from texseg.io.images.faults import cannot_hold, no_warnings
from texseg.io.images.source import Source, check_piece, check_size, pick_plane

if TYPE_CHECKING:
    from texseg.settings import Reading

# The most pixels that a byte can stand for: a JPEG spends at least a bit on each block of 8 x 8.
PIXELS_PER_BYTE = {"Jpeg": 512, "Bmp": 128, "Ppm": 8, "Gif": 2731}
# libjpeg's warnings that pixels are lost. Its others, such as of stray bytes, are about healthy files.
LOST_PIXELS = re.compile("premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)


def _open(path: Path, plugin: str) -> ImageFile.ImageFile:
    """`PIL.Image.open` would apply Pillow's own size limit, which is lower and belongs to the process."""
    try:
        return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(path)
    except (SyntaxError, OSError) as error:
        if not str(error).startswith(("cannot handle", "Unsupported")):
            raise
        raise InputError(f"{path.name} is of a rare kind ({error}). Export it as PNG or TIFF.") from None


def _orientation(image: ImageFile.ImageFile) -> int:
    with suppress(Exception):  # viewers show an image with unreadable EXIF as it is stored
        return int(image.getexif()[ExifTags.Base.Orientation])
    return 1


def _palette(image: ImageFile.ImageFile) -> np.ndarray | None:
    if image.mode != "P":
        return None
    colours = np.array(image.getpalette("RGB"), np.uint8).reshape(-1, 3)
    opaque = np.arange(len(colours)) != image.info.get("transparency")
    return np.column_stack([colours, opaque * np.uint8(255)])


def _strict_jpeg(path: Path, mode: str) -> np.ndarray | None:
    """Twice as fast as Pillow, which also paints over damage. None leaves an unusual file to Pillow."""
    import simplejpeg

    try:
        values = simplejpeg.decode_jpeg(path.read_bytes(), "GRAY" if mode == "L" else mode, strict=True)
    except ValueError as error:
        if LOST_PIXELS.search(str(error)):
            raise
        return None
    return ~values if mode == "CMYK" else values  # inks are stored inverted, as Adobe began it


def open_photo(path: Path, plugin: str, reading: "Reading") -> Source:
    name = path.name
    with _open(path, plugin) as image:
        shape = image.height, image.width
        check_size(name, shape)
        if shape[0] * shape[1] > PIXELS_PER_BYTE.get(plugin, np.inf) * path.stat().st_size:
            raise cannot_hold(name, shape)
        check_piece(name, shape, shape[0] * shape[1] * len(image.getbands()))
        frame = pick_plane(name, "frames in time", getattr(image, "n_frames", 1), "t", reading.t)
        image.seek(frame)
        mode, palette, orientation = ImageMode.getmode(image.mode), _palette(image), _orientation(image)
    dtype = np.dtype(mode.typestr)

    def decode() -> np.ndarray:
        if plugin == "Jpeg" and (values := _strict_jpeg(path, mode.mode)) is not None:
            return values
        with no_warnings():
            image = _open(path, plugin)
        with image:
            image.seek(frame)
            return np.asarray(image)

    return Source(
        name,
        shape,
        len(mode.bands),
        dtype,
        decoded_whole(name, shape[0] * shape[1] * len(mode.bands) * dtype.itemsize, decode),
        palette=palette,
        cmyk=mode.mode == "CMYK",
        alpha=mode.bands.index("A") if "A" in mode.bands else None,
        orientation=orientation,
    )
