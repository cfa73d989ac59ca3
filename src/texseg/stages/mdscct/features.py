"""Everything that is read off the pixels: local histograms, soft edges, complexity and an over-segmentation."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constrained_clustering import image_complexity, oversegment
from texseg.algorithms.detexturing import (
    colour_histograms,
    gradient_histograms,
    three_channels,
    to_working_size,
)
from texseg.algorithms.texture_edges import soft_edges
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.declaration import Settings

DIMS = {
    "valid": ("row", "column"),
    "colour": ("colour_bin", "row", "column"),
    "gradient": ("gradient_bin", "row", "column"),
    "edges": ("row", "column"),
    "parts": ("row", "column"),
}


def apply(view: View, state: State, settings: "Settings") -> Arrays:
    pixels, valid = to_working_size(view.pixels, view.valid)
    channels = three_channels(pixels, valid)
    return {
        "valid": valid,
        "colour": colour_histograms(channels),
        "gradient": gradient_histograms(pixels),
        "edges": soft_edges(channels),
        "complexity": np.array(image_complexity(channels, valid)),
        "parts": oversegment(channels, valid),
    }
