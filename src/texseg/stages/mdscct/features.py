"""What is read off the pixels: local histograms, the soft edge map and the image's complexity."""

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.colour import lab_planes
from texseg.algorithms.constrained_clustering import image_complexity
from texseg.algorithms.detexturing import (
    colour_bins,
    colour_channels,
    gradient_histograms,
    grey_steps,
    to_working_size,
)
from texseg.algorithms.grouping import colour_slopes, step_bins
from texseg.algorithms.histograms import local_histograms
from texseg.algorithms.texture_edges import soft_edges
from texseg.parallel import thread_map
from texseg.scene import Arrays, State, View

if TYPE_CHECKING:
    from texseg.declaration import Settings

DIMS = {
    "colour": ("colour_bin", "row", "column"),
    "gradient": ("gradient_bin", "row", "column"),
    **dict.fromkeys(("valid", "edges", "slopes", "colour_bins", "step_bins"), ("row", "column")),
}


def apply(view: View, state: State, settings: "Settings") -> Arrays:
    pixels, valid = to_working_size(view.pixels, view.valid)
    lab = lab_planes(pixels)
    channels = colour_channels(lab, valid)

    def of_colours() -> Arrays:
        bins = colour_bins(channels, grey=len(lab) == 1)
        histograms = local_histograms(bins)
        return {
            "colour_bins": bins,
            "colour": histograms,
            "complexity": np.array(image_complexity(histograms, valid)),
        }

    def of_gradients() -> Arrays:
        steps = grey_steps(pixels)
        return {
            "gradient": gradient_histograms(steps),
            "step_bins": step_bins(steps),
            "slopes": colour_slopes(lab),
        }

    colours, gradients = thread_map(lambda task: task(), (of_colours, of_gradients))
    return {"valid": valid, "edges": soft_edges(channels), **colours, **gradients}
