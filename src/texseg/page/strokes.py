"""The pixels that a stroke covers, and marks in the form that the page draws."""

from typing import Any

import numpy as np
import shapely

from texseg.io.labels.outlines import fill
from texseg.scene import Marks

STROKE_PIXELS = 30_000  # a longer stroke, as across a whole slide, is laid as separate dabs


def _path(points: np.ndarray) -> shapely.Geometry:
    return shapely.LineString(points) if np.ptp(points, axis=0).any() else shapely.Point(points[0])


def brushed(points: np.ndarray, width: float, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns under a round brush. A width of 1 at one point is a click."""
    path = _path(np.floor(points) + 0.5)
    if path.length * width > STROKE_PIXELS:
        dabs = np.linspace(0, 1, max(2, int(STROKE_PIXELS / width**2)))
        path = shapely.multipoints(
            np.floor(shapely.get_coordinates(path.interpolate(dabs, normalized=True))) + 0.5
        )
    y, x, _ = fill(np.array([path.buffer(width / 2).intersection(shapely.box(0, 0, *shape[::-1]))]))
    return y, x


def touched(points: np.ndarray, width: float, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Which of these pixels an eraser passes over. It always takes the pixel that it is on."""
    return shapely.contains_xy(_path(points).buffer(max(width / 2, 0.75)), x + 0.5, y + 0.5)


def drawable(marks: Marks) -> dict[str, Any]:
    """``dots`` as x, y, class for lone pixels; ``runs`` as x, y, length, class; ``links`` as in `Marks`."""
    places = marks.y.astype(np.int64) << 32 | marks.x
    starts = np.flatnonzero((np.diff(places, prepend=-2) != 1) | (np.diff(marks.label, prepend=0) != 0))
    lengths = np.diff(starts, append=len(places))
    runs = np.column_stack([marks.x[starts], marks.y[starts], lengths, marks.label[starts]])
    around = np.add.outer(np.array([-1, 0, 1]) << 32, [-1, 0, 1]).ravel()
    alone = lengths == 1
    alone[alone] = np.isin(places[starts[alone], None] + around, places).sum(axis=1) == 1
    return {
        "dots": runs[alone][:, [0, 1, 3]].tolist(),
        "runs": runs[~alone].tolist(),
        "links": marks.links.tolist(),
    }
