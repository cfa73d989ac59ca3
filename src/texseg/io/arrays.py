"""Images that the library is handed: NumPy, masked, memory-mapped, zarr, dask and xarray arrays."""

import os
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.io.images import open_source
from texseg.io.images.rasters import SourceRaster
from texseg.io.images.source import Source, check_level
from texseg.io.images.stacks import array_source, axes_by_shape, axes_named
from texseg.raster import Raster
from texseg.scene import Window
from texseg.settings import Reading

SCANNED_SIDE = 1024  # of the pieces in which a last band is tested for being opaque


def _as_array(name: str, image: Any) -> Any:
    """Arrays stay as they are, since some are read only when they are sliced."""
    if isinstance(getattr(image, "dtype", None), np.dtype) and not isinstance(image, np.matrix):
        return image
    try:
        return np.asarray(image)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None


def _source(name: str, image: Any, reading: Reading) -> Source:
    if isinstance(image, str | os.PathLike):
        return open_source(Path(image), reading)
    if getattr(image, "mode", None) in (
        "P",
        "CMYK",
        "YCbCr",
        "HSV",
    ):  # a Pillow image that is not its colours
        image = image.convert("RGBA")
    array = _as_array(name, image)
    axes = axes_named(getattr(array, "dims", ())) or axes_by_shape(name, tuple(array.shape), reading)
    if not isinstance(array, np.ma.MaskedArray):
        source = array_source(name, array, axes, reading)
    else:
        hidden = array_source(name, np.ma.getmaskarray(array), axes, reading)

        def shown(window: Window, _samples: object) -> np.ndarray:
            bands = [band - 1 for band in reading.bands or range(1, hidden.samples + 1)]
            return ~np.any(hidden.fetch(window, bands), axis=2, keepdims=True)

        source = array_source(name, array.data, axes, reading)
        source = replace(source, mask=replace(hidden, samples=1, fetch=shown))
    attributes = image.attrs if hasattr(image, "dims") else {}  # as rioxarray leaves them
    if isinstance(nodata := attributes.get("_FillValue", attributes.get("nodata")), Real):
        source = replace(source, nodata=float(nodata))
    check_level(name, reading.pyramid_level, 1)
    if getattr(image, "mode", None) in ("RGBA", "LA") or (not reading.bands and _ends_opaque(source)):
        return replace(source, alpha=source.samples - 1)
    return source


def _ends_opaque(source: Source) -> bool:
    """Whether a second or fourth band is an alpha that hides nothing. Any other such band is data."""
    if source.samples not in (2, 4):
        return False
    opaque = (np.iinfo(source.dtype).max, 255) if source.dtype.kind in "iu" else (1, 255)
    last = [source.samples - 1]
    first = source.fetch(Window(0, 0, 1, 1), last).item()
    pieces = Window.whole(source.shape).tiles(SCANNED_SIDE)
    return first in opaque and all((source.fetch(piece, last) == first).all() for piece in pieces)


def from_array(image: Any, reading: Reading, mask: Any = None) -> Raster:
    """An array (y, x) or (y, x, band) as a raster. ``mask`` is nonzero where pixels count.

    An xarray's dimensions are found by their names. A path may stand for either array.
    """
    own = None if mask is None else _source("the mask", mask, Reading(z=reading.z, t=reading.t))
    return SourceRaster(_source("the image", image, reading), reading, own)
