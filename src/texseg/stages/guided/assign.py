"""The class logits of every cell."""

import numpy as np

from texseg.algorithms.details import STRIDE
from texseg.algorithms.discriminant import pooled_mixtures
from texseg.algorithms.embedding import coordinates
from texseg.algorithms.experts import kernel
from texseg.algorithms.grids import enlarge
from texseg.algorithms.islands import doubt_islands
from texseg.declaration import Settings
from texseg.parallel import row_bands, thread_map
from texseg.scene import Arrays, State, View

DIMS = {"scores": ("class", "cell_y", "cell_x")}

PIECE = 2048  # cells whose kernel stays in the cache
LEAST_ROWS = 4  # of a piece, which is interpolated with a margin


def apply(view: View, state: State, settings: Settings) -> Arrays:
    """``reduction`` and ``levelled`` tell ``refine`` how to see the pixels, and that these are logits."""
    model, reduction, maps = state["cluster"], state["features"]["reduction"], view.maps["features"]
    texture, fine, stride = view.maps["select"]["texture"], maps["details"], STRIDE * int(reduction)
    discriminant, width = model.get("discriminant"), fine.shape[2]
    if discriminant is not None:
        pooled, rest = (
            pooled_mixtures(discriminant, maps["features"]),
            discriminant[:, maps["features"].shape[2] :],
        )
    corner = np.array(view.window[:2], np.float32)[:, None, None] + (stride - 1) / 2
    places = stride * np.indices(fine.shape[1:], np.float32) + corner
    scores, marks = np.empty((len(model["weights"]), *fine.shape[1:]), np.float32), view.marks

    def logits(band: tuple[int, int]) -> None:
        points = coordinates(texture, fine, *band).reshape(-1, (band[1] - band[0]) * width)
        if discriminant is not None:
            mixtures = enlarge(pooled, 2, (band[1] - band[0], width), band[0]).reshape(len(pooled), -1)
            points = np.concatenate([points, mixtures + rest @ points[-rest.shape[1] :]])
        alike = kernel(
            model, model["anchors"], model["places"], points, places[:, slice(*band)].reshape(2, -1)
        )
        scores[:, slice(*band)] = (model["weights"] @ alike + model["offsets"][:, None]).reshape(
            len(scores), -1, width
        )

    thread_map(logits, row_bands(fine.shape[1], max(LEAST_ROWS, PIECE // width)))
    if model["whole"] and len(marks.label):  # a tile cannot tell whether a region holds a mark
        scores = doubt_islands(scores, marks.y // stride, marks.x // stride, marks.label - 1)
    return {
        "scores": scores,
        "stride": np.array(stride),
        "reduction": reduction,
        "levelled": state["features"]["levelled"],
    }
