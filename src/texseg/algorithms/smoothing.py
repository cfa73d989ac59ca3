"""From class costs to regions with short boundaries that follow edges, by a Potts model at two sizes."""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.grids import cell_means, enlarge, one_hot, take_logarithm, winners
from texseg.algorithms.lane_routines import exp
from texseg.algorithms.lanes import WIDTH, compiled, if_less, load, store
from texseg.algorithms.potts import NEIGHBOURS, potts_beliefs, squared_steps
from texseg.algorithms.superpixels import neighbouring_pixels
from texseg.algorithms.texture_bank import hue_weights
from texseg.parallel import thread_map
from texseg.scene import Window

BLOCK = 4  # cells along a side of the first model's blocks
THICK = 20.0  # cells: the prices below hold for regions this thick
THIN = 10.0  # cells: a class thinner than this would not survive in blocks
BLOCK_PRICE, CELL_PRICE = 8.0, 5.0  # of a boundary one cell long, in nats
EDGE_DISCOUNT = 0.95  # off that price, along the strongest edges
BLOCK_SAY, BLOCK_FLOOR = 0.3, 0.005  # the first model's result costs the second -say x log(floor + nearness)
BLOCK_BLUR = 0.1  # of the thickness: how far the cells may stray from the blocks
BAND, OVERLAP = 128, 8  # rows of cells that are solved on their own, and the cells seen beyond
CLASS_COLUMNS = 1280  # classes times the columns of such a piece, whose messages then stay in the cache
BLOCK_PASSES, CELL_PASSES = 4, 2


def thickness(labels: Sequence[np.ndarray], valid: Sequence[np.ndarray], classes: int) -> float:
    """That of the thinnest class in ``labels``. A region's is twice its area over its perimeter.

    That is a stripe's width. A class's is a power mean over its boundaries that favours the thin regions, so
    that specks count even beside one large region.
    """
    lengths, sums = np.zeros((2, classes))
    for own, usable in zip(labels, valid, strict=True):
        first, second = neighbouring_pixels(own)
        border = np.append(first, second)[np.tile(usable.take(first) & usable.take(second), 2)]
        sides = own.take(border)
        for label in np.unique(sides):
            count, regions = cv2.connectedComponents(((own == label) & usable).view(np.uint8), connectivity=4)
            areas = np.bincount(regions[regions > 0], minlength=count)[1:]
            perimeters = np.bincount(regions.take(border[sides == label]), minlength=count)[1:]
            lengths[label] += perimeters.sum()
            sums[label] += perimeters @ np.sqrt(perimeters / (2 * areas))
    return float(np.square(lengths[lengths > 0] / sums[lengths > 0]).min(initial=2 * THICK))


def colour_steps(planes: np.ndarray) -> np.ndarray:
    """`squared_steps` of Lab ``planes``, with hue counting more than lightness."""
    return squared_steps(planes, hue_weights(len(planes)))


@compiled
def _weigh_steps(steps: np.ndarray, contrast: float) -> None:
    size = steps.size // len(NEIGHBOURS)
    for edge, (dy, dx) in enumerate(NEIGHBOURS):
        for at in range(0, size, WIDTH):
            step = load(steps, edge * size + at, size - at)
            weight = (1 - EDGE_DISCOUNT + EDGE_DISCOUNT * exp(step * (-0.5 / contrast))) * (
                dy * dy + dx * dx
            ) ** -0.5
            store(steps, edge * size + at, size - at, if_less(step, np.inf, weight, 0))


def boundary_weights(planes: np.ndarray, contrast: float) -> np.ndarray:
    """Weights (4, y, x) for `potts_beliefs`, lower where a squared step of colour is over ``contrast``."""
    steps = colour_steps(planes)
    _weigh_steps(steps, contrast)
    return steps


def _solve(cost: np.ndarray, weights: np.ndarray, price: float, passes: int) -> np.ndarray:
    """The class of each cell of a part of the grid."""
    prices = weights * np.float32(price)
    prices[0, :, -1] = prices[1, :, 0] = prices[3, :, -1] = prices[1:, -1] = 0
    return winners(-potts_beliefs(cost, prices, passes))


def smooth_regions(cost: np.ndarray, weights: np.ndarray, thickness: float, smoothing: float) -> np.ndarray:
    """The class (y, x) of each cell, from ``cost`` (class, y, x).

    A high price clears doubtful islands but cuts corners. So blocks pay it, and then lean on the cells, which
    pay less. The price falls with the ``thickness`` of the thinnest class; very thin ones skip the blocks.
    """
    price = smoothing * BLOCK_PRICE * (thickness / THICK) ** 0.5
    near = None
    if thickness > THIN:
        blocks = _solve(cell_means(cost, BLOCK), cell_means(weights, BLOCK), price / BLOCK, BLOCK_PASSES)
        near = blur(one_hot(blocks, len(cost)), BLOCK_BLUR * thickness / BLOCK)
        price = smoothing * CELL_PRICE

    whole, labels = Window.whole(cost.shape[1:]), np.empty(cost.shape[1:], np.min_scalar_type(len(cost)))

    def solve(piece: Window) -> None:
        seen = piece.grow(OVERLAP).clip(whole)
        own = cost[:, *seen.slices]
        if near is not None:
            own = own - take_logarithm(enlarge(near, BLOCK, seen.shape, *seen[:2]), BLOCK_FLOOR, BLOCK_SAY)
        labels[piece.slices] = _solve(own, weights[:, *seen.slices], price, CELL_PASSES)[
            piece.relative_to(seen).slices
        ]

    thread_map(solve, whole.tiles(BAND, max(BAND, CLASS_COLUMNS // len(cost))))
    return labels
