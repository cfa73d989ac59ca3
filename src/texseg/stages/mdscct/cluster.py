"""Spatially constrained k-means on the de-textured image, and the merging of its regions."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms import constrained_clustering as C
from texseg.algorithms.constrained_clustering import (
    cluster_count,
    constrained_kmeans,
    homogeneous_cores,
    merge_regions,
)
from texseg.algorithms.partitions import connected_parts
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Clustering

DIMS = {"cores": ("row", "column"), "regions": ("row", "column")}
MD2S_THRESHOLD = 0.25


def apply(view: View, state: State, settings: "Clustering") -> Arrays:
    threshold = MD2S_THRESHOLD if settings.variant == "md2s" else None
    cores = homogeneous_cores(view.maps["detexture"]["contours"], threshold)
    clusters = cluster_count(float(view.maps["features"]["complexity"]), settings.kmax)
    regions = find_regions(view, cores, clusters, merging=settings.merging)
    return {"cores": cores, "clusters": np.array(clusters), "regions": regions}


def find_regions(view: View, cores: np.ndarray, clusters: int, *, merging: bool) -> np.ndarray:
    valid, maps = view.maps["features"]["valid"], view.maps["detexture"]
    labels = constrained_kmeans(maps["detextured"], cores, valid, clusters)
    return (
        merge_regions(labels, maps["contours"], valid, C.SMALLEST, C.WEAKEST)
        if merging
        else connected_parts(labels)
    )
