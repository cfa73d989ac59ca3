"""Superpixels, the tree of their merges, and the soft boundary map."""

from functools import partial

import numpy as np

from texseg.algorithms.agglomeration import agglomerate
from texseg.algorithms.region_graph import superpixel_graph
from texseg.algorithms.region_tree import by_importance, soft_boundaries
from texseg.algorithms.superpixels import resize_superpixels
from texseg.declaration import Settings
from texseg.parallel import together
from texseg.scene import Arrays, State, View

DIMS = {"superpixels": ("y", "x"), "links": ("merge", "side"), "levels": ("merge",), "boundaries": ("y", "x")}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    """``links`` and their ``levels`` (0..1) come in the order in which a cut by count makes them."""
    maps = {**view.maps["describe"], **view.maps["contours"]}
    ids, graph = superpixel_graph(maps["valid"], maps)
    merges, ids = together(
        partial(agglomerate, graph),
        partial(resize_superpixels, ids, maps["odds"], view.shape),
    )
    order = by_importance(merges.costs, merges.shares)
    links, levels = merges.links[order], (1 + np.tanh(merges.costs[order] / 2)) / 2
    boundaries = soft_boundaries(ids, links, np.rint(255 * levels).astype(np.uint8))
    return {"superpixels": ids, "links": links, "levels": levels, "boundaries": boundaries * view.valid}
