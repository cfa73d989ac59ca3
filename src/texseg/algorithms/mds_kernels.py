"""The inner loops of `texseg.algorithms.mds`. Points are (2, ...) float32, and links are rows of dy, dx.

Indices are unsigned where the test for negative ones would keep a loop from vectorising.
"""

import numpy as np
from numba import njit

NODE_SPACING = 16  # pixels between the nodes of the coarse level, where every pair is linked
NODE_REACH = 2  # a pixel starts from the most similar node within this many of its own
COARSE_RATE = 0.8  # of Newton's step: all nodes move at once, so whole steps would overshoot
MOMENTUM, DAMPING = 0.6, 0.02  # of the fine level; damping bounds the step where the stress is flat


@njit(cache=True, nogil=True, error_model="numpy")
def relax_nodes(points: np.ndarray, targets: np.ndarray, pulls: np.ndarray, steps: int) -> None:
    """Steps u -= rate g / h, in place.

    With the residual r = d² - T, the gradient is g = sum(r (u - u')) and the curvature h = sum(2 d² + |r|).
    """
    u, v, count = points[0], points[1], len(targets)
    for _ in range(steps):
        sums = np.zeros((3, count), np.float32)
        along_u, along_v, curvature = sums[0], sums[1], sums[2]
        for other in range(count):
            if pulls[other]:
                other_u, other_v, target = u[other], v[other], targets[other]
                for i in range(count):
                    du, dv = u[i] - other_u, v[i] - other_v
                    squared = du * du + dv * dv
                    residual = squared - target[i]
                    along_u[i] += residual * du
                    along_v[i] += residual * dv
                    curvature[i] += squared + squared + abs(residual)
        for i in range(count):
            u[i] -= COARSE_RATE * along_u[i] / (curvature[i] + 1e-9)
            v[i] -= COARSE_RATE * along_v[i] / (curvature[i] + 1e-9)


@njit(cache=True, nogil=True, error_model="numpy")
def strongest_between(
    edges: np.ndarray, y: np.ndarray, x: np.ndarray, start: int, stop: int, strongest: np.ndarray
) -> None:
    """The maximum of ``edges`` on the segment from each node in start..stop to every earlier node."""
    for a in range(start, stop):
        for b in range(a):
            steps = max(abs(y[b] - y[a]), abs(x[b] - x[a]))
            dy, dx = (y[b] - y[a]) / steps, (x[b] - x[a]) / steps
            row, column, most = y[a] + 0.5, x[a] + 0.5, edges[y[a], x[a]]
            for step in range(1, steps + 1):
                most = max(most, edges[np.uint32(row + step * dy), np.uint32(column + step * dx)])
            strongest[a, b] = strongest[b, a] = most


@njit(cache=True, nogil=True)
def copy_similar_nodes(
    roots: np.ndarray,
    node_roots: np.ndarray,
    node_points: np.ndarray,
    top: int,
    bottom: int,
    points: np.ndarray,
) -> None:
    """Give each pixel the point of the nearby node most like it. ``roots`` starts at row ``top``."""
    node_rows, node_columns, bins = node_roots.shape
    side, area = NODE_SPACING, NODE_SPACING * NODE_SPACING
    cell, likeness = np.zeros((bins, area), np.float32), np.empty(area, np.float32)
    best, chosen = np.empty(area, np.float32), np.empty(area, np.int32)
    for row in range(top // side, (bottom + side - 1) // side):
        for column in range(node_columns):
            height, width = min(side, bottom - row * side), min(side, roots.shape[2] - column * side)
            for k in range(bins):
                for y in range(height):
                    for x in range(width):
                        cell[k, y * side + x] = roots[
                            k, np.uint64(row * side - top + y), np.uint64(column * side + x)
                        ]
            for i in range(area):
                best[i] = -1
            for node_row in range(max(0, row - NODE_REACH), min(node_rows, row + NODE_REACH + 1)):
                for node_column in range(
                    max(0, column - NODE_REACH), min(node_columns, column + NODE_REACH + 1)
                ):
                    node = node_row * node_columns + node_column
                    for i in range(area):  # the nearer node wins a tie
                        likeness[i] = -1e-4 * ((node_row - row) ** 2 + (node_column - column) ** 2)
                    for k in range(bins):
                        root = node_roots[node_row, node_column, k]
                        if root > 0:
                            for i in range(area):
                                likeness[i] += root * cell[k, i]
                    for i in range(area):
                        better = likeness[i] > best[i]
                        chosen[i] = node if better else chosen[i]
                        best[i] = likeness[i] if better else best[i]
            for y in range(height):
                for x in range(width):
                    for axis in range(2):
                        points[axis, row * side + y, column * side + x] = node_points[
                            axis, chosen[y * side + x]
                        ]


@njit(cache=True, nogil=True)
def link_targets(
    roots: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    least_target: float,
    top: int,
    bottom: int,
    targets: np.ndarray,
) -> None:
    """The target of each link that starts in rows top..bottom. ``roots`` starts at row ``top``."""
    height, width = targets.shape[1], targets.shape[2]
    for y in range(top, bottom):
        for link in range(len(links)):
            dy, dx = links[link, 0], links[link, 1]
            left, count = max(0, -dx), width - abs(dx)
            if y + dy >= height or count <= 0:
                continue
            target, weight = targets[link, y, left:], weights[link, y, left:]
            for k in range(len(roots)):
                here, there = roots[k, y - top, left:], roots[k, y - top + dy, left + dx :]
                for x in range(count):
                    target[x] += here[x] * there[x]
            for x in range(count):
                weighted = weight[x] * (np.float32(1) - target[x])
                target[x] = weighted if weighted >= np.float32(least_target) else np.float32(0)


@njit(cache=True, nogil=True, error_model="numpy")
def descend(
    points: np.ndarray,
    links: np.ndarray,
    targets: np.ndarray,
    top: int,
    bottom: int,
    velocity: np.ndarray,
    moved: np.ndarray,
) -> None:
    """One step with momentum for rows top..bottom, with the gradient and curvature of `relax_nodes`."""
    height, width = points.shape[1], points.shape[2]
    for y in range(top, bottom):
        sums = np.zeros((3, width), np.float32)
        for directed in range(2 * len(links)):
            link, backward = directed // 2, directed % 2
            dy, dx = links[link, 0] * (1 - 2 * backward), links[link, 1] * (1 - 2 * backward)
            if not 0 <= y + dy < height or abs(dx) >= width:
                continue
            here, there = np.uint64(max(0, -dx)), np.uint64(max(0, dx))
            row, other_row = np.uint64(y), np.uint64(y + dy)
            target = targets[link, y + dy * backward, (there if backward else here) :]
            for x in range(np.uint64(width - abs(dx))):
                du = points[0, row, here + x] - points[0, other_row, there + x]
                dv = points[1, row, here + x] - points[1, other_row, there + x]
                squared = du * du + dv * dv
                residual = squared - target[x]
                sums[0, here + x] += residual * du
                sums[1, here + x] += residual * dv
                sums[2, here + x] += squared + squared + abs(residual)
        for axis in range(2):
            for x in range(width):
                step = sums[axis, x] / (sums[2, x] + np.float32(DAMPING))
                velocity[axis, y, x] = np.float32(MOMENTUM) * velocity[axis, y, x] - step
                moved[axis, y, x] = points[axis, y, x] + velocity[axis, y, x]
