"""A tree of merges, its cuts, and its soft boundary map.

The tree is held as ``links`` (merge, 2): for each merge, one superpixel from each side of the border that
it removes. The links span the superpixels, so making any of them leaves connected regions.
"""

import numpy as np

from texseg.algorithms.superpixels import border_pairs, neighbouring_pixels

AREA_WEIGHT = 1.0  # log-odds for each factor e in the area of a merge's smaller side; see `by_importance`


def by_importance(costs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The order of the merges in which the last ones part large regions, not striking specks."""
    return np.argsort(costs + AREA_WEIGHT * np.log(shares), kind="stable")


def join(links: np.ndarray, present: np.ndarray, fewest: int = 1) -> np.ndarray:
    """Each superpixel's region once the ``links`` are made in order, stopping at the ``fewest`` regions.

    Regions are numbered from 1. A superpixel that is not ``present`` gets 0 and counts for nothing.
    """
    lowest, counted, left = list(range(len(present))), present.tolist(), np.count_nonzero(present)

    def region(leaf: int) -> int:
        while lowest[leaf] != leaf:
            lowest[leaf] = leaf = lowest[lowest[leaf]]
        return leaf

    for pair in links.tolist():
        if left <= fewest:
            break
        first, second = sorted(map(region, pair))
        left -= counted[first] and counted[second]
        counted[first] |= counted[second]
        lowest[second] = first
    regions = np.array([region(leaf) for leaf in range(len(present))])
    labels = np.zeros(len(present), np.uint16)
    labels[present] = np.unique(regions[present], return_inverse=True)[1] + 1
    return labels


def soft_boundaries(ids: np.ndarray, links: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The ultrametric contour map (y, x): the level at which each border of the superpixels ``ids`` goes.

    A border is drawn on the pixels above it and to its left. With the superpixels in the order of the
    tree's leaves, two of them join at the highest level between their places.
    """
    chains = [[leaf] for leaf in range(len(links) + 1)]
    level_after = np.zeros(len(chains), levels.dtype)
    order = np.argsort(levels, kind="stable")
    for (one, other), level in zip(links[order].tolist(), levels[order].tolist(), strict=True):
        short, long = sorted((chains[one], chains[other]), key=len)
        level_after[long[-1]] = level
        long += short
        for leaf in short:
            chains[leaf] = long
    first, second = neighbouring_pixels(ids)
    pairs, border = border_pairs(ids, first, second)
    spans = np.sort(np.argsort(chains[0])[pairs], axis=1)
    drawn = np.zeros(ids.size, levels.dtype)
    np.maximum.at(drawn, first, np.maximum.reduceat(level_after[chains[0]], spans.ravel())[::2][border])
    return drawn.reshape(ids.shape)
