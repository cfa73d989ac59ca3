"""Spatially constrained k-means on the de-textured image, and the over-segmentation that will refine it."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constrained_clustering import (
    SMALLEST_REGION,
    cluster_count,
    constrained_kmeans,
    homogeneous_cores,
    oversegment,
)
from texseg.algorithms.partitions import absorb_small
from texseg.parallel import thread_map
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Clustering

DIMS = dict.fromkeys(("cores", "regions", "parts"), ("row", "column"))
MD2S_THRESHOLD = 0.2  # its xi is fixed; this is the value of the paper's Fig. 4


def apply(view: View, state: State, settings: "Clustering") -> Arrays:
    threshold = MD2S_THRESHOLD if settings.variant == "md2s" else None
    cores = homogeneous_cores(view.maps["detexture"]["contours"], threshold)
    features = view.maps["features"]
    clusters = cluster_count(float(features["complexity"]), settings.kmax)
    tasks = (
        lambda: find_regions(view, cores, clusters, merging=settings.merging),
        lambda: oversegment(features["colour"], features["valid"]),
    )
    regions, parts = thread_map(lambda task: task(), tasks)
    return {"cores": cores, "clusters": np.array(clusters), "regions": regions, "parts": parts}


def find_regions(view: View, cores: np.ndarray, clusters: int, *, merging: bool) -> np.ndarray:
    """The connected regions of a k-means with so many ``clusters``, at the working size."""
    valid = view.maps["features"]["valid"]
    labels = constrained_kmeans(view.maps["detexture"]["detextured"], cores, valid, clusters)
    return absorb_small(labels, valid, SMALLEST_REGION if merging else 0)
