"""Spatially constrained k-means on the de-textured image, and the merging of small regions."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constrained_clustering import (
    SMALLEST_REGION,
    cluster_count,
    constrained_kmeans,
    homogeneous_cores,
)
from texseg.algorithms.partitions import absorb_small
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Clustering

DIMS = {"cores": ("row", "column"), "regions": ("row", "column")}
MD2S_THRESHOLD = 0.2  # its xi is fixed; this is the value of the paper's Fig. 4


def apply(view: View, state: State, settings: "Clustering") -> Arrays:
    threshold = MD2S_THRESHOLD if settings.variant == "md2s" else None
    cores = homogeneous_cores(view.maps["detexture"]["contours"], threshold)
    clusters = cluster_count(float(view.maps["features"]["complexity"]), settings.kmax)
    regions = find_regions(view, cores, clusters, merging=settings.merging)
    return {"cores": cores, "clusters": np.array(clusters), "regions": regions}


def find_regions(view: View, cores: np.ndarray, clusters: int, *, merging: bool) -> np.ndarray:
    """The connected regions of a k-means with so many ``clusters``, at the working size."""
    valid = view.maps["features"]["valid"]
    labels = constrained_kmeans(view.maps["detexture"]["detextured"], cores, valid, clusters)
    return absorb_small(labels, valid, SMALLEST_REGION if merging else 0)
