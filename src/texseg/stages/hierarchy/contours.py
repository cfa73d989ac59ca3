"""The log-odds of a border at each pixel, and an embedding in which the cells of one region lie close."""

from texseg.algorithms.contour_network import find_contours
from texseg.declaration import Settings
from texseg.scene import Arrays, State, View

DIMS = {"odds": ("working_y", "working_x"), "affinity": ("cell_y", "cell_x", "component")}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    described = view.maps["describe"]
    odds, affinity = find_contours(described["lab"], described["cues"])
    return {"odds": odds, "affinity": affinity}
