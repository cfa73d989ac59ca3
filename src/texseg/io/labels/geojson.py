"""GeoJSON: from QuPath, in pixels of the full-size image; from a GIS, in map coordinates."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError

from texseg.errors import InputError
from texseg.io.labels import maps
from texseg.io.labels.placing import inside
from texseg.io.labels.shapes import Drawing, Shape, shape_key
from texseg.io.tables import column_name
from texseg.raster import Raster

# The first of these that any feature has gives the classes.
CLASS_PROPERTIES = (
    *("classification", "label", "class", "class_name", "classname", "class_id", "classvalue"),
    *("category", "type", "name"),
)
QUPATH_PROPERTIES = {"objecttype", "object_type", "islocked"}
QUPATH_FRAME = "Region*"  # outlines the area of interest; QuPath does not train on it either
WIDEST_SCENE = 5  # degrees: small coordinates spread wider than this are pixels


@dataclass(frozen=True)
class Features(Drawing):
    crs: str | None
    from_qupath: bool

    def _in_full_size_pixels(self, geometries: np.ndarray, raster: Raster) -> np.ndarray:
        info, xy = raster.info, shapely.get_coordinates(geometries)
        if not info.transform:
            if self.crs and (np.ptp(xy, axis=0).max() < WIDEST_SCENE or not inside(xy, info).any()):
                raise InputError(
                    f"{self.name} is in map coordinates ({self.crs}) and {raster.name} is not georeferenced. "
                    "Use the GeoTIFF that the labels were drawn on."
                )
            return geometries
        pixels = maps.to_pixels(xy, info, self.crs) if self.crs else None
        if pixels is None or not maps.meets(pixels, info):
            pixels = maps.from_map(xy, info)
        degrees = maps.could_be_degrees(xy) and np.ptp(xy, axis=0).max() < WIDEST_SCENE
        could_be_pixels = not self.crs and maps.meets(xy / info.downsample, info)
        if could_be_pixels and (self.from_qupath or (pixels is None and not degrees)):
            return geometries
        if pixels is None:
            raise InputError(
                f"{self.name} lies outside {raster.name}: it starts at {xy[0, 0]:.10g}, {xy[0, 1]:.10g}. "
                "Export it in the image's coordinate system, or in longitude and latitude."
            )
        return shapely.set_coordinates(geometries.copy(), pixels * info.downsample)


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    given = feature.get("properties") or {}
    properties = {column_name(key): value for key, value in given.items() if value not in (None, "")}
    if isinstance(classification := properties.get("classification"), dict):
        properties["classification"] = classification.get("name") or ": ".join(classification["names"])
    return properties


def _geometries(geometry: dict[str, Any] | None) -> Iterator[shapely.Geometry]:
    if geometry and geometry["type"] == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _geometries(member)
    elif geometry and not (built := shapely.geometry.shape(geometry)).is_empty:
        yield shapely.force_2d(built)


def _declared_crs(document: Any) -> str | None:
    """Only the code is taken, since GDAL would fetch a name that is an address."""
    declared = json.dumps(document.get("crs")) if isinstance(document, dict) else ""
    if code := re.search(r"(EPSG|ESRI)\b.*?(\d{4,6})", declared, re.IGNORECASE):
        return f"{code[1].upper()}:{code[2]}"
    return maps.LONGITUDE_LATITUDE if "CRS84" in declared else None


def parse_geojson(document: Any, name: str) -> Features:
    """A feature collection, one feature, or a bare list of features as older QuPath writes."""
    features = document.get("features", [document]) if isinstance(document, dict) else document
    try:
        properties = [_properties(feature) for feature in features if "geometry" in feature]
    except (AttributeError, KeyError, TypeError):
        properties = None
    if properties is None or len(properties) != len(features):
        raise InputError(f"{name} is neither GeoJSON features nor LabelMe shapes. Export one of those.")
    present = set().union(*properties)
    source = next((key for key in CLASS_PROPERTIES if key in present), None)
    from_qupath = bool(present & QUPATH_PROPERTIES)
    if features and source is None:
        remedy = "Classify the annotations in QuPath, or give each feature a property named class"
        if present and not from_qupath:
            remedy = (
                f"Its properties are {', '.join(sorted(present)[:10])}. Name the one with the classes 'class'"
            )
        raise InputError(f"{name} has shapes but no classes. {remedy}.")
    shapes = []
    for number, (feature, own) in enumerate(zip(features, properties, strict=True), 1):
        place, value = f"feature {number}", own.get(source or "")
        if (from_qupath or source == "classification") and value in (None, QUPATH_FRAME):
            continue
        try:
            geometries = list(_geometries(feature["geometry"]))
        except (AttributeError, IndexError, KeyError, ShapelyError, TypeError, ValueError):
            raise InputError(f"{name}, {place}: its geometry is not valid GeoJSON. Draw it again.") from None
        shapes += [Shape(place, shape_key(name, place, value), geometry) for geometry in geometries]
    return Features(name, shapes, _declared_crs(document), from_qupath)
