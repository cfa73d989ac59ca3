"""Greedy region merging, in which a small fitted network prices each merge.

The network reads cues of the two regions, of their border and of the image, and gives the log-odds that a
person would keep the regions apart. It is fitted by ``scripts/fit_hierarchy``.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from texseg.algorithms.lanes import WIDTH, compiled, load, store
from texseg.algorithms.region_graph import CONTOUR, MOMENTS, ODDS, Graph

CONTOUR_SHARE = 0.4  # of the cost is the contour's own mean log-odds on the border, which steadies it
SIZE_WEIGHT = 0.15  # log-odds for each factor e by which a region is small, so that noisy ones merge first
FULL_SHARE = 0.02  # of the image, from which a region is no longer small
STALE_GROWTH = 1.15  # a region that has grown by this factor has all its merges priced again
OWN_CUES = 9  # of a region, besides the spread of each of its vectors
SHAPE_CUES = 5  # of a border, besides the mean of each of its maps
LAYERS = ("first", "second", "last")  # each is (input + 1, output), and its last row is the bias


class Merges(NamedTuple):
    """Merge k makes node ``superpixels + k``. The superpixels themselves are the first nodes."""

    nodes: np.ndarray  # (merge, 2): the two that are merged
    links: np.ndarray  # (merge, 2): a superpixel of each; of those that touch, the pair that touches most
    costs: np.ndarray  # log-odds, never below that of an earlier merge inside either node
    shares: np.ndarray  # of the image's area, that the smaller node covers
    priced: np.ndarray  # (merge considered, 2 + cue): two nodes and their cues, kept only for fitting


@cache
def fitted_weights() -> Mapping[str, np.ndarray]:
    with np.load(Path(__file__).with_suffix(".npz")) as stored:
        return dict(stored)


def count_cues(graph: Graph) -> int:
    vectors = graph.squares.shape[1]
    return 3 * vectors + 2 * OWN_CUES + SHAPE_CUES + graph.borders.shape[1] - MOMENTS + len(graph.context)


def agglomerate(graph: Graph, weights: Mapping[str, np.ndarray] | None = None, *, record: int = 0) -> Merges:
    """Merge the cheapest neighbours until one region is left, and ``record`` at most so many pricings."""
    count, longest_first = len(graph.sums), np.argsort(-graph.borders[:, 0], kind="stable")
    graph = graph._replace(pairs=graph.pairs[longest_first], borders=graph.borders[longest_first])
    merges = Merges(
        np.zeros((count - 1, 2), np.int64),
        np.zeros((count - 1, 2), np.int64),
        np.zeros(count - 1),
        np.zeros(count - 1),
        np.zeros((record, 2 + count_cues(graph)), np.float32),
    )
    regions = _Regions(
        graph.sums.copy(),
        graph.squares.copy(),
        graph.outlines.copy(),
        np.zeros_like(graph.sums),
        np.zeros((count, graph.squares.shape[1] + OWN_CUES), np.float32),
        np.arange(count),
        np.full(count, -np.inf),
        np.zeros((count, 2)),
        graph.outlines[:, 0].copy(),
    )
    borders = _Borders(
        graph.pairs.copy(),
        graph.borders.copy(),
        np.arange(len(graph.pairs)),
        np.zeros(len(graph.pairs)),
        np.ones(len(graph.pairs), bool),
        np.full((count, 2), -1),
    )
    stored = [(weights or fitted_weights())[name].astype(np.float32, order="C") for name in LAYERS]
    layers = tuple(np.pad(own, [(0, 0), (0, -own.shape[1] % (2 * WIDTH))]) for own in stored)
    scratch = np.zeros((len(layers) + 1, max(max(own.shape) for own in layers)), np.float32)
    priced = _merge_all(graph, regions, borders, layers, scratch, merges)
    return merges._replace(priced=merges.priced[:priced])


class _Regions(NamedTuple):
    """One row a superpixel. A merged region takes over the row of its larger part."""

    sums: np.ndarray
    squares: np.ndarray
    outlines: np.ndarray
    profiles: np.ndarray  # means, and square roots of histograms, whose distance is Hellinger's
    cues: np.ndarray
    nodes: np.ndarray
    heights: np.ndarray  # the cost of the dearest merge inside
    inner: np.ndarray  # the length and contour of the borders that were removed
    priced_areas: np.ndarray  # when all its merges were last priced


class _Borders(NamedTuple):
    """One row a border of the graph."""

    pairs: np.ndarray
    sums: np.ndarray
    open: np.ndarray  # begins with the borders that are left, in rising order
    costs: np.ndarray
    due: np.ndarray  # whether the cost must be found again
    met: np.ndarray  # (region, 2): the last neighbour to be absorbed, and the border with what absorbed it


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _describe(graph: Graph, regions: _Regions, region: int, whole: float) -> None:
    """Bring a region's profile and cues up to date with its sums."""
    sums, profile, cues = regions.sums[region], regions.profiles[region], regions.cues[region]
    area, frame = regions.outlines[region, 0], regions.outlines[region, 1]
    length, contour = max(regions.outlines[region, 2], 1e-3), regions.outlines[region, 3]
    for vector in range(len(graph.starts) - 1):
        spread = regions.squares[region, vector] / area
        for column in range(graph.starts[vector], graph.starts[vector + 1]):
            mean = sums[column] / area
            spread -= mean * mean
            profile[column] = mean if vector < graph.first_histogram else np.sqrt(mean)
        cues[OWN_CUES + vector] = np.log(
            (max(spread, 0.0) if vector < graph.first_histogram else 1 - spread) + 0.003
        )
    cues[0] = np.log(area / whole)
    cues[1] = np.sqrt(frame / (frame + length))
    cues[2] = np.log((frame + length) / np.sqrt(area))
    cues[3] = np.sqrt(max(contour, 0.0) / length)
    cues[4] = np.sqrt(regions.inner[region, 1] / (regions.inner[region, 0] + 10))
    cues[5] = profile[0]
    cues[6] = np.sqrt(np.sqrt(profile[1] * profile[1] + profile[2] * profile[2]))
    cues[7] = profile[3]
    cues[8] = np.log(area)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gather(
    graph: Graph, regions: _Regions, small: int, large: int, border: np.ndarray, cues: np.ndarray
) -> None:
    """The cues of one merge."""
    vectors, own = len(graph.starts) - 1, regions.cues.shape[1]
    for vector in range(vectors):
        start, stop = graph.starts[vector], graph.starts[vector + 1]
        one, other, distance = (
            regions.profiles[small, start:stop],
            regions.profiles[large, start:stop],
            np.float32(0.002),
        )
        for column in range(len(one)):
            distance += (one[column] - other[column]) * (one[column] - other[column])
        cues[vector] = np.log(distance)
    for cue in range(own):
        cues[vectors + cue], cues[vectors + own + cue] = regions.cues[small, cue], regions.cues[large, cue]
    at, length = vectors + 2 * own, border[0]
    y, x = border[1] / length, border[2] / length
    yy, xx, yx = border[3] / length - y * y, border[4] / length - x * x, border[5] / length - y * x
    elongation = np.sqrt((yy - xx) * (yy - xx) + 4 * yx * yx)
    cues[at] = np.log(length + 1)
    cues[at + 1] = np.sqrt(length / (regions.outlines[small, 1] + regions.outlines[small, 2]))
    cues[at + 2] = np.sqrt(length / (regions.outlines[large, 1] + regions.outlines[large, 2]))
    cues[at + 3], cues[at + 4] = np.log(yy + xx + elongation + 1), np.log(yy + xx - elongation + 1)
    for column in range(MOMENTS, len(border)):
        cues[at + SHAPE_CUES + column - MOMENTS] = border[column] / length
    for cue in range(len(graph.context)):
        cues[at + SHAPE_CUES + len(border) - MOMENTS + cue] = graph.context[cue]


@compiled
def _log_odds(layers: tuple[np.ndarray, ...], scratch: np.ndarray) -> float:
    """Run the network on the cues in the first row of ``scratch``. Outputs come in pairs of whole lanes."""
    for depth in range(len(layers)):
        weights = layers[depth]
        inputs, outputs = len(weights) - 1, weights.shape[1]
        floor = 0.0 if depth < len(layers) - 1 else -np.inf
        for unit in range(0, outputs, 2 * WIDTH):
            one, other = (
                load(weights, inputs * outputs + unit, WIDTH),
                load(weights, inputs * outputs + unit + WIDTH, WIDTH),
            )
            for source in range(inputs):
                one += scratch[depth, source] * load(weights, source * outputs + unit, WIDTH)
                other += scratch[depth, source] * load(weights, source * outputs + unit + WIDTH, WIDTH)
            store(scratch, (depth + 1) * scratch.shape[1] + unit, WIDTH, max(one, floor))
            store(scratch, (depth + 1) * scratch.shape[1] + unit + WIDTH, WIDTH, max(other, floor))
    return scratch[len(layers), 0]


@njit(cache=True, nogil=True)
def _add_row(table: np.ndarray, target: int, source: int) -> None:
    for column in range(table.shape[1]):
        table[target, column] += table[source, column]


@njit(cache=True, nogil=True)
def _sides(regions: _Regions, borders: _Borders, border: int) -> tuple[int, int]:
    """The smaller and the larger region of a border."""
    one, other = borders.pairs[border, 0], borders.pairs[border, 1]
    return (other, one) if regions.outlines[one, 0] > regions.outlines[other, 0] else (one, other)


@njit(cache=True, nogil=True)
def _absorb(regions: _Regions, small: int, large: int, border: np.ndarray) -> None:
    """Add one region's sums to the other's, and move their ``border`` from the outline to the inside."""
    _add_row(regions.sums, large, small)
    _add_row(regions.squares, large, small)
    _add_row(regions.outlines, large, small)
    _add_row(regions.inner, large, small)
    for part, column in enumerate((0, CONTOUR)):
        regions.outlines[large, 2 + part] -= 2 * border[column]
        regions.inner[large, part] += border[column]


@njit(cache=True, nogil=True)
def _hand_over(borders: _Borders, left: int, small: int, large: int, stale: bool) -> int:
    """Give the borders of ``small`` to ``large``, and return how many are still open.

    Where two borders become one, the earlier stays. Changed borders fall due, and all if ``stale``.
    """
    pairs, kept = borders.pairs, 0
    for place in range(left):
        border = borders.open[place]
        first, second = pairs[np.uint64(border), 0], pairs[np.uint64(border), 1]
        if (first == small) | (second == small) | (first == large) | (second == large):
            for side in range(2):
                if pairs[border, side] == small:
                    pairs[border, side], borders.due[border] = large, True
            other = pairs[border, 0] + pairs[border, 1] - large
            if other == large:
                continue
            if borders.met[other, 0] == small:
                twin = borders.met[other, 1]
                _add_row(borders.sums, twin, border)
                borders.due[twin] = True
                continue
            borders.met[other, 0], borders.met[other, 1] = small, border
            borders.due[border] |= stale
        borders.open[kept] = border
        kept += 1
    return kept


@compiled
def _merge_all(
    graph: Graph,
    regions: _Regions,
    borders: _Borders,
    layers: tuple[np.ndarray, ...],
    scratch: np.ndarray,
    merges: Merges,
) -> int:
    """Fill ``merges``, and return the number of pricings recorded."""
    count, areas, left = len(regions.nodes), regions.outlines[:, 0], len(borders.open)
    whole, recorded = 0.0, 0
    for region in range(count):
        whole += areas[region]
    for region in range(count):
        _describe(graph, regions, region, whole)
    for merge in range(count - 1):
        best, least = borders.open[0], np.inf
        for place in range(left):
            border = borders.open[place]
            if borders.due[border]:
                (small, large), sums = _sides(regions, borders, border), borders.sums[border]
                _gather(graph, regions, small, large, sums, scratch[0])
                odds = (1 - CONTOUR_SHARE) * _log_odds(layers, scratch) + CONTOUR_SHARE * sums[ODDS] / sums[0]
                borders.costs[border] = odds - SIZE_WEIGHT * np.log(1 + FULL_SHARE * whole / areas[small])
                borders.due[border] = False
                if recorded < len(merges.priced):
                    row = merges.priced[recorded]
                    row[0], row[1] = regions.nodes[small], regions.nodes[large]
                    for cue in range(2, len(row)):
                        row[cue] = scratch[0, cue - 2]
                    recorded += 1
            if borders.costs[border] < least:
                best, least = border, borders.costs[border]
        small, large = _sides(regions, borders, best)
        merges.costs[merge] = max(borders.costs[best], max(regions.heights[small], regions.heights[large]))
        merges.nodes[merge, 0], merges.nodes[merge, 1] = regions.nodes[small], regions.nodes[large]
        merges.links[merge, 0], merges.links[merge, 1] = graph.pairs[best, 0], graph.pairs[best, 1]
        merges.shares[merge] = areas[small] / whole
        regions.nodes[large], regions.heights[large] = count + merge, merges.costs[merge]
        _absorb(regions, small, large, borders.sums[best])
        _describe(graph, regions, large, whole)
        stale = areas[large] > STALE_GROWTH * regions.priced_areas[large]
        if stale:
            regions.priced_areas[large] = areas[large]
        left = _hand_over(borders, left, small, large, stale)
    return recorded
