"""The regions at one level of the tree, or a given number of them."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.region_tree import join
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.hierarchy import Cut

DIMS = {"labels": ("y", "x")}


def apply(view: View, state: State, settings: "Cut") -> Arrays:
    tree = view.maps["agglomerate"]
    ids, links = tree["superpixels"], tree["links"]
    present = np.bincount(ids[view.valid], minlength=len(links) + 1) > 0
    if settings.regions is None:
        links = links[tree["levels"] <= settings.level]
    return {"labels": join(links, present, settings.regions or 1).clip(1).take(ids)}
