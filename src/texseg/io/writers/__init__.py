"""Results as files that other programs open. Each writer writes exactly ``path``, or raises `OSError`.

The format libraries are imported on first use, because planning a run needs only `suffix_for`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from texseg.raster import ImageInfo, Plane

LARGEST_PNG = 50_000_000  # pixels; a PNG is held whole by whoever writes or reads it
JPEG_QUALITY = 82


def _needs_tiff(info: ImageInfo) -> bool:
    return info.transform is not None or info.pixel_size is not None or info.pixels > LARGEST_PNG


def suffix_for(kind: str, info: ImageInfo) -> str:
    """The file suffix of one kind of result, for this image."""
    if kind == "polygons":
        return ".geojson"
    if kind == "probabilities" or (kind in ("labels", "confidence") and _needs_tiff(info)):
        return ".tif"
    return ".png"


def write_labels(path: Path, labels: Plane, info: ImageInfo, colours: Mapping[int, str]) -> None:
    """An image whose values are the ids in ``labels``, 16-bit if an id in ``colours`` exceeds 255."""
    from texseg.algorithms.overlay import colour_table

    dtype = np.dtype(np.uint8 if max(colours, default=0) <= 255 else np.uint16)
    table = colour_table(colours, 256**dtype.itemsize)
    if _needs_tiff(info):
        from texseg.io.writers.tiff import write_tiff

        write_tiff(path, labels, info, dtype, colours=table)
    elif dtype == np.uint8:
        _write_palette_png(path, labels[..., :, :].astype(dtype), table)
    else:  # a PNG's palette ends at 255
        _write_png(path, labels[..., :, :].astype(dtype, copy=False))


def write_map(path: Path, plane: Plane, info: ImageInfo, names: Sequence[str] = ()) -> None:
    """A uint8 map (y, x), or a stack (band, y, x) whose bands have ``names``, on the image's grid."""
    if len(plane.shape) == 3 or _needs_tiff(info):
        from texseg.io.writers.tiff import write_tiff

        write_tiff(path, plane, info, np.dtype(np.uint8), names=names)
    else:
        _write_png(path, plane[..., :, :])


def write_polygons(
    path: Path, labels: Plane, info: ImageInfo, classes: Mapping[int, tuple[str, str]]
) -> None:
    """GeoJSON with one polygon for each connected region. ``classes`` gives names and colours by id."""
    from texseg.io.writers.geojson import write_geojson

    write_geojson(path, labels, info, classes)


def write_picture(path: Path, picture: np.ndarray, longest_side: int | None = None) -> None:
    """A uint8 picture (y, x) or (y, x, 3), reduced to ``longest_side`` if it is longer; JPEG or PNG."""
    import cv2

    scale = (longest_side or max(picture.shape[:2])) / max(picture.shape[:2])
    if scale < 1:
        height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    if path.suffix.lower() in (".jpg", ".jpeg"):
        import imagecodecs

        rows = np.ascontiguousarray(picture)
        # Colour at half the resolution, the default, would wash out the lines and the clicks.
        path.write_bytes(imagecodecs.jpeg8_encode(rows, level=JPEG_QUALITY, subsampling="444"))
    else:
        _write_png(path, picture)


def _write_png(path: Path, pixels: np.ndarray) -> None:
    """One filter and run-length coding: twice as fast as zlib's first level, for a tenth more bytes."""
    from imagecodecs import PNG, png_encode

    rows = np.ascontiguousarray(pixels)
    path.write_bytes(png_encode(rows, level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.SUB))


def _write_palette_png(path: Path, ids: np.ndarray, palette: np.ndarray) -> None:
    from PIL import Image

    image = Image.fromarray(ids)
    image.putpalette(palette.tobytes())
    with path.open("wb") as file:
        image.save(file, "PNG", compress_level=1)
