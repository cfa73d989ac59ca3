"""Colour and texture statistics of every cell, whatever the labels."""

import numpy as np

from texseg.algorithms import texture_bank
from texseg.algorithms.colour import lab_planes, to_lab
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, Reach, State, View

DIMS = {
    "palette": ("colour", "channel"),
    "feature": ("feature",),
    "features": ("cell_y", "cell_x", "feature"),
}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    random = np.random.default_rng(0)
    chosen = [
        view.pixels.reshape(-1, view.pixels.shape[2])[
            random.choice(np.flatnonzero(view.valid), 4096 // len(lesson.views) + 1)
        ]
        for view in lesson.views
        if view.valid.any()
    ]
    palette = texture_bank.fit_palette(to_lab(np.concatenate(chosen)[None])[0])
    return {"palette": palette, "feature": np.array(texture_bank.feature_names(*palette.shape[::-1]))}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    return {"features": texture_bank.describe(lab_planes(view.pixels), state["features"]["palette"])}


def reach(state: State, settings: Settings) -> Reach:
    return Reach(texture_bank.MARGIN, texture_bank.STRIDE)
