"""The candidate features, unscaled. A finished model computes only those that it selected."""

from __future__ import annotations

from math import lcm
from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.candidates import Bank, Candidate
from texseg.scene import Arrays, Lesson, Reach, State, View

if TYPE_CHECKING:
    from texseg.methods.cfs_sc import FeatureSettings

DIMS = {"feature": ("feature",), "features": ("feature", "cell_y", "cell_x")}

# Pixels. A feature that looks further says where in the image a pixel is rather than what it shows. That
# helps on one whole image, but means nothing on another, and does not fit the margin of a tile.
LOCAL_REACH = 160


def _bank(bands: int, settings: FeatureSettings) -> Bank:
    return Bank(bands, settings.window, settings.grey_levels, settings.cell)


def fit(lesson: Lesson, state: State, settings: FeatureSettings) -> Arrays:
    bands = lesson.views[0].pixels.shape[2]
    local = not lesson.whole
    candidates = _bank(bands, settings).candidates()
    names = [one.name for one in candidates if not local or one.reach.margin <= LOCAL_REACH]
    return {"feature": np.array(names), "bands": np.array(bands), "stride": np.array(settings.cell)}


def _wanted(state: State, settings: FeatureSettings) -> list[Candidate]:
    named = {one.name: one for one in _bank(int(state["features"]["bands"]), settings).candidates()}
    names = state["select"]["selected_names"] if "select" in state else state["features"]["feature"]
    return [named[name] for name in names.tolist()]


def apply(view: View, state: State, settings: FeatureSettings) -> Arrays:
    return {"features": _bank(view.pixels.shape[2], settings).compute(view.pixels, _wanted(state, settings))}


def reach(state: State, settings: FeatureSettings) -> Reach:
    margins, steps = zip(*(one.reach for one in _wanted(state, settings)), strict=True)
    return Reach(max(margins), lcm(settings.cell, *steps))
