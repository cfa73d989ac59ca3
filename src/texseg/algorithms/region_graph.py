"""The graph of neighbouring superpixels, with statistics that add up when two regions merge."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.sparse import csc_array

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.contour_network import CHROMA_UNIT, LIGHTNESS_UNIT
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.kmeans import assign_kmeans
from texseg.algorithms.slow_features import thin
from texseg.algorithms.superpixels import border_pairs, neighbouring_pixels, watershed_superpixels
from texseg.algorithms.texture_bank import CHROMA_WEIGHT, PATTERNS, STRIDE, fit_palette, local_patterns
from texseg.algorithms.texture_cues import PALETTE_SAMPLES, SLOW_FEATURES, SLOWEST
from texseg.parallel import thread_map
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


def _totals(owners: np.ndarray, weights: np.ndarray, count: int) -> csc_array:
    """The matrix that sums weighted rows by their owner."""
    return csc_array((weights, owners, np.arange(len(owners) + 1, dtype=owners.dtype)), (count, len(owners)))


def _colour_words(lab: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, int]:
    colours, weights = lab.reshape(-1, 3), np.array([1, CHROMA_WEIGHT, CHROMA_WEIGHT], np.float32)
    palette = fit_palette(colours[thin(np.flatnonzero(valid), PALETTE_SAMPLES)])
    return assign_kmeans(colours * weights, palette * weights).reshape(valid.shape), len(palette)


def _slope_words(lightness: np.ndarray) -> tuple[np.ndarray, int]:
    words, bins = np.zeros(lightness.shape, np.uint8), len(SLOPES) + 1
    for order in ((0, 1), (1, 0)):
        slope = np.abs(cv2.Sobel(lightness, -1, *order, ksize=1))
        words = sum(((slope > edge).view(np.uint8) for edge in SLOPES), words * np.uint8(bins))
    return words, bins**2


def _histograms(ids: np.ndarray, valid: np.ndarray, words: np.ndarray, bins: int) -> np.ndarray:
    """The counts (superpixel, bin) of ``words`` (y, x)."""
    return np.bincount((ids * bins + words)[valid], minlength=(ids.max() + 1) * bins).reshape(-1, bins)


def _map_sums(ids: np.ndarray, valid: np.ndarray, maps: Arrays) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each map, every superpixel's sum of its vectors and of their squared lengths."""
    lab, slow = maps["lab"], maps["slow"]
    members = _totals(ids.ravel(), valid.ravel().astype(np.float32), int(ids.max()) + 1)
    y, x = np.arange(ids.shape[0], dtype=np.int32)[:, None], np.arange(ids.shape[1], dtype=np.int32)
    cell = (y // STRIDE * slow.shape[1] + x // STRIDE).ravel()
    overlaps = members @ _totals(cell, np.ones(len(cell), np.float32), slow[..., 0].size).T
    centres = np.moveaxis(np.indices(slow.shape[:2], np.float32), 0, 2) * (STRIDE / valid.sum() ** 0.5)
    parts = np.split(slow, [SLOWEST, SLOW_FEATURES, SLOW_FEATURES + SLOWEST], axis=2)

    def sums(matrix: csc_array, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = values.reshape(-1, values.shape[2])
        return matrix @ rows, matrix @ np.einsum("ic,ic->i", rows, rows)

    fine = (lab[..., :1] / LIGHTNESS_UNIT, lab[..., 1:] / CHROMA_UNIT, maps["odds"][..., None])
    coarse = (maps["energies"], maps["affinity"], centres, *parts)
    return [sums(members, values) for values in fine] + [sums(overlaps, values) for values in coarse]


def _border_sums(ids: np.ndarray, valid: np.ndarray, maps: Arrays) -> tuple[np.ndarray, np.ndarray]:
    first, second = neighbouring_pixels(ids)
    pairs, border = border_pairs(ids, first, second)
    y, x = np.divmod(first, ids.shape[1])
    odds = np.maximum(maps["odds"].take(first), maps["odds"].take(second))
    contour, smooth = 1 / (1 + np.exp(-odds)), blur(np.moveaxis(maps["lab"], 2, 0), 1).reshape(3, -1).T
    steps = np.abs(smooth[first] - smooth[second])
    values = np.column_stack(
        [
            *(np.ones(len(y)), y, x, y * y, x * x, y * x),
            *(contour, contour**2, np.sqrt(contour), odds),
            np.log(0.1 + np.column_stack([steps[:, 0], steps[:, 1] + steps[:, 2]])),
            maps["cues"][..., BORDER_CUES][y // STRIDE, x // STRIDE],
        ]
    )
    weights = np.where(valid.take(first) & valid.take(second), 1, MASKED_WEIGHT)
    return pairs, _totals(border, weights, len(pairs)) @ values


def build_graph(ids: np.ndarray, valid: np.ndarray, maps: Arrays) -> Graph:
    """The graph of the superpixels ``ids`` (y, x), each of which holds a ``valid`` pixel.

    ``maps`` holds float32 ``lab`` (y, x, 3), the three maps of `describe_textures`, and the ``odds`` and
    ``affinity`` of `find_contours`.
    """
    lightness = np.ascontiguousarray(maps["lab"][..., 0])
    jobs: list[Callable[[], Any]] = [
        lambda: _map_sums(ids, valid, maps),
        lambda: _border_sums(ids, valid, maps),
        lambda: _histograms(ids, valid, *_colour_words(maps["lab"], valid)),
        lambda: _histograms(ids, valid, *_slope_words(lightness)),
        lambda: _histograms(
            ids, valid, (lightness / 100 * SHADES).clip(0, SHADES - 1).astype(np.uint8), SHADES
        ),
        lambda: _histograms(ids, valid, local_patterns(lightness, 1), PATTERNS),
    ]
    vectors, (pairs, borders), *histograms = thread_map(lambda job: job(), jobs)
    sums, squares = map(list, zip(*vectors, strict=True))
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
    constant = np.ptp(maps["lab"].reshape(-1, 3).T.compress(valid.ravel(), axis=1), axis=1).max() < FLAT_RANGE
    ids = np.zeros(valid.shape, np.int32)
    if not constant:
        ids = watershed_superpixels(blur(maps["odds"], RELIEF_SIGMA), valid, SEED_SPACING)
    return ids, build_graph(ids, valid, maps)
