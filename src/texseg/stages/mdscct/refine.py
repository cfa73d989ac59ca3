"""Regions with their borders moved onto the over-segmentation's, at the size of the view."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms import constrained_clustering as C
from texseg.algorithms.constrained_clustering import merge_regions
from texseg.algorithms.partitions import enlarge_smoothly, majority
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Refining

DIMS = {"labels": ("y", "x")}


def apply(view: View, state: State, settings: "Refining") -> Arrays:
    regions = finish_regions(view, view.maps["cluster"]["regions"], settings)
    present = np.bincount(regions[view.valid], minlength=regions.max() + 1) > 0
    return {"labels": present.cumsum().astype(np.uint16).take(regions)}


def finish_regions(view: View, regions: np.ndarray, settings: "Refining") -> np.ndarray:
    features = view.maps["features"]
    if settings.refinement and settings.variant != "md2s":
        regions = majority(regions, features["parts"]).take(features["parts"])
        if settings.merging:
            regions = merge_regions(
                regions, view.maps["detexture"]["contours"], features["valid"], C.SMALLEST2, C.WEAKEST2
            )
    return enlarge_smoothly(regions, view.shape)
