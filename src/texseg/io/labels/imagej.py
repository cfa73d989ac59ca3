"""ImageJ's selections: one .roi file, or a RoiSet.zip from the ROI Manager.

ImageJ puts whole coordinates at pixel centres for points and lines, and at pixel corners for areas.
"""

import re
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterator
from functools import reduce
from pathlib import Path

import numpy as np
import shapely
from roifile import ROI_COLOR_NONE, ROI_SUBTYPE, ROI_TYPE, ImagejRoi
from shapely.errors import ShapelyError

from texseg.errors import InputError
from texseg.io.labels.coordinates import JUST_UNDER_HALF
from texseg.io.labels.shapes import Drawing, Shape, shape_key
from texseg.io.tables import MAX_TEXT_BYTES

LINES = (ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE, ROI_TYPE.ANGLE)
AUTOMATIC_NAME = re.compile(r"(\d{4,}(-\d+)+)?")  # the ROI Manager's slice-y-x, or none


def _load(path: Path) -> list[ImagejRoi]:
    too_large = InputError(f"{path.name} holds more than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise too_large
    if path.suffix.lower() == ".roi":
        return [ImagejRoi.frombytes(path.read_bytes())]
    with zipfile.ZipFile(path) as archive:
        members = [
            m for m in archive.infolist() if re.fullmatch(r"(.*/)?(?!\._)[^/]*\.roi", m.filename, re.I)
        ]
        if not members:
            raise InputError(
                f"{path.name} holds no .roi files. Save the selections from ImageJ's ROI Manager."
            )
        if sum(member.file_size for member in members) > MAX_TEXT_BYTES:
            raise too_large
        rois = [ImagejRoi.frombytes(archive.read(member)) for member in members]
    for roi, member in zip(rois, members, strict=True):
        roi.name = roi.name or Path(member.filename).stem
    return rois


def _class_of(roi: ImagejRoi, names: Collection[str]) -> int | str | None:
    """Its group, else the name that somebody gave it, else its colour, else its counter."""
    if roi.group:
        return roi.group
    if not AUTOMATIC_NAME.fullmatch(roi.name):
        original = re.sub(r"(-\d+)+$", "", roi.name)  # the ROI Manager numbers a repeated name
        return original if original in names else roi.name
    if roi.stroke_color != ROI_COLOR_NONE:
        return f"#{roi.stroke_color[1:].hex()}"
    return None if roi.counters is None else int(roi.counters[0]) + 1


def _classed_geometries(roi: ImagejRoi, value: object) -> Iterator[tuple[object, shapely.Geometry]]:
    paths = [np.asarray(path, float) for path in roi.coordinates(multi=True)]
    if roi.roitype == ROI_TYPE.POINT:
        points = np.where(paths[0] >= -0.5, (paths[0] + JUST_UNDER_HALF).clip(0), paths[0])
        if roi.counters is None or len(counters := np.unique(roi.counters)) < 2:
            yield value, shapely.multipoints(points)
        else:
            yield from ((int(n) + 1, shapely.multipoints(points[roi.counters == n])) for n in counters)
    elif roi.roitype in LINES:
        line = shapely.LineString(paths[0] + 0.5)
        width = roi.float_stroke_width or roi.stroke_width
        yield value, line.buffer(width / 2, cap_style="flat") if width > 1 and line.length else line
    else:
        rings = [shapely.make_valid(shapely.Polygon(path)).buffer(0) for path in paths]
        yield value, reduce(shapely.symmetric_difference, rings)  # a ring inside another is a hole


def read_rois(path: Path) -> Drawing:
    try:
        rois = [roi for roi in _load(path) if roi.subtype not in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE)]
        names = {roi.name for roi in rois}
        found = [
            (f"selection {number}" + f" ({roi.name})" * bool(roi.name), *part)
            for number, roi in enumerate(rois, 1)
            for part in _classed_geometries(roi, _class_of(roi, names))
        ]
    except InputError:
        raise
    except (
        OSError,
        RuntimeError,
        ShapelyError,
        TypeError,
        ValueError,
        struct.error,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path.name} cannot be read as ImageJ selections ({error}). Save it again."
        ) from None
    shapes = []
    for place, value, geometry in found:
        if value is None:
            raise InputError(
                f"{path.name}, {place}: it has no class. In the ROI Manager, rename it to its class or set "
                "its group."
            )
        if not geometry.is_empty:
            shapes.append(Shape(place, shape_key(path.name, place, value), geometry))
    return Drawing(path.name, shapes)
