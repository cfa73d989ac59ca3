"""The one reader for labels. Each format has a module here, imported when a file needs it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable
from texseg.io.labels import clicks, links
from texseg.io.labels.indexed import Indexed
from texseg.io.labels.placing import Labels
from texseg.io.tables import Table, parse_rows, read_text, table_text
from texseg.raster import Raster
from texseg.scene import Marks

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
# Where people keep labels that have to be exported first, and how to do that.
EXPORTS = {
    (".gpkg", ".shp", ".kml", ".kmz", ".qgz"): "Export the layer as GeoJSON",
    (".qpdata", ".qpproj"): "Export the annotations from QuPath as GeoJSON",
    (".xlsx", ".xls", ".ods"): "Save the sheet as CSV",
    (".xml",): "Convert the annotations to GeoJSON",
}


def label_table(text: str, name: str) -> Table:
    return parse_rows(text, name, clicks.COLUMNS | links.COLUMNS)


def _from_table(table: Table) -> Labels:
    return links.Links.parse(table) if links.holds_links(table) else clicks.Clicks.parse(table)


def _from_json(path: Path) -> Labels:
    from texseg.io.labels.geojson import parse_geojson
    from texseg.io.labels.labelme import parse_labelme

    try:
        document = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid JSON: {error}. Export it again.") from None
    from_labelme = isinstance(document, dict) and isinstance(document.get("shapes"), list)
    return (parse_labelme if from_labelme else parse_geojson)(document, path.name)


def open_labels(path: Path) -> Labels:
    if not path.exists():
        raise InputError(f"The label file {path} does not exist.")
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return _from_table(label_table(read_text(path), path.name))
    if suffix in (".json", ".geojson"):
        return _from_json(path)
    if suffix in (".roi", ".zip"):
        from texseg.io.labels.imagej import read_rois

        return read_rois(path)
    for suffixes, remedy in EXPORTS.items():
        if suffix in suffixes:
            raise InputError(f"{path.name} is not in a format of labels that texseg reads. {remedy}.")
    from texseg.io.labels.scribbles import read_scribbles

    return read_scribbles(path)


def class_keys(path: Path) -> list[ClassKey]:
    """The classes in a label file, by id or by name; none for links."""
    return list(dict.fromkeys(open_labels(path).keys))


def read_marks(path: Path, raster: Raster, table: ClassTable) -> Marks:
    """A label file's marks, checked against the image. ``table`` holds its `class_keys`."""
    return open_labels(path).marks(raster, table)


def labels_from_array(labels: Any, shape: tuple[int, int]) -> Labels:
    """From a label image, rows of x, y, label, or rows of x1, y1, x2, y2, link."""
    name = "The labels"
    if hasattr(labels, "to_csv"):  # a data frame, whose columns have names
        return _from_table(label_table(labels.to_csv(index=False), name))
    try:
        array = np.asarray(labels)
    except ValueError:
        raise InputError("The rows of the labels differ in length. Give x, y and label in each.") from None
    if array.shape[:2] == shape and array.size == shape[0] * shape[1] and array.dtype.kind in "biuf":
        return Indexed(
            "The label image", array.reshape(shape).view("u1" if array.dtype == bool else array.dtype)
        )
    if array.ndim != 2 or array.shape[1] not in (3, 5):
        raise InputError(
            f"The labels have shape {array.shape}. Give a label image of shape {shape}, "
            "rows of x, y, label, or rows of x1, y1, x2, y2, link."
        )
    header = ["x", "y", "label"] if array.shape[1] == 3 else ["x1", "y1", "x2", "y2", "link"]
    return _from_table(Table(name, header, 0, ",", table_text(None, array.astype(str).tolist())))
