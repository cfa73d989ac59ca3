"""Colour, texture and shape features of every cell, and the image's own regions, whatever the labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms import details, levelling, nested_regions, texture_bank
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.native_scale import native_reduction, working_planes
from texseg.algorithms.slow_features import thin
from texseg.parallel import together
from texseg.scene import Arrays, Lesson, Reach, State, View

if TYPE_CHECKING:
    from texseg.methods.guided import Describing

DIMS = {
    "palette": ("colour", "channel"),
    "feature": ("feature",),
    "detail": ("detail",),
    "features": ("cell_y", "cell_x", "feature"),
    "details": ("detail", "fine_y", "fine_x"),
    "superpixels": ("working_y", "working_x"),
    "cuts": ("cut", "superpixel"),
}

PALETTE_PIXELS = 4096
MARGIN = 48  # working pixels; the widest blurs look a little further, with next to no weight


def view_planes(view: View, reduction: int) -> np.ndarray:
    return view.once("planes", lambda: working_planes(view.pixels, reduction))


def _level(planes: np.ndarray, learned: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The planes less their surroundings; the same with even contrast, for texture; and the surroundings."""
    around = levelling.surroundings(planes)
    gain = levelling.contrast_gain(planes, float(learned["contrast"]), float(learned["contrast_power"]))
    planes = levelling.levelled(planes, around)
    return planes, planes * gain, around


def fit(lesson: Lesson, state: State, settings: Describing) -> Arrays:
    views = [view for view in lesson.views if view.valid.any()]
    reduction = native_reduction([view.pixels for view in views], [view.valid for view in views])
    images = [view_planes(view, reduction) for view in views]
    valid = [valid_cells(view.valid, reduction) for view in views]
    level = lesson.portable and levelling.can_level(images, valid)
    textured, contrast = images, {}
    if level:
        typical, power = levelling.fit_contrast(images, valid)
        contrast = {"contrast": np.array(typical), "contrast_power": np.array(power)}
        images, textured, _ = map(list, zip(*(_level(planes, contrast) for planes in images), strict=True))
    colours = [
        planes.reshape(len(planes), -1)[:, thin(np.flatnonzero(usable), PALETTE_PIXELS // len(views) + 1)].T
        for planes, usable in zip(textured, valid, strict=True)
    ]
    palette, edge = together(
        lambda: texture_bank.fit_palette(np.concatenate(colours)),
        lambda: np.array(details.typical_edge(images, valid)),
    )
    # A tile's regions would depend on where it ends.
    contours = settings.contours and lesson.whole and nested_regions.suits(valid[0].shape)
    return contrast | {
        "contours": np.array(int(contours)),
        "reduction": np.array(reduction),
        "levelled": np.array(int(level)),
        "edge": edge,
        "palette": palette,
        "feature": np.array(texture_bank.feature_names(palette.shape[1], len(palette))),
        "detail": np.array(details.detail_names(palette.shape[1])),
    }


def apply(view: View, state: State, settings: Describing) -> Arrays:
    own = state["features"]
    planes = textured = view_planes(view, int(own["reduction"]))
    if own["levelled"]:
        planes, textured, around = _level(planes, own)
    fine, *families = together(
        lambda: details.describe_details(planes, float(own["edge"])),
        *texture_bank.families(textured, own["palette"]),
    )
    if own["levelled"]:  # flat colour stays absolute, for classes that differ in nothing else
        details.restore_colour(fine, around, levelling.CELL)
    maps = {"features": np.concatenate(families, axis=-1), "details": fine}
    if own.get("contours"):
        valid = valid_cells(view.valid, int(own["reduction"]))
        maps |= nested_regions.nested_regions(planes, valid, maps["features"], len(own["palette"]))
    return maps


def reach(state: State, settings: Describing) -> Reach:
    reduction = int(state["features"]["reduction"])
    return Reach(
        (levelling.RADIUS if state["features"]["levelled"] else MARGIN) * reduction,
        texture_bank.STRIDE * reduction,
    )
