"""LabelMe's JSON. Its coordinates count from the image's corner."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError

from texseg.errors import InputError
from texseg.io.labels.shapes import Drawing, Shape, shape_key
from texseg.raster import Raster

VOID = "__ignore__"  # LabelMe's name for pixels of no class


@dataclass(frozen=True)
class LabelMe(Drawing):
    drawn_on: tuple[int, int] | None  # rows and columns

    def _in_full_size_pixels(self, geometries: np.ndarray, raster: Raster) -> np.ndarray:
        info = raster.info
        if self.drawn_on and (abs(np.divide(self.drawn_on, info.downsample) - info.shape) >= 1).any():
            raise InputError(
                f"{self.name} was drawn on an image of {self.drawn_on[1]} x {self.drawn_on[0]} pixels, and "
                f"{raster.name} is {info.shape[1]} x {info.shape[0]}. Label this image, or use that one."
            )
        return geometries


def _painted(png: str, corner: np.ndarray) -> shapely.Geometry:
    """The outline of a mask shape, from the runs of its rows."""
    from PIL import Image

    with Image.open(io.BytesIO(base64.b64decode(png))) as image:
        mask = np.asarray(image.convert("L")) > 0
    y, x = np.nonzero(np.diff(mask, prepend=False, append=False))
    y, x = y[::2] + int(corner[1]), x + int(corner[0])
    return shapely.union_all(shapely.box(x[::2], y, x[1::2], y + 1))


def _geometry(shape: dict[str, Any]) -> shapely.Geometry:
    points = np.array(shape["points"], float)
    match shape.get("shape_type") or "polygon":
        case "point" | "points":
            return shapely.multipoints(points)
        case "line" | "linestrip":
            return shapely.LineString(points)
        case "rectangle":
            return shapely.box(*points.min(axis=0), *points.max(axis=0))
        case "circle":
            return shapely.Point(points[0]).buffer(float(np.linalg.norm(points[1] - points[0])), quad_segs=64)
        case "mask":
            return _painted(shape["mask"], points[0])
    return shapely.Polygon(points)


def parse_labelme(document: dict[str, Any], name: str) -> LabelMe:
    drawn = []
    for number, shape in enumerate(document["shapes"], 1):
        try:
            drawn.append((f"shape {number}", shape["label"], _geometry(shape)))
        except (AttributeError, IndexError, KeyError, OSError, ShapelyError, TypeError, ValueError):
            raise InputError(
                f"{name}, shape {number}: it lacks a label or valid points. Draw it again."
            ) from None
    void = shapely.union_all([shapely.make_valid(geometry) for _, label, geometry in drawn if label == VOID])
    shapes = []
    for place, label, geometry in drawn:
        if geometry.area and void.intersects(geometry):
            geometry = shapely.make_valid(geometry).difference(void)
        if label != VOID and not geometry.is_empty:
            shapes.append(Shape(place, shape_key(name, place, label), geometry))
    height, width = document.get("imageHeight"), document.get("imageWidth")
    return LabelMe(
        name, shapes, (height, width) if isinstance(height, int) and isinstance(width, int) else None
    )
