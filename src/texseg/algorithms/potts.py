"""The Potts model on an 8-connected grid, by sequential tree-reweighted message passing (TRW-S).

Kolmogorov (2006), doi:10.1109/TPAMI.2006.200. Pixels with the same ``2 y + x`` are not neighbours, so each
such front is stored contiguously and updated at once with vector instructions, in raster order's stead.
"""

from functools import lru_cache

import numpy as np

from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, store

NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))  # (dy, dx) of the four that come later in raster order


@compiled
def _sweep(
    cost: np.ndarray, weights: np.ndarray, messages: np.ndarray, fronts: np.ndarray, last: bool
) -> None:
    """One pass over ``fronts``: rows of size, start, then the starts of four edges to send on and four more.

    An edge holds one message, the latest in either direction. The ``last`` pass leaves beliefs in ``cost``.
    """
    classes, size = cost.shape
    shares = np.empty((classes, WIDTH), np.float32)
    for front in range(len(fronts)):
        for i in range(0, fronts[front, 0], WIDTH):
            for label in range(classes):
                belief = load(cost, label * size + fronts[front, 1] + i, WIDTH)
                for edge in range(4):
                    at = (4 * label + edge) * size + i
                    ahead, behind = at + fronts[front, 2 + edge], at + fronts[front, 6 + edge]
                    belief += load(messages, ahead, WIDTH) + load(messages, behind, WIDTH)
                store(shares, label * WIDTH, WIDTH, 0.25 * belief)  # four chains pass through a pixel
                if last:
                    store(cost, label * size + fronts[front, 1] + i, WIDTH, belief)
            for edge in range(4):
                ahead, least = edge * size + fronts[front, 2 + edge] + i, repeat(np.inf)
                for label in range(classes):
                    own = load(shares, label * WIDTH, WIDTH) - load(messages, 4 * label * size + ahead, WIDTH)
                    least = min(least, own)
                price = load(weights, ahead, WIDTH)
                for label in range(classes):
                    own = load(shares, label * WIDTH, WIDTH) - load(messages, 4 * label * size + ahead, WIDTH)
                    store(messages, 4 * label * size + ahead, WIDTH, min(own - least, price))


@compiled
def _copy(planes: np.ndarray, stored: np.ndarray, origins: np.ndarray, back: bool) -> None:
    """From ``planes`` (plane, y, x) to their places in ``stored``, or ``back``."""
    for plane in range(len(planes)):
        for y in range(planes.shape[1]):
            for x in range(planes.shape[2]):
                place = np.uint64(origins[2 * y + x + 3] + y + 1)
                if back:
                    planes[plane, y, x] = stored[plane, place]
                else:
                    stored[plane, place] = planes[plane, y, x]


@lru_cache(16)
def _layout(height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Each front's place less its y, the fronts for a forward and a backward `_sweep`, and the size.

    A border of one pixel is stored too, and spare lanes after each front. Their edges weigh nothing, so no
    pixel needs a special case.
    """
    times = np.arange(2 * (height + 1) + width + 2)
    first, last = np.maximum(0, (times - width) // 2), np.minimum(height + 1, times // 2)
    ends = np.cumsum(last - first + 1 + WIDTH)
    origins, times = ends - WIDTH - 1 - last, times[3:-3]
    top, bottom = np.maximum(1, (times - width + 1) // 2), np.minimum(height, (times - 1) // 2)
    sizes, start = bottom - top + 1, origins[times] + top
    behind = [origins[times - 2 * dy - dx] + top - dy for dy, dx in NEIGHBOURS]
    forward, backward = (
        np.stack([sizes, *[start] * 5, *behind], 1),
        np.stack([sizes, start, *behind, *[start] * 4], 1),
    )
    return origins, forward, backward[::-1].copy(), int(ends[-1])


def potts_beliefs(cost: np.ndarray, weights: np.ndarray, passes: int = 4) -> np.ndarray:
    """Beliefs (class, y, x), whose smallest is a pixel's class at about the least total cost.

    ``cost`` is (class, y, x). ``weights`` (4, y, x) is the price of differing from each of `NEIGHBOURS`,
    and must be 0 where that one is outside the grid.
    """
    origins, forward, backward, size = _layout(*cost.shape[1:])
    beliefs = np.array(cost, order="C")
    stored = np.zeros((4 + 5 * len(cost), size), np.float32)
    stored_weights, stored_cost, messages = stored[:4], stored[4 : 4 + len(cost)], stored[4 + len(cost) :]
    _copy(beliefs, stored_cost, origins, False)
    _copy(np.ascontiguousarray(weights), stored_weights, origins, False)
    for done in range(1, passes + 1):
        _sweep(stored_cost, stored_weights, messages, forward, False)
        _sweep(stored_cost, stored_weights, messages, backward, done == passes)
    _copy(beliefs, stored_cost, origins, True)
    return beliefs


@compiled
def _squared_steps(planes: np.ndarray, factors: np.ndarray, steps: np.ndarray) -> None:
    channels, height, width = planes.shape
    for edge, (dy, dx) in enumerate(NEIGHBOURS):
        right = width - max(0, dx)
        for y in range(height - dy):
            for x in range(max(0, -dx), right, WIDTH):
                total = repeat(0)
                for channel in range(channels):
                    at = (channel * height + y) * width + x
                    step = load(planes, at, right - x) - load(planes, at + dy * width + dx, right - x)
                    total += step * step * (factors[channel] * factors[channel])
                store(steps, (edge * height + y) * width + x, right - x, total)


def squared_steps(planes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Squared distances (4, y, x) from the pixels of (channel, y, x) to `NEIGHBOURS`; infinite outside.

    Each channel is first multiplied by its factor.
    """
    steps = np.full((4, *planes.shape[1:]), np.inf, np.float32)
    _squared_steps(np.ascontiguousarray(planes), factors, steps)
    return steps
