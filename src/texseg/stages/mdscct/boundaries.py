"""The soft boundary map: the share of the segmentations for Kmax = 6 to 16 that draw each border."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constrained_clustering import cluster_count
from texseg.measures.boundaries import boundary_map
from texseg.parallel import thread_map
from texseg.scene import Arrays, State, View
from texseg.stages.mdscct.cluster import find_regions
from texseg.stages.mdscct.refine import finish_regions

if TYPE_CHECKING:
    from texseg.methods.mdscct import Refining

DIMS = {"boundaries": ("y", "x")}
KMAX_RANGE = range(6, 17)  # section 3.2 of the paper


def apply(view: View, state: State, settings: "Refining") -> Arrays:
    complexity, cores = float(view.maps["features"]["complexity"]), view.maps["cluster"]["cores"]
    repeats = Counter(cluster_count(complexity, kmax) for kmax in KMAX_RANGE)

    def votes(clusters: int) -> np.ndarray:
        regions = find_regions(view, cores, clusters, merging=settings.merging)
        return boundary_map(finish_regions(view, regions, settings)) * np.uint8(repeats[clusters])

    total = np.sum(thread_map(votes, repeats), axis=0, dtype=np.uint16) * view.valid
    return {"boundaries": (total * 255 // len(KMAX_RANGE)).astype(np.uint8)}
