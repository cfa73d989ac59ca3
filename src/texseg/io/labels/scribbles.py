"""Scribble images: class ids, or strokes of colour on a transparent, black or white ground."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.io.images import open_image, open_label_image
from texseg.io.images.label_planes import LabelPlane
from texseg.io.labels.indexed import TILE, Indexed
from texseg.raster import Raster
from texseg.scene import Window
from texseg.settings import Reading

TRANSPARENT, BLACK, WHITE = -1, 0x000000, 0xFFFFFF
MOST_SHADES = 20_000  # smoothed edges make a few hundred for each colour; a photograph has more
FEWEST_SHADES = 9  # that smoothed edges make, so that fewer colours are all meant
EDGE_SHARE = 0.8  # a colour with this share of its pixels beside a commoner one is only that one's edge
EDGES_PER_CORE = 3  # the most edge pixels for each plain one; past it the brush was soft


def _packed(raster: Raster, window: Window) -> np.ndarray:
    """0xRRGGBB, or `TRANSPARENT`."""
    pixels, valid = raster.read(window)
    pixels = (pixels >> 8 * (pixels.itemsize - 1)).astype(np.int32)
    red, green, blue = (pixels[..., min(band, pixels.shape[2] - 1)] for band in range(3))
    codes = red << 16 | green << 8 | blue
    return codes if valid is None else np.where(valid, codes, TRANSPARENT)


def _tiles(shape: tuple[int, ...]) -> Iterator[Window]:
    return Window.whole(shape).tiles(TILE)


def _census(raster: Raster) -> Counter[int]:
    counts: Counter[int] = Counter()
    for tile in _tiles(raster.info.shape):
        values, own = np.unique(_packed(raster, tile), return_counts=True)
        counts.update(dict(zip(values[: MOST_SHADES + 1].tolist(), own.tolist(), strict=False)))
        if len(counts) > MOST_SHADES:
            raise _not_plain(raster.name)
    return counts


def _not_plain(name: str) -> InputError:
    return InputError(
        f"{name} is not strokes of plain colour on a transparent or black ground. Paint with a hard brush "
        "on a layer of its own, and save that layer as PNG."
    )


@dataclass(frozen=True)
class Ranked:
    """A `Plane` of each pixel's position in ``colours``, from 1; 0 for any other colour."""

    raster: Raster
    colours: list[int]
    dtype = np.dtype(np.uint16)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.raster.info.shape

    def __getitem__(self, key: Any, /) -> np.ndarray:
        rows, columns = key[-2:]
        codes = _packed(self.raster, Window(rows.start, columns.start, rows.stop, columns.stop))
        colours = np.array([TRANSPARENT - 1, *self.colours])
        order = np.argsort(colours)
        ranks = order.take(colours[order].searchsorted(codes), mode="clip")
        return np.where(colours[ranks] == codes, ranks, 0).astype(self.dtype)


def _without_edges(raster: Raster, counts: Counter[int]) -> list[int]:
    """The colours that were meant, without the shades that smooth their edges."""
    import cv2

    colours = [colour for colour, _ in counts.most_common()]
    if len(colours) < FEWEST_SHADES:
        return colours
    plane, beside = Ranked(raster, colours), np.zeros(len(colours), np.int64)
    for tile in _tiles(plane.shape):
        ranks = plane[..., *tile.slices] - np.uint16(1)  # the ground wraps round to the last rank
        edge = (cv2.erode(ranks, np.ones((5, 5), np.uint8)) < ranks) & (ranks < len(colours))
        beside += np.bincount(ranks[edge], minlength=len(colours))
    meant = [colour for colour, n in zip(colours, beside, strict=True) if n < EDGE_SHARE * counts[colour]]
    if counts.total() > (1 + EDGES_PER_CORE) * sum(counts[colour] for colour in meant):
        raise _not_plain(raster.name)
    return meant


def _by_colour(raster: Raster) -> Indexed:
    counts = _census(raster)
    white_paper = counts[WHITE] > counts.total() / 2
    ground = TRANSPARENT if TRANSPARENT in counts else WHITE if white_paper else BLACK
    if ground == WHITE and BLACK in counts:
        raise InputError(
            f"{raster.name} is mostly white and also holds black, so either may be the ground. "
            "Save it with a transparent ground."
        )
    counts.pop(ground, None)
    colours = _without_edges(raster, counts)
    return Indexed(raster.name, Ranked(raster, colours), lambda rank: f"#{colours[rank - 1]:06x}")


def _holds_ids(plane: LabelPlane, raster: Raster) -> bool:
    """Whether the stored numbers are the classes, with 0 for the ground and for nothing else."""
    palette = plane.source.palette
    if plane.coloured:
        return False
    if raster.info.dtype != "uint8" or (palette is None and plane.source.alpha is None):
        return True
    counts = _census(raster)
    ((commonest, _),) = counts.most_common(1)
    zero = BLACK if palette is None else int.from_bytes(palette[0, :3].tobytes())
    if commonest == TRANSPARENT:  # then a visible 0 is a stroke
        return not counts[zero] or (palette is not None and palette[0, 3] == 0)
    return commonest == zero or zero == BLACK or commonest not in (BLACK, WHITE)


def read_scribbles(path: Path) -> Indexed:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(
            f"{path.name} is a JPEG, which blurs the values of labels. Save them as PNG or TIFF."
        )
    raster, plane = open_image(path, Reading()), open_label_image(path)
    if _holds_ids(plane, raster):
        return Indexed(path.name, plane)
    if raster.info.dtype not in ("uint8", "uint16"):
        raise _not_plain(path.name)
    return _by_colour(raster)
