"""Regions as GeoJSON: in map coordinates for a GIS, or else in full-size pixels for QuPath."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import orjson

from texseg.algorithms.polygons import Rings, Tracer
from texseg.parallel import row_bands
from texseg.raster import ImageInfo, Plane

STRIP_ROWS = 512  # the height of a chunk in the stores that large results are read from
STRIP_PIXELS = 1 << 25  # a wider image takes lower strips, and its chunks are decoded more than once
SPOOL_IN_MEMORY = 32_000_000  # bytes
RINGS_AT_ONCE = 65_536  # turned into Python numbers, which take eight times the room


def write_geojson(path: Path, labels: Plane, info: ImageInfo, classes: Mapping[int, tuple[str, str]]) -> None:
    """A region is known only once its last hole is, so the rings wait as text in a temporary file."""
    height, width = labels.shape
    tracer, rows = Tracer(width), max(1, STRIP_ROWS >> (width * STRIP_ROWS // STRIP_PIXELS).bit_length())
    strips = (labels[..., start:stop, :] for start, stop in row_bands(height, rows))
    with SpooledTemporaryFile(SPOOL_IN_MEMORY, dir=str(path.parent)) as spool, path.open("wb") as file:
        index = np.concatenate([_spool_rings(rings, info, spool) for rings in tracer.trace(strips)])
        file.write(orjson.dumps({"type": "FeatureCollection", **_crs_member(info)})[:-1] + b',"features":[')
        file.writelines(_features(index, tracer.regions(index[:, 0]), classes, spool))
        file.write(b"\n]}\n")


def _crs_member(info: ImageInfo) -> dict[str, Any]:
    """The 2008 form, which GDAL reads. Coordinates stay in the image's system, where edges are exact."""
    if info.transform is None or info.crs is None:
        return {}
    from rasterio.crs import CRS

    code = CRS.from_wkt(info.crs).to_epsg(confidence_threshold=100)
    names = {None: info.crs, 4326: "urn:ogc:def:crs:OGC:1.3:CRS84"}  # CRS84 has the longitude first
    return {"crs": {"type": "name", "properties": {"name": names.get(code, f"urn:ogc:def:crs:EPSG::{code}")}}}


def _spool_rings(rings: Rings, info: ImageInfo, spool: IO[bytes]) -> np.ndarray:
    """Rows of piece, label, signed area, and the start and length of each ring's text in the spool."""
    points, spans = rings.points, list(pairwise(rings.starts.tolist()))
    if info.transform is not None:
        a, b, c, d, e, f = info.transform
        x, y = points.T
        points = np.stack([a * x + b * y + c, d * x + e * y + f], axis=1)
        if a * e < b * d:  # a mirrored grid, as north-up ones are; outlines must stay anticlockwise
            points = points[::-1].copy()
            spans = [(len(points) - stop, len(points) - start) for start, stop in spans]
    elif info.downsample != 1:
        points = points * float(info.downsample)
    first = spool.tell()
    texts = (orjson.dumps(points[start:stop], option=orjson.OPT_SERIALIZE_NUMPY) for start, stop in spans)
    lengths = np.fromiter(map(spool.write, texts), np.int64)
    return np.stack([rings.piece, rings.label, rings.area, first + lengths.cumsum() - lengths, lengths], 1)


def _features(
    index: np.ndarray, regions: np.ndarray, classes: Mapping[int, tuple[str, str]], spool: IO[bytes]
) -> Iterator[bytes]:
    """The features' text, in pieces. A region's one outline has a positive area; its holes follow."""
    openings = {label: _opening(label, *classes[label]) for label in np.unique(index[:, 1]).tolist()}
    order = np.lexsort((index[:, 2] < 0, regions))
    separator = b"\n"
    for first in range(0, len(order), RINGS_AT_ONCE):
        for _, label, area, start, length in index[order[first : first + RINGS_AT_ONCE]].tolist():
            yield separator + openings[label] if area > 0 else b","
            spool.seek(start)
            yield spool.read(length)
            separator = b"]}},\n"
    if len(order):
        yield b"]}}"


def _opening(label: int, name: str, colour: str) -> bytes:
    """A feature up to its first ring. QuPath reads the first two properties; a GIS uses the flat ones."""
    properties = {
        "objectType": "annotation",
        "classification": {"name": name, "color": list(bytes.fromhex(colour[1:]))},
        "class_id": label,
        "class_name": name,
    }
    geometry = b'"geometry":{"type":"Polygon","coordinates":['
    return b'{"type":"Feature","properties":%b,%b' % (orjson.dumps(properties), geometry)
