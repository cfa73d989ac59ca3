"""Tables of clicks: typed, or exported from a spreadsheet, napari, ImageJ or a GIS."""

from dataclasses import dataclass, replace

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable, class_key
from texseg.io.labels.coordinates import Coordinates
from texseg.io.labels.placing import check_class_count, first_clash, gather
from texseg.io.tables import Table
from texseg.raster import Raster
from texseg.scene import Marks

AXES = tuple(f"axis_{axis}" for axis in range(5))  # napari's; the last two are the row and the column
MAP_COLUMNS = (("longitude", "latitude"), ("lon", "lat"), ("easting", "northing"))
XY_COLUMNS = (
    ("x_px", "y_px"),
    ("x", "y"),
    ("col", "row"),
    ("column", "row"),
    ("x_pixels", "y_pixels"),
    ("centroid_1", "centroid_0"),  # scikit-image's region properties
    *MAP_COLUMNS,
)
# ImageJ's Label is the image's title, so its Counter comes first.
CLASS_COLUMNS = (
    *("counter", "label", "labels", "class", "class_id", "class_name"),
    *("classification", "category", "type", "name"),
)
COLUMNS = {*AXES, *CLASS_COLUMNS, *(name for pair in XY_COLUMNS for name in pair)}


def click_columns(table: Table) -> tuple[int, int, int]:
    """The positions of x, y and the class."""
    axes = [axis for axis in AXES if axis in table.columns]
    for pair in [axes[:-3:-1]] if len(axes) > 1 else XY_COLUMNS:
        x, y = map(table.column, pair)
        if x is not None and y is not None:
            break
    else:
        found = (
            f"its first row is '{table.delimiter.join(table.header)[:60]}'" if table.header else "is empty"
        )
        raise InputError(
            f"{table.name} has no columns x and y: {'' if table.header else 'it '}{found}. "
            "Start it with the header x,y,label (or x1,y1,x2,y2,link for links)."
        )
    if "vertex_index" in table.columns:
        raise InputError(f"{table.name} holds napari shapes. Save a points layer or a labels layer instead.")
    names = CLASS_COLUMNS if _is_from_imagej(table) else (*CLASS_COLUMNS[1:], "counter")
    if (label := table.column(*names)) is None:
        raise InputError(f"{table.name} has points but no class column. Add a column named label.")
    return x, y, label


def _is_from_imagej(table: Table) -> bool:
    return table.header[0] == "" and {"X", "Y"} <= set(table.header)


@dataclass(frozen=True)
class Clicks:
    points: Coordinates
    keys: list[ClassKey]
    classes: np.ndarray  # each point's position in ``keys``
    in_image_units: bool = False  # ImageJ measures a calibrated image in its unit, and does not say so

    @classmethod
    def parse(cls, table: Table) -> "Clicks":
        x, y, label = click_columns(table)
        planes = [table.columns.index(axis) for axis in AXES if axis in table.columns][:-2]
        counted = table.columns[label] == "counter"
        rows, classes = [], []
        cells_xy: list[str] = []
        positions: dict[str, int] = {}
        keys: list[ClassKey] = []
        first_plane = None
        for row, cells in table:
            if (cell := cells[label]) not in positions:
                if not any(cells[1:]):
                    raise table.error(
                        row,
                        f"it has one cell. Part its values with {table.delimiter!r}, as in the header, "
                        "or start it with '# ' if it is a remark.",
                    )
                positions[cell] = len(keys)
                try:
                    keys.append(class_key(int(cell) + 1 if counted and cell.isdecimal() else cell))
                except InputError as error:
                    raise table.error(row, str(error)) from None
                check_class_count(table.name, keys)
            if planes:
                first_plane = first_plane or [cells[axis] for axis in planes]
                if [cells[axis] for axis in planes] != first_plane:
                    raise table.error(row, "the points lie on several planes of a stack. Keep those of one.")
            rows.append(row)
            cells_xy += cells[x], cells[y]
            classes.append(positions[cell])
        points = Coordinates.parse(table.name, np.array(rows, int), cells_xy, table.delimiter)
        points = replace(points, on_map=(table.columns[x], table.columns[y]) in MAP_COLUMNS)
        return cls(points, keys, np.array(classes, int), _is_from_imagej(table) and table.header[x] == "X")

    def marks(self, raster: Raster, table: ClassTable) -> Marks:
        points, info = self.points, raster.info
        scaled = info.pixel_size not in (None, (1, 1)) and not info.transform
        if self.in_image_units and scaled and (points.xy % 0.5).any():
            raise InputError(
                f"{points.name} is an ImageJ table and {raster.name} is calibrated, so X and Y may be in "
                f"{info.unit}. Save the points as a .roi file, or name the columns x_px and y_px if they "
                "are pixels."
            )
        label = np.array([table.id_of(key) for key in self.keys], np.uint16)[self.classes]
        xy = points.at_full_size(raster)
        if clash := first_clash(xy, label):
            earlier, later = (self.keys[self.classes[index]] for index in clash)
            raise points.error(
                clash[1],
                f"is in two classes: '{later}' here and '{earlier}' in row {points.rows[clash[0]]}. "
                "Remove one.",
            )
        return gather((*points.pixels(xy, raster), label))
