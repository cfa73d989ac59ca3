"""From class costs to regions with short boundaries that follow edges, by a Potts model at two sizes."""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.grids import cell_means, enlarge, take_logarithm, winners
from texseg.algorithms.lane_routines import exp
from texseg.algorithms.lanes import WIDTH, compiled, if_less, load, store
from texseg.algorithms.potts import NEIGHBOURS, potts_beliefs, squared_steps
from texseg.algorithms.texture_bank import hue_weights
from texseg.parallel import row_bands, thread_map

BLOCK = 4  # cells along a side of the first model's blocks
THICK = 20.0  # cells: the prices below hold for regions this thick
THIN = 10.0  # cells: a class thinner than this would not survive in blocks
BLOCK_PRICE, CELL_PRICE = 8.0, 5.0  # of a boundary one cell long, in nats
EDGE_DISCOUNT = 0.95  # off that price, along the strongest edges
BLOCK_SAY, BLOCK_FLOOR = 0.3, 0.005  # the first model's result costs the second -say x log(floor + nearness)
BLOCK_BLUR = 0.1  # of the thickness: how far the cells may stray from the blocks
BAND, OVERLAP = 128, 8  # rows of cells that are solved on their own, and those seen beyond
BLOCK_PASSES, CELL_PASSES = 4, 2


def thickness(labels: Sequence[np.ndarray], valid: Sequence[np.ndarray], classes: int) -> float:
    """Twice the area over the perimeter, which is a stripe's width, of the thinnest class in ``labels``."""
    areas, perimeters = np.zeros((2, classes))
    for own, usable in zip(labels, valid, strict=True):
        areas += np.bincount(own[usable], minlength=classes)
        for plane, inside in (own, usable), (own.T, usable.T):
            border = (plane[1:] != plane[:-1]) & inside[1:]
            perimeters += np.bincount(np.append(plane[1:][border], plane[:-1][border]), minlength=classes)
    return float(min(2 * THICK, *(2 * areas / (perimeters + 1))[areas > 0]))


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


def _block_regions(cost: np.ndarray, weights: np.ndarray, price: float) -> np.ndarray:
    """The class of each block."""
    cost, weights = cell_means(cost, BLOCK), cell_means(weights, BLOCK)
    weights[0, :, -1] = weights[1, :, 0] = weights[3, :, -1] = weights[1:, -1] = 0
    return winners(-potts_beliefs(cost, weights * np.float32(price / BLOCK), BLOCK_PASSES))


def smooth_regions(cost: np.ndarray, weights: np.ndarray, thickness: float, smoothing: float) -> np.ndarray:
    """The class (y, x) of each cell, from ``cost`` (class, y, x).

    A high price clears doubtful islands but cuts corners. So blocks pay it, and then lean on the cells, which
    pay less. The price falls with the ``thickness`` of the thinnest class; very thin ones skip the blocks.
    """
    price = smoothing * BLOCK_PRICE * (thickness / THICK) ** 0.5
    near = None
    if thickness > THIN:
        blocks = _block_regions(cost, weights, price) == np.arange(len(cost))[:, None, None]
        near, price = blur(blocks.astype(np.float32), BLOCK_BLUR * thickness / BLOCK), smoothing * CELL_PRICE

    def solve(band: tuple[int, int]) -> np.ndarray:
        rows = slice(max(0, band[0] - OVERLAP), band[1] + OVERLAP)
        own, prices = cost[:, rows], weights[:, rows] * np.float32(price)
        prices[1:, -1] = 0
        if near is not None:
            own = own - take_logarithm(
                enlarge(near, BLOCK, own.shape[1:], rows.start), BLOCK_FLOOR, BLOCK_SAY
            )
        return winners(
            -potts_beliefs(own, prices, CELL_PASSES)[:, band[0] - rows.start : band[1] - rows.start]
        )

    return np.concatenate(thread_map(solve, row_bands(cost.shape[1], BAND)))
