"""Rasters and label files for the tests of the label readers."""

import json

import numpy as np

from texseg.io.classes import ClassTable
from texseg.io.labels import class_keys, labels_from_array, read_marks
from texseg.raster import ImageInfo, Raster


class Blank(Raster):
    """An image of any size that takes no memory. Pixels left of ``masked_before`` are nodata."""

    def __init__(self, shape=(40, 60), masked_before=0, **info):
        self.name, self.info, self.masked_before = (
            "a.tif",
            ImageInfo(shape, 1, "uint8", **info),
            masked_before,
        )

    def read(self, window):
        valid = np.broadcast_to(np.arange(window.left, window.right) >= self.masked_before, window.shape)
        return np.broadcast_to(np.uint8(0), (*window.shape, 1)), None if valid.all() else valid


def save(folder, content, name="a.csv"):
    path = folder / name
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def marks_of(path, raster=None):
    table = ClassTable()
    table.add(class_keys(path))
    return read_marks(path, raster or Blank(), table), table


def marked(path, raster=None):
    """The name of each marked pixel's class, by (x, y)."""
    marks, table = marks_of(path, raster)
    names = [table.entries[label][0] for label in marks.label.tolist()]
    return dict(zip(zip(marks.x.tolist(), marks.y.tolist(), strict=True), names, strict=True))


def block(left, top, right, bottom, name):
    return {(x, y): name for x in range(left, right) for y in range(top, bottom)}


def marks_from_array(labels, raster):
    found, table = labels_from_array(labels, raster.info.shape), ClassTable()
    table.add(found.keys)
    return found.marks(raster, table)
