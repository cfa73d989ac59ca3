"""The Potts model on an 8-connected grid, by sequential tree-reweighted message passing (TRW-S).

Kolmogorov (2006), doi:10.1109/TPAMI.2006.200. Pixels with the same ``2 y + x`` are not neighbours, so each
such front is stored contiguously and updated at once with vector instructions, in raster order's stead.
"""

import numpy as np
from numba import njit

NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))  # (dy, dx) of the four that come later in raster order


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    cost: np.ndarray, weights: np.ndarray, messages: np.ndarray, fronts: np.ndarray, last: bool
) -> None:
    """One pass over ``fronts``: rows of size, start, then the starts of four edges to send on and four more.

    An edge holds one message, the latest in either direction. The ``last`` pass leaves beliefs in ``cost``.
    """
    classes, longest = len(cost), 0
    for front in range(len(fronts)):
        longest = max(longest, fronts[front, 0])
    belief, least = np.empty((classes, longest), np.float32), np.empty(longest, np.float32)
    share = np.float32(0.25)  # four chains pass through a pixel
    for front in range(len(fronts)):
        size, start = (
            np.uint64(fronts[front, 0]),
            np.uint64(fronts[front, 1]),
        )  # unsigned: no wrap-around test
        for label in range(classes):
            for i in range(size):
                belief[label, i] = cost[label, start + i]
            for edge in range(4):
                ahead, behind = np.uint64(fronts[front, 2 + edge]), np.uint64(fronts[front, 6 + edge])
                for i in range(size):
                    belief[label, i] += messages[edge, label, ahead + i] + messages[edge, label, behind + i]
            if last:
                for i in range(size):
                    cost[label, start + i] = belief[label, i]
        for edge in range(4):
            ahead = np.uint64(fronts[front, 2 + edge])
            for i in range(size):
                least[i] = 1e30
            for label in range(classes):
                for i in range(size):
                    least[i] = min(least[i], share * belief[label, i] - messages[edge, label, ahead + i])
            for label in range(classes):
                for i in range(size):
                    own = share * belief[label, i] - messages[edge, label, ahead + i]
                    messages[edge, label, ahead + i] = min(own - least[i], weights[edge, ahead + i])


def _layout(height: int, width: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Each pixel's place, the fronts for a forward `_sweep`, and the number of places.

    A border of one pixel is stored too. Its edges weigh nothing, so no pixel needs a special case.
    """
    times = np.arange(2 * (height + 1) + width + 2)
    first, last = np.maximum(0, (times - width) // 2), np.minimum(height + 1, times // 2)
    ends = np.cumsum(last - first + 1)
    origin = ends - 1 - last  # plus y, the place of the pixel at that time
    y, x = np.ogrid[1 : height + 1, 1 : width + 1]
    times = times[3:-3]
    top, bottom = np.maximum(1, (times - width + 1) // 2), np.minimum(height, (times - 1) // 2)
    start = origin[times] + top
    behind = [origin[times - 2 * dy - dx] + top - dy for dy, dx in NEIGHBOURS]
    return origin[2 * y + x] + y, np.stack([bottom - top + 1, *[start] * 5, *behind], axis=1), int(ends[-1])


def potts_beliefs(cost: np.ndarray, weights: np.ndarray, passes: int = 4) -> np.ndarray:
    """Beliefs (class, y, x), whose smallest is a pixel's class at about the least total cost.

    ``cost`` is (class, y, x). ``weights`` (4, y, x) is the price of differing from each of `NEIGHBOURS`,
    and must be 0 where that one is outside the grid.
    """
    places, forward, size = _layout(*cost.shape[1:])
    backward = np.ascontiguousarray(forward[::-1, [0, 1, 6, 7, 8, 9, 2, 3, 4, 5]])
    sources = np.zeros(size, np.intp)
    sources[places.ravel()] = np.arange(places.size)
    inside = np.zeros(size, np.float32)
    inside[places] = 1
    stored_cost = cost.reshape(len(cost), -1).take(sources, axis=1)
    stored_weights = weights.reshape(4, -1).take(sources, axis=1) * inside
    messages = np.zeros((4, *stored_cost.shape), np.float32)
    for done in range(1, passes + 1):
        _sweep(stored_cost, stored_weights, messages, forward, False)
        _sweep(stored_cost, stored_weights, messages, backward, done == passes)
    return stored_cost.take(places, axis=1)


def squared_steps(planes: np.ndarray) -> np.ndarray:
    """Squared distances (4, y, x) from the pixels of (channel, y, x) to `NEIGHBOURS`; infinite outside."""
    height, width = planes.shape[1:]
    steps = np.full((4, height, width), np.inf, np.float32)
    for step, (dy, dx) in zip(steps, NEIGHBOURS, strict=True):
        left, right = max(0, -dx), width - max(0, dx)
        change = planes[:, : height - dy, left:right] - planes[:, dy:, left + dx : right + dx]
        step[: height - dy, left:right] = np.einsum("cyx,cyx->yx", change, change)
    return steps
