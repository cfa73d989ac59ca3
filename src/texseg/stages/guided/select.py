"""The mixtures of features that stay the same within regions, and each expert's share by the constraints."""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms import embedding, experts
from texseg.algorithms.grids import valid_cells
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, Reach, State, View

DIMS = {
    "oriented": ("feature", "oriented_mixture"),
    "isotropic": ("isotropic_feature", "isotropic_mixture"),
    "metrics": ("expert", "coordinate"),
    "shares": ("expert",),
    "decay": ("axis",),
    "selected_names": ("rank",),
    "score_curve": ("rank",),
    "texture": ("texture_coordinate", "cell_y", "cell_x"),
}

MARGIN = 48  # working pixels; past it, pooling within edges has next to no weight


def sampled(lesson: Lesson, state: State, textures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates (coordinate, sample) of the sample, and its places (axis, sample) in the image."""
    sample, reduction = state["sample"], int(state["features"]["reduction"])
    places, parts = np.stack([sample["y"], sample["x"]]).astype(np.float32), []
    for index, (view, texture) in enumerate(zip(lesson.views, textures, strict=True)):
        own = sample["view"] == index
        y, x = (places[:, own] + 0.5) / reduction - 0.5
        parts.append(embedding.coordinates_at(texture, view.maps["features"]["details"], y, x))
        places[:, own] += np.array(view.window[:2])[:, None]
    return np.concatenate(parts, axis=1)[:, np.argsort(sample["view"], kind="stable").argsort()], places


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
    learned = embedding.fit_embedding(features, valid, lesson.n_classes, alike)
    points, places = sampled(lesson, state, [embedding.embed_texture(learned, own) for own in features])
    families = embedding.families(learned, state["features"]["detail"].tolist())
    by_image = [points[:, unmarked & (sample["view"] == index)] for index in alike]
    metrics = experts.expert_metrics(families, points[:, unmarked], by_image)
    side = None if lesson.portable else float(np.sqrt(np.prod(lesson.views[0].image_shape, dtype=float)))
    anchors = sample["anchor"] > 0
    return learned | experts.weigh_experts(
        points[:, anchors], places[:, anchors], sample["label"][anchors], metrics, side
    )


def apply(view: View, state: State, settings: Settings) -> Arrays:
    return {"texture": embedding.embed_texture(state["select"], view.maps["features"]["features"])}


def reach(state: State, settings: Settings) -> Reach:
    return Reach(MARGIN * int(state["features"]["reduction"]))
