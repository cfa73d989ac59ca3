"""Which parts of an image are held in memory: tiles to apply a model to, and windows to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from math import isqrt

import numpy as np

from texseg.algorithms.sampling import spread_places
from texseg.engine.predictor import PixelSize, working_shape
from texseg.raster import ImageInfo
from texseg.scene import Marks, Window
from texseg.settings import Recipe

TILE_STEP = 256  # tile sides are multiples of the output files' own tiles
TYPICAL_MARGIN = 128  # allowed for when a tile is sized, and kept around the marks in a learning window
LEARNING_CELL = 256  # marks are gathered in squares of this side
LEARNING_STEP = 64  # windows start on multiples of this, so their cells fall where a tile's do
LESSON_BYTES_PER_PIXEL = 50  # a view's pixels and maps, which stay in memory while a lesson is taught
USUAL_CLASSES, CLASS_BYTES_PER_PIXEL = 4, 10  # what each class past the usual ones adds to a method's memory
UNMARKED_WINDOWS = 4  # a large image, so that scaling and codebooks also see what nobody clicked on


def _band_factor(info: ImageInfo) -> float:
    """Memory against that of an RGB image."""
    return max(1.0, 0.7 + info.bands / 10)


def peak_bytes(info: ImageInfo, recipe: Recipe, pixels: int) -> float:
    return pixels * recipe.method.bytes_per_pixel * _band_factor(info)


def tile_side(info: ImageInfo, recipe: Recipe) -> int | None:
    """The side of the image's tiles, or None if it is held whole."""
    running = recipe.running
    if not recipe.method.takes_labels:
        return None
    if running.tile:
        return running.tile if max(info.shape) > running.tile else None
    pixels = int(running.memory * 1e6 / peak_bytes(info, recipe, 1))
    if info.pixels <= pixels:
        return None
    # Margins, and the decoded and encoded copies of a tile, take about a quarter of the allowance.
    return max(TILE_STEP, (isqrt(pixels * 3 // 4) - 2 * TYPICAL_MARGIN) // TILE_STEP * TILE_STEP)


def tiles(info: ImageInfo, recipe: Recipe, pixel_size: PixelSize | None, classes: int) -> list[Window]:
    """The windows that a model is applied to: the whole image, unless it is too large.

    A model with smaller pixels enlarges what it reads, and one with many classes holds more maps, so the
    windows of both are smaller.
    """
    ratio = max(1.0, *np.divide(working_shape(info, pixel_size), info.shape))
    enlarged = replace(info, shape=(round(info.shape[0] * ratio), round(info.shape[1] * ratio)))
    more = CLASS_BYTES_PER_PIXEL * max(0, classes - USUAL_CLASSES)
    method = replace(recipe.method, bytes_per_pixel=recipe.method.bytes_per_pixel + more)
    side = tile_side(enlarged, replace(recipe, method=method))
    return list(Window.whole(info.shape).tiles(int(side / ratio) if side else max(info.shape)))


def _marked_cells(image: int, marks: Marks) -> list[tuple[int, int, int, int]]:
    """(class, image, row, column) of the cells that hold marks."""
    cells = (marks.y // LEARNING_CELL).astype(np.int64) << 32 | marks.x // LEARNING_CELL
    return [
        (int(label), image, int(cell >> 32), int(cell & 0xFFFFFFFF))
        for label in np.unique(marks.label)
        for cell in np.unique(cells[marks.label == label])
    ]


def _spread(count: int) -> np.ndarray:
    """An order of ``range(count)`` whose every beginning is evenly spread."""
    return np.argsort(np.arange(count) * (5**0.5 - 1) / 2 % 1, kind="stable")


def _allowed_pixels(infos: Sequence[ImageInfo], recipe: Recipe) -> float:
    return recipe.running.memory * 1e6 / LESSON_BYTES_PER_PIXEL / _band_factor(infos[0])


def taught_whole(infos: Sequence[ImageInfo], recipe: Recipe) -> bool:
    """Whether a lesson holds these images whole, so that its views do not depend on the marks."""
    if any(tile_side(info, recipe) for info in infos):
        return False
    return len(infos) == 1 or sum(info.pixels for info in infos) <= _allowed_pixels(infos, recipe)


def lesson_pixels(infos: Sequence[ImageInfo], recipe: Recipe) -> int:
    """At most how many pixels the views of a lesson hold."""
    if longest := recipe.method.longest_side:
        return min(infos[0].pixels, longest**2)
    total = sum(info.pixels for info in infos)
    return total if taught_whole(infos, recipe) else min(total, int(_allowed_pixels(infos, recipe)))


def learning_windows(
    infos: Sequence[ImageInfo], marks: Sequence[Marks], recipe: Recipe
) -> list[tuple[int, Window]]:
    """The image index and window of each view: whole images if all fit in memory, else around the marks.

    Past the allowance, each class in turn gets one more window, spread over its images and places.
    """
    if taught_whole(infos, recipe):
        return [(image, Window.whole(info.shape)) for image, info in enumerate(infos)]

    def around(image: int, row: int, column: int) -> tuple[int, Window]:
        whole = Window.whole(infos[image].shape)
        if max(whole.shape) <= LEARNING_CELL + 2 * TYPICAL_MARGIN:
            return image, whole
        cell = Window(*(LEARNING_CELL * edge for edge in (row, column, row + 1, column + 1)))
        return image, cell.grow(TYPICAL_MARGIN, LEARNING_STEP).clip(whole)

    cells = sorted(cell for image, own in enumerate(marks) for cell in _marked_cells(image, own))
    turns = []
    for label in sorted({cell[0] for cell in cells}):
        own = [cell[1:] for cell in cells if cell[0] == label]
        turns += [(turn, around(*own[index])) for turn, index in enumerate(_spread(len(own)))]
    for image, info in enumerate(infos):
        if not tile_side(info, recipe):
            continue
        grid = np.ceil(np.divide(info.shape, LEARNING_CELL))
        for turn, place in enumerate(grid * spread_places(UNMARKED_WINDOWS), 1):
            turns.append((4 * turn, around(image, int(place[0]), int(place[1]))))
    allowance = _allowed_pixels(infos, recipe)
    chosen: set[tuple[int, Window]] = set()
    for turn, view in sorted(turns):
        if view not in chosen and (turn == 0 or allowance > 0):
            chosen.add(view)
            allowance -= view[1].shape[0] * view[1].shape[1]
    return sorted(chosen)
