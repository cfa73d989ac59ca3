"""Regions found with no labels, at several sizes, and what they say of each cell's class.

The tree of `hierarchy` knows where regions end, and the marks know what they are. Class probabilities are
averaged over each region, so that a doubtful part follows the rest of its region.
"""

import numpy as np
from numba import njit

from texseg.algorithms.agglomeration import agglomerate
from texseg.algorithms.contour_network import MIRRORS, find_contours
from texseg.algorithms.grids import pad_to, take_logarithm, winners
from texseg.algorithms.region_graph import superpixel_graph
from texseg.algorithms.region_tree import by_importance, join
from texseg.algorithms.texture_cues import texture_cues, three_channels
from texseg.scene import Arrays

SHORTEST_SIDE = 192  # pixels; on smaller images the regions do more harm than good
MOST_PIXELS = 1_500_000  # merging takes time with the square of the area, and a reduced tree blurs boundaries
COUNTS = (4, 8, 16, 32, 64, 128)  # of the regions in each cut
SAMPLES = 2000  # cells that the slow features are fitted to
# Fitted to drawn clicks, on images that the tree was not fitted on:
SAY = 4.0  # against the refining network's 1
OWN_SHARE, FLOOR = (
    0.05,
    0.02,
)  # added to the regions' probability: this much of the cell's own, and a constant
TRUSTED = (0.45, 0.75)  # the share of a class's probability that survives averaging: from no say to all
CLEAR = (-3.0, -1.0)  # the same for the mean log-odds of the three strongest borders: faint ones are guesses


def suits(shape: tuple[int, ...]) -> bool:
    return min(shape) >= SHORTEST_SIDE and shape[0] * shape[1] <= MOST_PIXELS


def nested_regions(planes: np.ndarray, valid: np.ndarray, features: np.ndarray, colours: int) -> Arrays:
    """``superpixels`` (y, x), the region of each in the ``cuts`` (cut, superpixel), and their ``clarity``.

    ``features`` are the texture bank's of the Lab ``planes``, with a palette of so many ``colours``.
    """
    maps = texture_cues(features, valid, len(planes), colours, SAMPLES) | {
        "lab": three_channels(planes, valid)
    }
    maps["odds"], maps["affinity"] = find_contours(maps["lab"], maps["cues"], mirrors=MIRRORS[:1])
    ids, graph = superpixel_graph(valid, maps)
    merges = agglomerate(graph)
    links = merges.links[by_importance(merges.costs, merges.shares)]
    finest = join(links, np.ones(len(graph.sums), bool), max(COUNTS)) - 1
    left = int(finest.max()) + 1  # the other cuts start from this one
    links, present = finest[links[len(finest) - left :]], np.ones(left, bool)
    strongest = np.sort(merges.costs)[-3:].mean() if len(merges.costs) else -np.inf
    return {
        "superpixels": ids.astype(np.uint16),  # under one for each `LEAST_AREA` of `MOST_PIXELS`
        "cuts": np.array([join(links, present, count)[finest] for count in COUNTS]),
        "clarity": np.array(np.interp(strongest, CLEAR, (0, 1))),
    }


@njit(cache=True, nogil=True)
def _cell_shares(shares: np.ndarray, ids: np.ndarray, coarse: np.ndarray, out: np.ndarray) -> None:
    """The mean of the ``shares`` (superpixel, class) of each cell's pixels, and a little of its own."""
    for y in range(out.shape[1]):
        for x in range(out.shape[2]):
            a, b, c, d = (
                ids[2 * y, 2 * x],
                ids[2 * y, 2 * x + 1],
                ids[2 * y + 1, 2 * x],
                ids[2 * y + 1, 2 * x + 1],
            )
            for label in range(len(out)):
                total = shares[a, label] + shares[b, label] + shares[c, label] + shares[d, label]
                out[label, y, x] = np.float32(0.25) * total + np.float32(OWN_SHARE) * coarse[label, y, x]


def region_costs(coarse: np.ndarray, valid: np.ndarray, found: Arrays) -> np.ndarray:
    """What each class (class, y, x) costs a cell of 2 x 2 pixels, from the regions' ``coarse`` probabilities.

    A class of specks or thin lines is lost in any region. Such a class is not trusted to the regions, and
    costs no more than the best. ``found`` is from `nested_regions`.
    """
    ids, cuts = found["superpixels"], found["cuts"]
    flat, count, likeliest = ids[::2, ::2].ravel().astype(np.intp), cuts.shape[1], winners(coarse).ravel()
    sums = np.array([np.bincount(flat, (own * valid).ravel(), count) for own in coarse])
    shares = np.zeros(sums.shape, np.float32)
    for regions in cuts:
        totals = np.array([np.bincount(regions, own) for own in sums])
        shares += (totals / (len(cuts) * totals.sum(axis=0) + 1e-9))[:, regions]
    won = np.bincount(likeliest * np.intp(count) + flat, valid.ravel(), sums.size).reshape(sums.shape)
    before = np.bincount(likeliest, (coarse.max(axis=0) * valid).ravel(), len(coarse))
    trust = np.interp((won * shares).sum(axis=1) / (before + 1e-9), TRUSTED, (0, float(found["clarity"])))
    costs = np.empty_like(coarse)
    _cell_shares(shares.T.copy(), pad_to(ids, 2), coarse, costs)
    take_logarithm(costs, FLOOR, -SAY)
    costs -= costs.min(axis=0)
    costs *= trust.astype(np.float32)[:, None, None]
    return costs
