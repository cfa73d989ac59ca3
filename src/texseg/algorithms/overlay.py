"""Pictures for people: an image with its classes tinted, their boundaries drawn and the clicks shown."""

from collections.abc import Mapping

import cv2
import numpy as np

from texseg.scene import Marks

TINT = 0.36  # the colour's share inside a region: enough to name the class, and the texture still shows
PIXELS_PER_LINE_WIDTH = 600  # of the longer side, so that lines look alike when pictures fill a screen
MOST_DOTS = 1000  # more single marks than this would hide the image
WHITE, INK = (255, 255, 255), (20, 24, 31)


def colour_table(colours: Mapping[int, str], length: int) -> np.ndarray:
    """uint8 (id, RGB) from ``#rrggbb`` colours by id; black for the other ids below ``length``."""
    table = np.zeros((length, 3), np.uint8)
    channels = bytes.fromhex("".join(colour[1:] for colour in colours.values()))
    table[list(colours)] = np.frombuffer(channels, np.uint8).reshape(-1, 3)
    return table


def display(pixels: np.ndarray) -> np.ndarray:
    """uint8 RGB from float (y, x, band) in 0..1: grey, magenta and green, or the first three bands."""
    bands = {1: [0, 0, 0], 2: [0, 1, 0]}.get(pixels.shape[2], [0, 1, 2])
    shown = pixels if pixels.shape[2] == 3 else pixels.take(bands, axis=2)
    return cv2.convertScaleAbs(cv2.max(shown, (0.0, 0.0, 0.0, 0.0)), alpha=255)


def overlay(
    rgb: np.ndarray, labels: np.ndarray, colours: Mapping[int, str], marks: Marks | None = None
) -> np.ndarray:
    """``rgb`` (y, x, 3; uint8) under ``labels`` (y, x), with 0 dark. ``marks`` holds the same ids."""
    labels = np.ascontiguousarray(labels, np.uint16)
    table = colour_table(colours, max(colours, default=0) + 1)
    paint = table.take(labels, axis=0)
    picture = cv2.addWeighted(rgb, 1 - TINT, paint, TINT, 0)
    width = max(1, round(max(labels.shape) / PIXELS_PER_LINE_WIDTH))

    # Each side of a boundary is lined with its own colour, and a white seam parts colours that look alike.
    cv2.copyTo(paint, _near_boundary(labels, 4 * width + 1), picture)
    cv2.copyTo(np.full_like(picture, 255), _near_boundary(labels, width + 1), picture)
    if not labels.all():
        picture[labels == 0] = INK
    if marks is not None:
        _draw_links(picture, marks.links, width)
        _draw_marks(picture, marks, table, width)
    return picture


def _near_boundary(labels: np.ndarray, side: int) -> np.ndarray:
    """uint8, not 0 where a square of this side holds more than one label."""
    spread = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
    return (spread > 0).view(np.uint8)


def _dot(picture: np.ndarray, centre: list[int], colour: tuple[int, ...], width: int) -> None:
    for radius, ink in ((5 * width + 2, INK), (5 * width + 1, WHITE), (4 * width, colour)):
        cv2.circle(picture, centre, radius, ink, cv2.FILLED, cv2.LINE_AA)


def _draw_links(picture: np.ndarray, links: np.ndarray, width: int) -> None:
    """White for must-link and dark for cannot-link. Of many links, an even sample is drawn."""
    for y1, x1, y2, x2, must in links[:: len(links) // 50 + 1].tolist():
        cv2.line(picture, (x1, y1), (x2, y2), WHITE if must else INK, width, cv2.LINE_AA)
        for end in ([x1, y1], [x2, y2]):
            _dot(picture, end, WHITE if must else INK, width)


def _draw_marks(picture: np.ndarray, marks: Marks, table: np.ndarray, width: int) -> None:
    """Clicks as dots, and strokes in full colour with a white rim."""
    marked = np.zeros(picture.shape[:2], np.uint8)
    marked[marks.y, marks.x] = 1
    neighbours = cv2.boxFilter(marked, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    alone = neighbours[marks.y, marks.x] == 1
    if alone.sum() > MOST_DOTS:
        alone[:] = False
    if not alone.all():
        drawn = np.zeros(marked.shape, np.uint16)
        drawn[marks.y[~alone], marks.x[~alone]] = marks.label[~alone]
        strokes: np.ndarray = cv2.dilate(drawn, np.ones((2 * width + 1,) * 2, np.uint8))
        picture[_near_boundary(strokes, 2 * width + 1) > 0] = WHITE
        picture[strokes > 0] = table.take(strokes[strokes > 0].astype(np.intp), axis=0)
    for x, y, label in zip(
        *(values[alone].tolist() for values in (marks.x, marks.y, marks.label)), strict=True
    ):
        _dot(picture, [x, y], tuple(table[label].tolist()), width)
