"""The regions at one level of the tree, or a given number of them."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from texseg.algorithms.region_tree import join
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.hierarchy import Cut

DIMS = {"labels": ("y", "x")}


def apply(view: View, state: State, settings: "Cut") -> Arrays:
    tree = view.maps["agglomerate"]
    levels = tree["levels"]
    if settings.regions is None:
        made = levels <= settings.level
    else:
        order = np.argsort(np.log(levels / (1 - levels)) + np.log(tree["shares"]), kind="stable")
        made = order[: max(0, len(order) + 1 - settings.regions)]
    ids = cv2.resize(tree["superpixels"], view.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return {"labels": (join(len(levels) + 1, tree["links"][made]) + 1).astype(np.uint16)[ids]}
