"""Classes from links alone: the linked pixels are grouped, and then serve as labelled ones.

Must-links join pixels into chains. If there are more chains than classes, k-means groups them, in a metric
learned from the must-links, and pays a price for each cannot-link inside a group.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.sampling import evenly
from texseg.algorithms.spectral import squared_distances
from texseg.errors import InputError
from texseg.parallel import row_bands
from texseg.scene import Marks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SHRINKAGE = 1.0  # added to the scatter within chains, in units of its mean over the features
PIXELS_AT_ONCE = 4000  # whose features are held; enough to learn the metric from
SEARCH_EFFORT = 20_000  # chains x restarts
RESTARTS = 40  # at most, from seeded starts
TEMPERATURES = np.geomspace(0.3, 0.01, 25)  # of the soft assignment, in variances of the linked pixels
PRICE = 2.0  # of a broken cannot-link, in the same unit


def group_links(
    links: np.ndarray, describe: Callable[[np.ndarray, np.ndarray], np.ndarray], n_classes: int
) -> Marks:
    """The linked pixels with classes from 1, numbered by their first pixel in row-major order.

    ``links`` is as in `Marks`, and ``describe(y, x)`` gives the pixels' features as (pixel, feature).
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    places, ends = np.unique(links[:, [0, 2]].astype(np.int64) << 32 | links[:, [1, 3]], return_inverse=True)
    y, x, ends = places >> 32, places & 0xFFFFFFFF, ends.reshape(-1, 2)

    def graph(edges: np.ndarray, size: int) -> csr_array:
        both_ways = np.concatenate([edges, edges[:, ::-1]])
        return (csr_array((np.ones(len(both_ways)), tuple(both_ways.T)), (size, size)) > 0).astype(float)

    together = ends[links[:, 4] == 1]
    count, chain = connected_components(graph(together, len(places)))
    if count < n_classes:
        raise InputError(
            f"The must-links join the pixels into {count} group(s), too few for {n_classes} classes. "
            "Link a pixel of every class, or lower `classes`."
        )
    group = np.arange(count)
    if count > n_classes:
        apart = graph(chain[ends[links[:, 4] == 0]], count)
        _check_room(apart, n_classes)
        points = _embed(lambda index: describe(y[index], x[index]), len(places), together, 2 * n_classes)
        group = _group_chains(points, chain, apart, n_classes)
    first_pixels = np.unique(group[chain], return_index=True)[1]
    label = first_pixels.argsort().argsort()[group[chain]] + 1
    return Marks(y.astype(np.int32), x.astype(np.int32), label.astype(np.uint16))


def _neighbours(apart: "csr_array", chain: int) -> np.ndarray:
    return apart.indices[apart.indptr[chain] : apart.indptr[chain + 1]]


def _check_room(apart: "csr_array", n_classes: int) -> None:
    """Refuse links that plainly need more classes: more chains than that, each kept from all the others."""
    degrees = np.diff(apart.indptr)
    clique, open_chains = 0, np.arange(len(degrees))
    while len(open_chains):
        chosen = open_chains[degrees[open_chains].argmax()]
        clique, open_chains = (
            clique + 1,
            np.intersect1d(open_chains[open_chains != chosen], _neighbours(apart, chosen)),
        )
    if clique > n_classes:
        raise InputError(
            f"The cannot-links keep {clique} groups of pixels apart from one another, but `classes` is "
            f"{n_classes}. Raise `classes`, or remove some of those links."
        )


def _embed(
    describe: Callable[[np.ndarray], np.ndarray], count: int, together: np.ndarray, axes_kept: int
) -> np.ndarray:
    """The pixels along the directions in which they differ most, against how must-linked ones differ.

    ``describe`` takes indices below ``count``, and ``together`` holds the must-linked pairs of them.
    """
    some = describe(evenly(count, PIXELS_AT_ONCE)).astype(np.float64)
    centre, spread = some.mean(axis=0), np.maximum(some.std(axis=0), 1e-6)
    one, other = together[evenly(len(together), PIXELS_AT_ONCE)].T
    _, strengths, axes = np.linalg.svd((describe(one) - describe(other)) / spread, full_matrices=False)
    floor = SHRINKAGE * (strengths**2).sum() / len(spread) + 1e-9

    def whiten(rows: np.ndarray) -> np.ndarray:
        return rows - (rows @ axes.T * (1 - np.sqrt(floor / (floor + strengths**2)))) @ axes

    leading = np.linalg.svd(whiten((some - centre) / spread), full_matrices=False)[2][:axes_kept]
    projection = (whiten(leading) / spread).T
    points = np.concatenate(
        [(describe(np.arange(*run)) - centre) @ projection for run in row_bands(count, PIXELS_AT_ONCE)]
    )
    return points / max(np.sqrt(points.var(axis=0).sum()), 1e-9)


def _group_chains(points: np.ndarray, chain: np.ndarray, apart: "csr_array", n_classes: int) -> np.ndarray:
    """Each chain's group, from the restart with the fewest broken links, then the least scatter."""
    sizes = np.bincount(chain)[:, None]
    means = np.stack([np.bincount(chain, column) for column in points.T], axis=1) / sizes
    random, results = np.random.default_rng(0), []
    for _ in range(np.clip(SEARCH_EFFORT // len(means), 1, RESTARTS)):
        centres = means[random.choice(len(means), n_classes, replace=False)]
        shares = np.zeros((len(means), n_classes))
        for temperature in TEMPERATURES:
            scatter = sizes * squared_distances(means, centres)
            cost = scatter + PRICE * (apart @ shares)
            odds = np.exp(np.maximum((cost.min(axis=1, keepdims=True) - cost) / temperature, -40))
            shares = (shares + odds / odds.sum(axis=1, keepdims=True)) / 2  # damped, or linked chains swap
            centres = (sizes * shares).T @ means / (sizes * shares).sum(axis=0)[:, None]
        group = _mend(shares.argmax(axis=1), scatter, apart)
        results.append((_clashes(group, apart).sum(), scatter[np.arange(len(group)), group].sum(), group))
    return min(results, key=lambda result: result[:2])[2]


def _clashes(group: np.ndarray, apart: "csr_array") -> np.ndarray:
    """How many of each chain's cannot-links end in its own group."""
    start = np.repeat(np.arange(len(group)), np.diff(apart.indptr))
    return np.bincount(start, group[start] == group[apart.indices], len(group))


def _mend(group: np.ndarray, scatter: np.ndarray, apart: "csr_array") -> np.ndarray:
    """Move chains, one at a time, out of broken cannot-links, and then into any group that is empty."""
    n_classes = scatter.shape[1]
    for chain in np.flatnonzero(_clashes(group, apart)).tolist():
        clashes = np.bincount(group[_neighbours(apart, chain)], minlength=n_classes)
        group[chain] = np.lexsort((scatter[chain], clashes))[0]
    for empty in np.setdiff1d(np.arange(n_classes), group):
        can_leave = np.bincount(group)[group] > 1
        group[np.where(can_leave, scatter[np.arange(len(group)), group], -1).argmax()] = empty
    return group
