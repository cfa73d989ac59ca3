"""De-texturing: multidimensional scaling of local histograms, weighted by contours (Mignotte 2012, 2.2).

Each pixel s gets a point u that minimises the stress sum((T - |u_s - u_t|²)²) over pairs (Eq. 1). The target
T is a weight times the squared Bhattacharyya distance 1 - sum(sqrt(h_s h_t)) of the histograms (Eq. 2 to 4).
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from texseg.parallel import row_bands, thread_map

NODE_SPACING = 16  # pixels between the nodes of the coarse level, where every pair is linked
NODE_REACH = 2  # a pixel starts from the most similar node within this many of its own
COARSE_STEPS, COARSE_RATE = 30, 0.8
FINE_STEPS, MOMENTUM, DAMPING = 10, 0.6, 0.02
BAND_ROWS = 2 * NODE_SPACING
# The links of the fine level as (dy, dx), each used in both directions. The first four reach the neighbours.
LINKS = np.array([
    (0, 1), (1, 0), (1, 1), (1, -1),
    (0, 3), (3, 0), (2, 2), (2, -2), (2, 5), (2, -5), (5, 2), (5, -2), (0, 8), (8, 0), (6, 6), (6, -6),
])  # fmt: skip
NEIGHBOURS = 4


def embed_histograms(
    histograms: Sequence[np.ndarray],
    dimensions: Sequence[int],
    edges: np.ndarray | None,
    valid: np.ndarray,
    *,
    least_target: float = 0.1,
    neighbour_weight: float = 1.0,
) -> np.ndarray:
    """Coordinates (sum of ``dimensions``, y, x): one or two for each histogram image, found independently.

    With ``edges``, a pair's weight is twice the strongest edge between its pixels, and neighbours have target
    0. Without, it is 1, and ``neighbour_weight`` for the four nearest neighbours. Targets under
    ``least_target`` become 0. Only ``valid`` nodes pull on others at the coarse level.
    """
    shape = height, width = valid.shape
    rows, columns = (_node_positions(size) for size in shape)
    y, x = (grid.ravel() for grid in np.meshgrid(rows, columns, indexing="ij"))
    bands = row_bands(height, BAND_ROWS)
    node_weights = np.ones((len(y), len(y)), np.float32)
    link_weights = np.zeros((len(LINKS), *shape), np.float32)
    if edges is None:
        link_weights[:2], link_weights[2:] = neighbour_weight, 1
    else:
        doubled = np.ascontiguousarray(2 * edges, np.float32)
        thread_map(lambda band: _strongest_between(doubled, y, x, *band, node_weights), row_bands(len(y), 16))
        thread_map(
            lambda link: _strongest_along(doubled, *LINKS[link], link_weights[link]),
            range(NEIGHBOURS, len(LINKS)),
        )
    pulls = valid[y, x] if valid[y, x].any() else np.ones(len(y), bool)
    shares = [np.float32(1 / counts[:, 0, 0].sum()) for counts in histograms]

    def solve_nodes(group: int) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(np.ascontiguousarray(histograms[group][:, y, x].T) * shares[group])
        targets = node_weights * (1 - roots @ roots.T)
        targets[targets < max(least_target, 1e-5)] = 0
        return roots.reshape(len(rows), len(columns), -1), _scale_nodes(targets, dimensions[group], pulls)

    groups = range(len(histograms))
    nodes = thread_map(solve_nodes, groups)
    pieces = [(group, *band) for group in groups for band in bands]
    points = np.empty((len(groups), 2, *shape), np.float32)
    targets = np.zeros((len(groups), *link_weights.shape), np.float32)

    def start(piece: tuple[int, int, int]) -> None:
        group, top, bottom = piece
        roots = histograms[group][:, top : bottom + LINKS.max()].astype(np.float32, order="C")
        np.sqrt(np.multiply(roots, shares[group], out=roots), out=roots)
        _copy_similar_nodes(roots, *nodes[group], top, bottom, points[group])
        _link_targets(roots, LINKS, link_weights, max(least_target, 1e-5), top, bottom, targets[group])

    thread_map(start, pieces)
    moved, velocity = np.empty_like(points), np.zeros_like(points)

    def descend(piece: tuple[int, int, int]) -> None:
        group, top, bottom = piece
        _descend(points[group], LINKS, targets[group], top, bottom, velocity[group], moved[group])

    for _ in range(FINE_STEPS):
        thread_map(descend, pieces)
        points, moved = moved, points
    return np.concatenate([points[group, : dimensions[group]] for group in groups])


def _node_positions(size: int) -> np.ndarray:
    starts = np.arange(0, size, NODE_SPACING)
    return (starts + np.minimum(starts + NODE_SPACING, size)) // 2


def _classical_scaling(targets: np.ndarray, dimensions: int, pulls: np.ndarray) -> np.ndarray:
    """Torgerson's solution for the pulling nodes, with the others placed by their targets to those."""
    to_pulling = targets[:, pulls].astype(np.float64)
    products = -(to_pulling - to_pulling[pulls].mean(axis=0)) / 2
    products -= products.mean(axis=1, keepdims=True)
    inner = products[pulls]
    basis = np.random.default_rng(0).normal(size=(len(inner), 8))
    for _ in range(4):  # subspace iteration: only the leading eigenvectors are needed
        basis = np.linalg.qr(inner @ (inner @ basis))[0]
    values, vectors = np.linalg.eigh(basis.T @ inner @ basis)
    points = np.zeros((len(targets), 2), np.float32)
    for axis in range(min(dimensions, (values > 1e-6).sum())):
        vector = basis @ vectors[:, -1 - axis]
        points[:, axis] = (
            products @ vector * np.sign(vector[np.abs(vector).argmax()]) / values[-1 - axis] ** 0.5
        )
    return points


def _scale_nodes(targets: np.ndarray, dimensions: int, pulls: np.ndarray) -> np.ndarray:
    """Points (2, node) of low stress. An unused second coordinate starts at 0 and stays there."""
    points = np.ascontiguousarray(_classical_scaling(targets, dimensions, pulls).T)
    _relax_nodes(points, targets, pulls, COARSE_STEPS)
    return points


@njit(cache=True, nogil=True, error_model="numpy")
def _relax_nodes(points: np.ndarray, targets: np.ndarray, pulls: np.ndarray, steps: int) -> None:
    """Steps u -= rate g / h, with r = d² - T, gradient g = sum(r (u - u')) and curvature h = sum(2 d² + |r|)."""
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
def _strongest_between(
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


def _strongest_along(edges: np.ndarray, dy: int, dx: int, strongest: np.ndarray) -> None:
    """The maximum of ``edges`` on the segment from each pixel to the one at (dy, dx) from it."""
    steps, (height, width) = max(dy, abs(dx)), edges.shape
    padded = np.pad(edges, steps)
    for step in range(steps + 1):
        top, left = steps + round(step * dy / steps), steps + round(step * dx / steps)
        np.maximum(strongest, padded[top : top + height, left : left + width], out=strongest)


@njit(cache=True, nogil=True)
def _copy_similar_nodes(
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
def _link_targets(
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
def _descend(
    points: np.ndarray,
    links: np.ndarray,
    targets: np.ndarray,
    top: int,
    bottom: int,
    velocity: np.ndarray,
    moved: np.ndarray,
) -> None:
    """One step with momentum for rows top..bottom, with the gradient and curvature of `_relax_nodes`."""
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
