"""Regions moved onto the over-segmentation's borders, grouped, and enlarged to the size of the view."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constrained_clustering import SMALLEST_REGION
from texseg.algorithms.grouping import group_regions
from texseg.algorithms.partitions import absorb_small, enlarge_smoothly, majority
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Refining

DIMS = {"labels": ("y", "x")}


def apply(view: View, state: State, settings: "Refining") -> Arrays:
    regions = finish_regions(view, view.maps["cluster"]["regions"], settings)
    return {"labels": (regions + 1).astype(np.uint16)}


def finish_regions(view: View, regions: np.ndarray, settings: "Refining") -> np.ndarray:
    """The final partition of the view, each of whose regions is connected and holds a valid pixel."""
    features, is_md2s = view.maps["features"], settings.variant == "md2s"
    valid, smallest = features["valid"], SMALLEST_REGION if settings.merging else 1
    if settings.refinement and not is_md2s:
        regions = absorb_small(majority(regions, view.maps["cluster"]["parts"]), valid, smallest)
    if settings.grouping and settings.merging and not is_md2s:
        contours, bins = view.maps["detexture"]["contours"], (features["colour_bins"], features["step_bins"])
        regions = group_regions(regions, valid, contours, features["slopes"], bins)
    enlarged = enlarge_smoothly(regions, view.shape)  # which may cut a narrow neck
    return absorb_small(enlarged, view.valid, smallest * enlarged.size // regions.size)
