"""A tree of merges, its cuts, and its soft boundary map."""

import numpy as np

from texseg.algorithms.region_graph import border_pairs, neighbouring_pixels


def join(count: int, links: np.ndarray) -> np.ndarray:
    """The region, from 0, of each of ``count`` superpixels once the ``links`` (link, 2) are made."""
    parents = list(range(count))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for pair in links.tolist():
        first, second = sorted(map(root, pair))
        parents[second] = first
    return np.unique([root(node) for node in range(count)], return_inverse=True)[1]


def soft_boundaries(ids: np.ndarray, pairs: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """A map (y, x) of the ``strengths`` of the borders between the sorted ``pairs`` of superpixels.

    A border is drawn on the pixels above it and to its left.
    """
    first, second = neighbouring_pixels(ids)
    seen, border = border_pairs(ids, first, second)
    key = np.array([max(ids.max(), pairs.max(initial=0)) + 1, 1])
    drawn = np.zeros(ids.size, strengths.dtype)
    np.maximum.at(
        drawn, first, strengths[np.searchsorted(pairs @ key, seen @ key).clip(max=len(pairs) - 1)][border]
    )
    return drawn.reshape(ids.shape)
