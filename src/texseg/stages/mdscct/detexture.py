"""The de-textured image, and the edge potential that follows from it."""

from typing import TYPE_CHECKING

from texseg.algorithms.constrained_clustering import contour_strength
from texseg.algorithms.detexturing import detexture
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.methods.mdscct import Variant

DIMS = {"detextured": ("row", "column", "channel"), "contours": ("row", "column")}
MD2S = {"least_target": 0.0, "neighbour_weight": 0.5}  # as section 2.2 of the paper describes it


def apply(view: View, state: State, settings: "Variant") -> Arrays:
    features = view.maps["features"]
    edges = features["edges"] if settings.variant == "mdscct" else None
    weighting = MD2S if settings.variant == "md2s" else {}
    detextured = detexture(features["colour"], features["gradient"], edges, features["valid"], **weighting)
    return {"detextured": detextured, "contours": contour_strength(detextured, edges)}
