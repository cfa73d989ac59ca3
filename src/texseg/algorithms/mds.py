"""De-texturing: multidimensional scaling of local histograms, weighted by contours (Mignotte 2012, 2.2).

Each pixel s gets a point u that minimises the stress sum((T - |u_s - u_t|²)²) over pairs (Eq. 1). The target
T is a weight times the squared Bhattacharyya distance 1 - sum(sqrt(h_s h_t)) of the histograms (Eq. 2 to 4).
"""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms.mds_kernels import (
    NODE_SPACING,
    copy_similar_nodes,
    descend,
    link_targets,
    relax_nodes,
    strongest_between,
)
from texseg.parallel import row_bands, thread_map

COARSE_STEPS, FINE_STEPS = 30, 10  # twice as many fine steps change no score
BAND_ROWS = 2 * NODE_SPACING
ROUNDING = 1e-5  # float32 leaves this much of the distance between equal histograms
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
    shape, least_target = valid.shape, max(least_target, ROUNDING)
    rows, columns = (_node_positions(size) for size in shape)
    y, x = (grid.ravel() for grid in np.meshgrid(rows, columns, indexing="ij"))
    bands = row_bands(shape[0], BAND_ROWS)
    node_weights = np.ones((len(y), len(y)), np.float32)
    link_weights = np.zeros((len(LINKS), *shape), np.float32)
    if edges is None:
        link_weights[:2], link_weights[2:] = neighbour_weight, 1
    else:
        doubled = np.ascontiguousarray(2 * edges, np.float32)
        thread_map(lambda band: strongest_between(doubled, y, x, *band, node_weights), row_bands(len(y), 16))
        thread_map(
            lambda link: _strongest_along(doubled, LINKS[link], link_weights[link]),
            range(NEIGHBOURS, len(LINKS)),
        )
    pulls = valid[y, x] if valid[y, x].any() else np.ones(len(y), bool)
    shares = [np.float32(1 / counts[:, 0, 0].sum()) for counts in histograms]

    def solve_nodes(group: int) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(np.ascontiguousarray(histograms[group][:, y, x].T) * shares[group])
        targets = node_weights * (1 - roots @ roots.T)
        targets[targets < least_target] = 0
        return roots.reshape(len(rows), len(columns), -1), scale_nodes(targets, dimensions[group], pulls)

    groups = range(len(histograms))
    nodes = thread_map(solve_nodes, groups)
    pieces = [(group, *band) for group in groups for band in bands]
    points = np.empty((len(groups), 2, *shape), np.float32)
    targets = np.zeros((len(groups), *link_weights.shape), np.float32)

    def start(piece: tuple[int, int, int]) -> None:
        group, top, bottom = piece
        roots = histograms[group][:, top : bottom + LINKS.max()].astype(np.float32, order="C")
        np.sqrt(np.multiply(roots, shares[group], out=roots), out=roots)
        copy_similar_nodes(roots, *nodes[group], top, bottom, points[group])
        link_targets(roots, LINKS, link_weights, least_target, top, bottom, targets[group])

    thread_map(start, pieces)
    moved, velocity = np.empty_like(points), np.zeros_like(points)

    def step(piece: tuple[int, int, int]) -> None:
        group, top, bottom = piece
        descend(points[group], LINKS, targets[group], top, bottom, velocity[group], moved[group])

    for _ in range(FINE_STEPS):
        thread_map(step, pieces)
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


def scale_nodes(targets: np.ndarray, dimensions: int, pulls: np.ndarray) -> np.ndarray:
    """Points (2, node) of low stress. An unused second coordinate starts at 0 and stays there."""
    points = np.ascontiguousarray(_classical_scaling(targets, dimensions, pulls).T)
    relax_nodes(points, targets, pulls, COARSE_STEPS)
    return points


def _strongest_along(edges: np.ndarray, link: np.ndarray, strongest: np.ndarray) -> None:
    """The maximum of ``edges`` on the segment from each pixel to the one at the end of ``link``."""
    dy, dx = link
    steps, (height, width) = max(dy, abs(dx)), edges.shape
    padded = np.pad(edges, steps)
    for step in range(steps + 1):
        top, left = steps + round(step * dy / steps), steps + round(step * dx / steps)
        np.maximum(strongest, padded[top : top + height, left : left + width], out=strongest)
