"""Points, lines and polygons with classes, from any drawing tool, laid on an image's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable, class_key
from texseg.io.labels import outlines
from texseg.io.labels.placing import (
    MAX_MARKS,
    check_class_count,
    first_clash,
    gather,
    inside,
    pixels_at,
    size_of,
    valid_at,
)
from texseg.raster import ImageInfo, Raster
from texseg.scene import Marks

NESTED_SHARE = 0.8  # of a polygon that must lie in a larger one to count as drawn on top of it
Pixels = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and the index of the shape


class Shape(NamedTuple):
    place: str  # for messages, as in "feature 3"
    key: ClassKey
    geometry: shapely.Geometry  # of one dimension; pixel (0, 0) of the full-size image covers 0..1


def shape_key(name: str, place: str, value: object) -> ClassKey:
    try:
        return class_key("" if value is None else value)
    except InputError as error:
        raise InputError(f"{name}, {place}: {error}") from None


@dataclass(frozen=True)
class Drawing:
    """Points lie on top of lines, lines on polygons, and a polygon on a larger one around it.

    Where lines or polygons of two classes otherwise overlap, the pixels stay unlabelled.
    """

    name: str
    shapes: Sequence[Shape]

    @property
    def keys(self) -> list[ClassKey]:
        keys = list(dict.fromkeys(shape.key for shape in self.shapes))
        check_class_count(self.name, keys)
        return keys

    def _error(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.shapes[index].place}: {problem}")

    def _in_full_size_pixels(self, geometries: np.ndarray, raster: Raster) -> np.ndarray:
        return geometries

    def marks(self, raster: Raster, table: ClassTable) -> Marks:
        if not self.shapes:
            return Marks()
        ids = {key: table.id_of(key) for key in self.keys}
        label = np.array([ids[shape.key] for shape in self.shapes], np.uint16)
        geometries = np.array([shape.geometry for shape in self.shapes])
        geometries = self._on_image(self._in_full_size_pixels(geometries, raster), raster)
        points, lines, areas = (_only(geometries, shapely.get_dimensions(geometries) == d) for d in range(3))
        self._check_points(points, label, raster.info)
        layers = [
            _point_pixels(points, raster.info),
            _line_pixels(lines, raster.info),
            *_area_pixels(self._without_overlaps(areas, label), label, raster.info),
        ]
        drawn, seen = np.zeros((2, len(label)), bool)
        for depth, (y, x, shape) in enumerate(layers):
            valid = valid_at(raster, y, x)
            drawn[shape], seen[shape[valid]] = True, True
            seen[shape[~valid]] &= depth > 0  # every point counts, but only some of a line or an area
            layers[depth] = y[valid], x[valid], label[shape[valid]]
        for index in np.flatnonzero(drawn & ~seen)[:1]:
            raise self._error(index, f"it is on masked or nodata pixels of {raster.name}. Move or remove it.")
        return gather(*layers)

    def _on_image(self, geometries: np.ndarray, raster: Raster) -> np.ndarray:
        """In the raster's pixels. Lines and polygons are cut at its edge; points must all be on it."""
        info = raster.info
        geometries = shapely.transform(geometries, lambda xy: xy / info.downsample)
        xy, shape = shapely.get_coordinates(geometries, return_index=True)
        for index in shape[~np.isfinite(xy).all(axis=1)][:1]:
            raise self._error(index, "a coordinate is not a number. Correct or remove it.")
        points = shapely.get_dimensions(geometries) == 0
        outside = np.zeros(len(geometries), bool)
        outside[shape[~inside(xy, info)]] = True
        broken = ~shapely.is_valid(geometries)  # a freehand outline often crosses itself
        geometries[broken] = [_mended(geometry) for geometry in geometries[broken]]
        cut = outside & ~points
        geometries[cut] = shapely.intersection(geometries[cut], shapely.box(0, 0, *info.shape[::-1]))
        for index in np.flatnonzero((outside & points) | shapely.is_empty(geometries))[:1]:
            x, y = xy[(shape == index) & ~inside(xy, info)][0] * info.downsample
            raise self._error(
                index,
                f"x={x:.8g}, y={y:.8g} is outside {size_of(raster)}. Check that it is the right image.",
            )
        return geometries

    def _check_points(self, points: np.ndarray, label: np.ndarray, info: ImageInfo) -> None:
        xy, shape = shapely.get_coordinates(points, return_index=True)
        if clash := first_clash(xy * info.downsample, label[shape]):
            raise self._two_classes(*shape[list(clash)])

    def _two_classes(self, earlier: int, later: int) -> InputError:
        first, second = self.shapes[earlier], self.shapes[later]
        return self._error(
            later,
            f"it is in two classes: '{second.key}' here and '{first.key}' in {first.place}. Remove one.",
        )

    def _without_overlaps(self, areas: np.ndarray, label: np.ndarray) -> np.ndarray:
        own, other = shapely.STRtree(areas).query(areas, "intersects")
        own, other = own[label[own] != label[other]], other[label[own] != label[other]]
        size = shapely.area(areas)
        small, large = np.where(size[own] < size[other], (own, other), (other, own))
        shapely.prepare(areas[large])
        shared, partly = size[small], ~shapely.covers(areas[large], areas[small])
        shared[partly] = shapely.area(shapely.intersection(areas[small[partly]], areas[large[partly]]))
        for index in np.flatnonzero(np.isclose(shared, size[own]) & np.isclose(shared, size[other]))[:1]:
            raise self._two_classes(*sorted((own[index], other[index])))
        on_top = (shared >= NESTED_SHARE * size[own]) & (size[own] < size[other])
        own, other = own[(shared > 0) & ~on_top], other[(shared > 0) & ~on_top]
        cleared = areas.copy()
        losers, first = np.unique(own, return_index=True)
        for index, rivals in zip(losers, np.split(other, first[1:]), strict=False):
            cleared[index] = areas[index].difference(shapely.union_all(areas[rivals]))
        return cleared


def _only(geometries: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The others become None, which shapely passes over, so that every shape keeps its index."""
    return np.where(kept, geometries, np.array(None))


def _mended(geometry: shapely.Geometry) -> shapely.Geometry:
    """A valid geometry. Overlapping parts are joined, and a polygon with no area becomes a line."""
    whole = shapely.union_all(shapely.make_valid(shapely.get_parts(geometry)))
    polygons = outlines.polygons_of(np.array([whole]))[0]
    return shapely.multipolygons(polygons) if len(polygons) else whole


def _point_pixels(points: np.ndarray, info: ImageInfo) -> Pixels:
    xy, shape = shapely.get_coordinates(points, return_index=True)
    return *pixels_at(xy, info), shape


def _line_pixels(lines: np.ndarray, info: ImageInfo) -> Pixels:
    xy, shape = outlines.trace(lines, max(1.0, np.nansum(shapely.length(lines)) / MAX_MARKS))
    return *pixels_at(xy, info), shape


def _area_pixels(areas: np.ndarray, label: np.ndarray, info: ImageInfo) -> list[Pixels]:
    """Pixels whose centres are covered, then one pixel for each polygon too small to cover a centre.

    Past `MAX_MARKS`, each class keeps its smaller polygons whole and patches of the others.
    """
    size = np.nan_to_num(shapely.area(areas))
    whole, thinned = size > 0, []
    classes = np.unique(label[whole])
    for class_id in classes if size.sum() > MAX_MARKS else ():
        own = np.flatnonzero(whole & (label == class_id))
        own, allowance = own[np.argsort(size[own], kind="stable")], MAX_MARKS / len(classes)
        if size[own].sum() > allowance:
            large = own[np.cumsum(size[own]) > allowance / 2]
            whole[large] = False
            y, x, _ = outlines.fill(outlines.patches(shapely.union_all(areas[large]), allowance / 2))
            thinned.append((y, x, np.full(len(y), large[-1])))
    filled = outlines.fill(_only(areas, whole))
    whole[filled[2]] = False
    return [filled, *thinned, _point_pixels(shapely.point_on_surface(_only(areas, whole)), info)]
