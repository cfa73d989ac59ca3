"""The graph of neighbouring superpixels, with statistics that add up when two regions merge."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.contour_network import CHROMA_UNIT, LIGHTNESS_UNIT
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.lanes import WIDTH, compiled, load, store
from texseg.algorithms.slow_features import thin
from texseg.algorithms.superpixels import border_pairs, neighbouring_pixels, watershed_superpixels
from texseg.algorithms.texture_bank import PATTERNS, STRIDE, fit_palette, local_patterns, nearest_colours
from texseg.algorithms.texture_cues import PALETTE_SAMPLES, SLOW_FEATURES, SLOWEST
from texseg.parallel import together
from texseg.scene import Arrays

RELIEF_SIGMA = 0.7  # pixels
SEED_SPACING = 7  # pixels
FLAT_RANGE = 0.01  # of Lab values; anything less is rounding
SHADES = 16  # bins of lightness
SLOPES = (0.8, 2, 4, 8, 16)  # edges of the bins of |dL/dx| and |dL/dy|
BORDER_CUES = (0, 1, 2, 4, 5, 6, 7, 8)  # the texture cues that are averaged along borders
CONTEXT_CUES = (1, 11, 12, 14)  # and those that are averaged over the image
MOMENTS = 6  # the first columns of `Graph.borders`; the sums of maps follow
CONTOUR, ODDS = 6, 9  # the columns of the contour as a probability, and as log-odds
MASKED_WEIGHT = 0.01  # of a border under the mask, which only keeps the graph in one piece


class Graph(NamedTuple):
    """A region is described by several vectors: the mean of a map, or a histogram."""

    sums: np.ndarray  # (region, column): the vectors end to end, times the area
    squares: np.ndarray  # (region, vector): the sum of each vector's squared length
    starts: np.ndarray  # the first column of each vector, and the end of the last
    first_histogram: int  # the vectors from this one on are histograms
    outlines: np.ndarray  # (region, 4): area, length on the image's frame, other length, and its contour
    pairs: np.ndarray  # (border, 2): the regions on each side
    borders: np.ndarray  # (border, column): length, then sums of y, x, yy, xx, yx, contour, and other maps
    context: np.ndarray  # a few figures of the whole image


@njit(cache=True, nogil=True)
def _add_pixels(
    ids: np.ndarray, valid: np.ndarray, lab: np.ndarray, odds: np.ndarray, words: np.ndarray, sums: np.ndarray
) -> None:
    """A row of ``sums`` gets L, a, b, the odds, the squares of those, and then the counts of ``words``."""
    for pixel in range(len(ids)):
        if valid[pixel]:
            owner = np.uint64(ids[pixel])
            for column in range(4):
                value = lab[pixel, column] if column < 3 else odds[pixel]
                sums[owner, column] += value
                sums[owner, 4 + column] += value * value
            for kind in range(len(words)):
                sums[owner, words[kind, pixel]] += 1


@compiled
def _add_cells(ids: np.ndarray, valid: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> None:
    """Add the vector of each valid pixel's cell to its row of ``sums``. Vectors come in whole lanes."""
    (height, width), (_, columns, size), count = ids.shape, cells.shape, 0
    for y in range(height):
        for x in range(width):
            count += valid[y, x]
            if x + 1 == width or (x + 1) % STRIDE == 0 or ids[y, x + 1] != ids[y, x]:
                source, target = (y // STRIDE * columns + x // STRIDE) * size, ids[y, x] * size
                for at in range(0, size, WIDTH):
                    total = load(sums, target + at, WIDTH) + count * load(cells, source + at, WIDTH)
                    store(sums, target + at, WIDTH, total)
                count = 0


def _colour_words(lab: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, int]:
    palette = fit_palette(lab.reshape(-1, 3)[thin(np.flatnonzero(valid), PALETTE_SAMPLES)])
    return nearest_colours(np.array(cv2.split(lab)), palette), len(palette)


def _slope_words(lightness: np.ndarray) -> tuple[np.ndarray, int]:
    words, bins = np.zeros(lightness.shape, np.uint8), len(SLOPES) + 1
    for order in ((0, 1), (1, 0)):
        slope = np.abs(cv2.Sobel(lightness, -1, *order, ksize=1))
        words = sum(((slope > edge).view(np.uint8) for edge in SLOPES), words * np.uint8(bins))
    return words, bins**2


def _word_jobs(lab: np.ndarray, valid: np.ndarray) -> list[Callable[[], Any]]:
    """Each gives the words (y, x) of one histogram, and its number of bins."""
    lightness = cv2.extractChannel(lab, 0)
    return [
        lambda: _colour_words(lab, valid),
        lambda: _slope_words(lightness),
        lambda: ((lightness / 100 * SHADES).clip(0, SHADES - 1).astype(np.uint8), SHADES),
        lambda: (local_patterns(lightness, 1), PATTERNS),
    ]


def _pixel_sums(
    ids: np.ndarray, valid: np.ndarray, maps: Arrays, words: Sequence[tuple[np.ndarray, int]]
) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
    """Each superpixel's sums of lightness, chroma and odds; of their squared lengths; and its histograms."""
    starts = np.cumsum([8, *(bins for _, bins in words)], dtype=np.uint16)
    columns = np.array([own.ravel() + start for (own, _), start in zip(words, starts, strict=False)])
    sums = np.zeros((ids.max() + 1, starts[-1]))
    _add_pixels(ids.ravel(), valid.ravel(), maps["lab"].reshape(-1, 3), maps["odds"].ravel(), columns, sums)
    units = np.array([LIGHTNESS_UNIT, CHROMA_UNIT, CHROMA_UNIT, 1])
    squares = np.add.reduceat(sums[:, 4:8] / units**2, [0, 1, 3], axis=1)
    return np.hsplit(sums[:, :4] / units, [1, 3]), list(squares.T), np.hsplit(sums, starts[:-1])[1:]


def _cell_sums(ids: np.ndarray, valid: np.ndarray, maps: Arrays) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each superpixel's sums of the vectors in the maps on cells, and of their squared lengths."""
    slow = maps["slow"]
    centres = np.moveaxis(np.indices(slow.shape[:2], np.float32), 0, 2) * (STRIDE / valid.sum() ** 0.5)
    parts = np.split(slow, [SLOWEST, SLOW_FEATURES, SLOW_FEATURES + SLOWEST], axis=2)
    vectors = [maps["energies"], maps["affinity"], centres, *parts]
    ends = np.cumsum([own.shape[2] for own in vectors])
    spare = np.zeros((*slow.shape[:2], -(ends[-1] + len(ends)) % WIDTH), np.float32)
    squares = [np.einsum("yxc,yxc->yx", own, own)[..., None] for own in vectors]
    cells = np.concatenate([*vectors, *squares, spare], axis=2, dtype=np.float32)
    sums = np.zeros((ids.max() + 1, cells.shape[2]), np.float32)
    _add_cells(ids, valid, np.ascontiguousarray(cells), sums)
    *totals, rest = np.hsplit(sums, ends)
    return totals, list(rest.T[: len(ends)])


def _border_sums(ids: np.ndarray, valid: np.ndarray, maps: Arrays) -> tuple[np.ndarray, np.ndarray]:
    first, second = neighbouring_pixels(ids)
    pairs, border = border_pairs(ids, first, second)
    y, x = np.divmod(first, ids.shape[1])
    cells = y // STRIDE * maps["cues"].shape[1] + x // STRIDE
    odds = np.maximum(maps["odds"].take(first), maps["odds"].take(second))
    contour, smooth = 1 / (1 + np.exp(-odds)), blur(np.moveaxis(maps["lab"], 2, 0), 1).reshape(3, -1)
    steps = np.abs(smooth.take(first, axis=1) - smooth.take(second, axis=1))
    columns = [
        *(1, y, x, y * y, x * x, y * x),
        *(contour, contour**2, np.sqrt(contour), odds),
        *np.log(0.1 + np.array([steps[0], steps[1] + steps[2]])),
        *(maps["cues"][..., cue].take(cells) for cue in BORDER_CUES),
    ]
    weights = np.where(valid.take(first) & valid.take(second), 1, MASKED_WEIGHT)
    return pairs, np.column_stack([np.bincount(border, weights * own, len(pairs)) for own in columns])


def build_graph(
    ids: np.ndarray, valid: np.ndarray, maps: Arrays, words: Sequence[tuple[np.ndarray, int]] = ()
) -> Graph:
    """The graph of the superpixels ``ids`` (y, x), each of which holds a ``valid`` pixel.

    ``maps`` holds float32 ``lab`` (y, x, 3), the three maps of `describe_textures`, and the ``odds`` and
    ``affinity`` of `find_contours`. ``words`` are found from it, unless they are at hand.
    """
    words = words or together(*_word_jobs(maps["lab"], valid))
    (pairs, borders), (sums, squares, histograms), (cell_sums, cell_squares) = together(
        partial(_border_sums, ids, valid, maps),
        partial(_pixel_sums, ids, valid, maps, words),
        partial(_cell_sums, ids, valid, maps),
    )
    sums, squares = sums + cell_sums, squares + cell_squares
    areas = histograms[0].sum(axis=1)
    frame = np.bincount(np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]]), minlength=len(areas))
    around = [np.bincount(pairs.ravel(), borders[:, column].repeat(2), len(areas)) for column in (0, CONTOUR)]
    cues = maps["cues"][..., CONTEXT_CUES][valid_cells(valid, STRIDE)]
    context = [*cues.mean(axis=0), sums[2].sum() / areas.sum(), np.log(0.01 + squares[1].sum() / areas.sum())]
    return Graph(
        np.hstack(sums + histograms).astype(np.float32),
        np.column_stack(squares + [areas] * len(histograms)).astype(np.float32),
        np.cumsum([0, *(vector.shape[1] for vector in sums + histograms)]),
        len(sums),
        np.column_stack([areas, frame, *around]).astype(np.float64),
        pairs,
        borders,
        np.array(context, np.float32),
    )


def superpixel_graph(valid: np.ndarray, maps: Arrays) -> tuple[np.ndarray, Graph]:
    """The basins (y, x) of the contour map, and their graph. A constant image is one basin."""

    def basins() -> np.ndarray:
        ranges = (cv2.minMaxLoc(plane, valid.view(np.uint8))[:2] for plane in cv2.split(maps["lab"]))
        if all(most - least < FLAT_RANGE for least, most in ranges):
            return np.zeros(valid.shape, np.int32)
        return watershed_superpixels(blur(maps["odds"], RELIEF_SIGMA), valid, SEED_SPACING)

    ids, *words = together(basins, *_word_jobs(maps["lab"], valid))
    return ids, build_graph(ids, valid, maps, words)
