"""The pixels of polygons and lines, in time and memory that follow the pixels and not the bounding box."""

import numpy as np
import shapely

from texseg.io.labels.placing import PATCH


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number from each start up to its stop, and which pair it came from."""
    lengths = (stops - starts).astype(np.int64)
    source = np.repeat(np.arange(len(lengths)), lengths)
    offsets = starts.astype(np.int64) - (np.cumsum(lengths) - lengths)
    return np.arange(len(source)) + offsets[source], source


def polygons_of(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The simple polygons within any geometries, and the index of the geometry that each came from."""
    members, outer = shapely.get_parts(geometries, return_index=True)
    parts, inner = shapely.get_parts(members, return_index=True)
    solid = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    return parts[solid], outer[inner[solid]]


def _edges(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two ends of every segment, and the index of its line."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = line[1:] == line[:-1]
    return points[:-1][joined], points[1:][joined], line[1:][joined]


def fill(areas: np.ndarray, side: float = 1.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row, column and area index of each square of ``side`` whose centre lies in one of ``areas``."""
    parts, area = polygons_of(areas)
    rings, part = shapely.get_rings(parts, return_index=True)
    start, end, ring = _edges(rings)
    start, end = start / side - 0.5, end / side - 0.5
    low, high = np.ceil(np.sort([start[:, 1], end[:, 1]], axis=0))
    rows, edge = _ranges(low, high)
    start, step, owner = start[edge], (end - start)[edge], part[ring[edge]]
    crossings = np.ceil(start[:, 0] + (rows - start[:, 1]) * step[:, 0] / step[:, 1])
    order = np.lexsort((crossings, rows, owner))  # each row enters and leaves a polygon in turn
    entries = order[::2]
    columns, span = _ranges(crossings[entries], crossings[order[1::2]])
    return rows[entries][span], columns, area[owner[entries]][span]


def patches(area: shapely.Geometry, pixels: float) -> np.ndarray:
    """Evenly spread squares, cut to ``area``, that cover about ``pixels`` of it."""
    period = PATCH * np.sqrt(area.area / pixels)
    rows, columns, _ = fill(np.array([area]), period)
    centres = (np.column_stack([columns, rows]) + 0.5) * period
    if not len(centres):
        centres = shapely.get_coordinates(area.point_on_surface())
    corners = np.floor(centres - PATCH / 2)
    return shapely.make_valid([shapely.clip_by_rect(area, x, y, x + PATCH, y + PATCH) for x, y in corners])


def trace(lines: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Points along ``lines``, ``step`` apart on each segment's longer axis, and the index of their line."""
    parts, line = shapely.get_parts(lines, return_index=True)
    start, end, part = _edges(parts)
    steps = np.ceil(abs(end - start).max(axis=1) / step).clip(1)
    turn, edge = _ranges(np.zeros(len(steps)), steps + 1)
    return start[edge] + (end - start)[edge] * turn[:, None] / steps[edge, None], line[part[edge]]
