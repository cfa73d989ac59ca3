"""The soft edge map of Mignotte (2011): histogram differences, summed over ten colour spaces."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from texseg.algorithms.histograms import histogram_edges, joint_bins, stretch
from texseg.parallel import thread_map

LEVELS = (5, 5, 5)  # of each space's joint histogram
YIQ = ((0.299, 0.587, 0.114), (0.596, -0.274, -0.322), (0.211, -0.523, 0.312))
I1I2I3 = ((1 / 3, 1 / 3, 1 / 3), (0.5, 0, -0.5), (-0.25, 0.5, -0.25))  # Ohta's decorrelated axes
H1H2H3 = ((1, 1, 0), (1, -1, 0), (-0.5, -0.5, 1))  # opponent colours


def _tint_saturation_luma(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(rgb)
    total = red + green + blue + 3e-4
    r, g = (red + 1e-4) / total - 1 / 3, (green + 1e-4) / total - 1 / 3
    tint = np.arctan2(np.where(g < 0, r, -r), np.abs(g))
    return cv2.merge([tint, np.sqrt(r * r + g * g), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)])


# The slowest first, so that threads finish together. The last is RGB itself.
SPACES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    _tint_saturation_luma,
    *(
        partial(cv2.cvtColor, code=code)
        for code in (
            cv2.COLOR_RGB2Lab,
            cv2.COLOR_RGB2Luv,
            cv2.COLOR_RGB2HSV,
            cv2.COLOR_RGB2XYZ,
            cv2.COLOR_RGB2YCrCb,
        )
    ),
    *(partial(cv2.transform, m=np.array(matrix)) for matrix in (YIQ, I1I2I3, H1H2H3)),
    np.asarray,
)


def soft_edges(channels: np.ndarray) -> np.ndarray:
    """The strength (y, x) in 0..1 of the edges between textures. ``channels`` is (3, y, x) in 0..1."""
    rgb = cv2.merge(list(channels))

    def edges_in(space: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return histogram_edges(joint_bins([stretch(plane) for plane in cv2.split(space(rgb))], LEVELS))

    total = np.sum(thread_map(edges_in, SPACES), axis=0)
    return total / max(float(total.max()), 1e-6)
