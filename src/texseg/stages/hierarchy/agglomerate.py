"""Superpixels, the tree of their merges, and the soft boundary map."""

import cv2
import numpy as np

from texseg.algorithms.agglomeration import agglomerate
from texseg.algorithms.region_graph import superpixel_graph
from texseg.algorithms.region_tree import soft_boundaries
from texseg.declaration import Settings
from texseg.scene import Arrays, State, View

DIMS = {
    "superpixels": ("working_y", "working_x"),
    "links": ("merge", "side"),
    "levels": ("merge",),
    "shares": ("merge",),
    "boundaries": ("y", "x"),
}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    maps = {**view.maps["describe"], **view.maps["contours"]}
    ids, graph = superpixel_graph(maps["valid"], maps)
    merges = agglomerate(graph)
    levels = 1 / (1 + np.exp(-merges.costs))
    seen = cv2.resize(ids, view.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    strengths = np.rint(255 * levels[merges.closed_by]).astype(np.uint8)
    return {
        "superpixels": ids,
        "links": merges.links,
        "levels": levels,
        "shares": merges.shares[:, 0],
        "boundaries": soft_boundaries(seen, graph.pairs, strengths) * view.valid,
    }
