"""The mixtures of features that stay the same within regions, and each expert's share by the constraints."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from texseg.algorithms import details, embedding, experts
from texseg.algorithms.grids import sample_at, valid_cells
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, Reach, State, View

DIMS = {
    "oriented": ("feature", "oriented_mixture"),
    "isotropic": ("isotropic_feature", "isotropic_mixture"),
    "word_scale": ("detail",),
    "words": ("word", "detail"),
    "metrics": ("expert", "coordinate"),
    "shares": ("expert",),
    "decay": ("axis",),
    "selected_names": ("rank",),
    "score_curve": ("rank",),
    "texture": ("texture_coordinate", "cell_y", "cell_x"),
}

MARGIN = 48  # working pixels; past it, pooling within edges has next to no weight


def by_view(state: State, read: Callable[[int, np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """The sample's values (..., sample), where ``read(view, y, x)`` gives those at working pixels."""
    sample, reduction = state["sample"], int(state["features"]["reduction"])
    y, x = ((sample[axis] + 0.5) / reduction - 0.5 for axis in "yx")
    parts = [
        read(view, y[sample["view"] == view], x[sample["view"] == view]) for view in np.unique(sample["view"])
    ]
    return np.concatenate(parts, axis=-1)


def sampled(lesson: Lesson, state: State, textures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates (coordinate, sample) of the sample, and its places (axis, sample) in the image."""
    sample, fine = state["sample"], [view.maps["features"]["details"] for view in lesson.views]
    corners = np.array([view.window[:2] for view in lesson.views])[sample["view"]].T
    points = lesson.views[0].once(
        "points",
        lambda: by_view(state, lambda view, y, x: embedding.coordinates_at(textures[view], fine[view], y, x)),
    )
    return points, np.add(corners, [sample["y"], sample["x"]]).astype(np.float32)


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    stride, sample = STRIDE * int(state["features"]["reduction"]), state["sample"]
    features = [view.maps["features"]["features"] for view in lesson.views]
    valid = [valid_cells(view.valid, stride) for view in lesson.views]
    unmarked = sample["label"] == 0
    mixed = [
        index for index, view in enumerate(lesson.views) if len(view.marks.label) and np.ptp(view.marks.label)
    ]
    # Images are comparable as wholes if their structure is small, and they are not of one class each.
    alike = mixed if state["features"]["levelled"] else []
    fine = [view.maps["features"]["details"] for view in lesson.views]
    typical = by_view(
        state, lambda view, y, x: sample_at(fine[view].transpose(1, 2, 0), details.STRIDE, y, x).T
    )
    learned, textures = embedding.fit_embedding(
        features, fine, valid, typical[:, unmarked], lesson.n_classes, alike
    )
    lesson.views[0].once("texture", lambda: textures[0])
    points, places = sampled(lesson, state, textures)
    families = embedding.families(learned, state["features"]["detail"].tolist())
    by_image = [points[:, unmarked & (sample["view"] == index)] for index in alike]
    metrics = experts.expert_metrics(families, points[:, unmarked], by_image, lesson.portable)
    side = None if lesson.portable else float(np.sqrt(np.prod(lesson.views[0].image_shape, dtype=float)))
    anchors, trust = sample["anchor"] > 0, 0.0
    if side and not lesson.windowed:  # windows lie around the marks, so they cannot tell how those are spread
        trust = experts.coverage(places[:, anchors], places[:, unmarked], lesson.n_classes, side)
    return learned | experts.weigh_experts(
        points[:, anchors], places[:, anchors], sample["label"][anchors], metrics, side, trust
    )


def apply(view: View, state: State, settings: Settings) -> Arrays:
    maps = view.maps["features"]
    embed = partial(embedding.embed_texture, state["select"], maps["features"], maps["details"])
    return {"texture": view.once("texture", embed)}


def reach(state: State, settings: Settings) -> Reach:
    return Reach(MARGIN * int(state["features"]["reduction"]))
