"""The class logits of every cell."""

import numpy as np

from texseg.algorithms.details import STRIDE
from texseg.algorithms.discriminant import discriminant_maps
from texseg.algorithms.embedding import coordinates
from texseg.algorithms.experts import kernel
from texseg.algorithms.islands import doubt_islands
from texseg.declaration import Settings
from texseg.parallel import row_bands, thread_map
from texseg.scene import Arrays, State, View

DIMS = {"scores": ("class", "cell_y", "cell_x")}

PIECE = 2048  # cells whose kernel stays in the cache


def apply(view: View, state: State, settings: Settings) -> Arrays:
    """``reduction`` and ``levelled`` tell ``refine`` how to see the pixels, and that these are logits."""
    model, reduction, maps = state["cluster"], state["features"]["reduction"], view.maps["features"]
    planes = coordinates(view.maps["select"]["texture"], maps["details"])
    if "discriminant" in model:
        planes = np.concatenate([planes, discriminant_maps(model["discriminant"], maps["features"], planes)])
    points, stride = planes.reshape(len(planes), -1), STRIDE * int(reduction)
    corner = np.array(view.window[:2])[:, None] + (stride - 1) / 2
    places = (stride * np.indices(planes.shape[1:]).reshape(2, -1) + corner).astype(np.float32)

    def logits(piece: tuple[int, int]) -> np.ndarray:
        own = slice(*piece)
        return model["weights"] @ kernel(
            model, model["anchors"], model["places"], points[:, own], places[:, own]
        )

    scores = (
        np.concatenate(thread_map(logits, row_bands(points.shape[1], PIECE)), axis=1)
        + model["offsets"][:, None]
    )
    scores, marks = scores.reshape(-1, *planes.shape[1:]), view.marks
    if model["whole"] and len(marks.label):  # a tile cannot tell whether a region holds a mark
        scores = doubt_islands(scores, marks.y // stride, marks.x // stride, marks.label - 1)
    return {
        "scores": scores,
        "stride": np.array(stride),
        "reduction": reduction,
        "levelled": state["features"]["levelled"],
    }
