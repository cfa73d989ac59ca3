"""From coordinates to checked pixels: what every format of labels shares.

Coordinates here are (n, 2) arrays of x and y in which pixel (0, 0) covers 0..1, so its centre is 0.5.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable
from texseg.limits import MAX_CLASSES
from texseg.raster import ImageInfo, Raster
from texseg.scene import Marks, Window

MAX_MARKS = 2_000_000  # painted pixels kept of one image; past it, painted areas are thinned to patches
PATCH = 64  # the side of those patches: room for a texture, and few enough to read quickly from a slide
READ_SIDE = 512  # of the squares in which marks are checked against the mask


class Labels(Protocol):
    """A label file that has been read, but not yet laid on an image."""

    @property
    def keys(self) -> Sequence[ClassKey]: ...

    def marks(self, raster: Raster, table: ClassTable) -> Marks: ...


def check_class_count(
    name: str,
    keys: Collection[ClassKey],
    remedy: str = "Give all the marks of one class the same name or number",
) -> None:
    if len({str(key).casefold() for key in keys}) > MAX_CLASSES:
        raise InputError(f"{name} holds more classes than the limit of {MAX_CLASSES}. {remedy}.")


def size_of(raster: Raster) -> str:
    """For messages: the size that coordinates refer to."""
    height, width = (round(side * raster.info.downsample) for side in raster.info.shape)
    return f"{raster.name}, which is {width} pixels wide and {height} high"


def inside(xy: np.ndarray, info: ImageInfo) -> np.ndarray:
    """Which points lie on the image. A reduced level may have lost the last part of a pixel."""
    x_inside, y_inside = ((xy >= 0) & (xy <= np.add(info.shape[::-1], info.downsample > 1))).T
    return x_inside & y_inside


def pixels_at(xy: np.ndarray, info: ImageInfo) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of points that are `inside`."""
    x, y = np.minimum(xy, np.subtract(info.shape[::-1], 1)).astype(np.int64).T
    return y, x


def valid_at(raster: Raster, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Which of these pixels are not masked. Only their surroundings are read."""
    valid = np.ones(len(y), bool)
    squares = (y // READ_SIDE).astype(np.int64) << 32 | x // READ_SIDE
    order = np.argsort(squares, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(squares[order])) + 1) if len(y) else ():
        rows, columns = y[own], x[own]
        window = Window(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
        if (mask := raster.read(window)[1]) is not None:
            valid[own] = mask[rows - window.top, columns - window.left]
    return valid


def first_clash(xy: np.ndarray, label: np.ndarray) -> tuple[int, int] | None:
    """The indices of two points that share a pixel but not a class."""
    x, y = np.floor(xy).T
    order = np.lexsort((x, y))
    same = (np.diff(x[order]) == 0) & (np.diff(y[order]) == 0)
    clashes = np.flatnonzero(same & (label[order[1:]] != label[order[:-1]]))
    return (int(order[clashes[0]]), int(order[clashes[0] + 1])) if len(clashes) else None


def gather(*layers: tuple[np.ndarray, np.ndarray, np.ndarray]) -> Marks:
    """Marks from layers of (y, x, label), the first on top. A pixel disputed within a layer is left out."""
    y, x, label = (np.concatenate(part) for part in zip(*layers, strict=True))
    if not len(y):
        return Marks()
    depth = np.repeat(np.arange(len(layers), dtype=np.int8), [len(layer[0]) for layer in layers])
    places = y.astype(np.int64) << 32 | x
    order = np.argsort(places, kind="stable")
    label, depth = label[order], depth[order]
    new = np.diff(places[order], prepend=-1) != 0
    first, pixel = np.flatnonzero(new), np.cumsum(new) - 1
    disputed = (depth == depth[first][pixel]) & (label != label[first][pixel])
    kept = np.delete(first, pixel[disputed])
    return Marks(
        y[order[kept]].astype(np.int32), x[order[kept]].astype(np.int32), label[kept].astype(np.uint16)
    )
