"""Every cell embedded among the samples. A class scores 1 less the distance to its nearest sample."""

import numpy as np

from texseg.algorithms.spectral import Embedding, out_of_sample_distances
from texseg.declaration import Settings
from texseg.scene import Arrays, State, View

DIMS = {"scores": ("class", "cell_y", "cell_x")}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    select, cluster, maps = state["select"], state["cluster"], view.maps["features"]["features"]
    if "refine" not in state:  # still being taught, so the maps hold every candidate
        maps = maps[select["selected"]]
    low, gain = select["selected_low"][:, None], select["selected_gain"][:, None]
    pixels = ((maps.reshape(len(maps), -1) - low) * gain).clip(0, 1)
    embedding = Embedding(cluster["embedding"], cluster["projection"])
    distances = out_of_sample_distances(
        pixels, cluster["cluster_values"], embedding, cluster["cluster_label"], float(select["sigma"])
    )
    return {
        "scores": 1 - distances.reshape(-1, *maps.shape[1:]),
        "stride": np.asarray(state["features"]["stride"]),
    }
