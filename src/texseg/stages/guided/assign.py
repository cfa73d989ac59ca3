"""Class scores of every cell."""

import numpy as np

from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, State, View
from texseg.stages.guided.cluster import kernel

DIMS = {"scores": ("class", "cell_y", "cell_x")}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    embedding = view.maps["select"]["embedding"]
    place = (np.indices(embedding.shape[:2]).reshape(2, -1).T + 0.5) * STRIDE + view.window[:2]
    scores = kernel(state["cluster"], embedding.reshape(len(place), -1), place) @ state["cluster"]["weights"]
    return {
        "scores": np.ascontiguousarray(scores.T, np.float32).reshape(-1, *embedding.shape[:2]),
        "stride": np.array(STRIDE),
    }
