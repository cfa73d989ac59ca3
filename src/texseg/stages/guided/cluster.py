"""Kernel ridge regression from the marks, twice: the first result adds an expert for the second."""

from functools import partial

import numpy as np

from texseg.algorithms.cell_filters import pool
from texseg.algorithms.discriminant import POOLING_SIGMA, fit_discriminant
from texseg.algorithms.experts import kernel, with_second_look
from texseg.algorithms.grids import sample_at
from texseg.algorithms.kernel_ridge import calibrate, fit_ridge
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.parallel import together
from texseg.scene import Arrays, Lesson, State
from texseg.stages.guided.select import by_view, sampled

DIMS = {
    "discriminant": ("class", "input"),
    "metrics": ("expert", "coordinate"),
    "shares": ("expert",),
    "decay": ("axis",),
    "anchors": ("coordinate", "anchor"),
    "places": ("axis", "anchor"),
    "weights": ("class", "anchor"),
    "offsets": ("class",),
}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    labels, anchor, select = state["sample"]["label"], state["sample"]["anchor"] > 0, state["select"]

    def pooled_features(view: int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        return sample_at(pool(features[view], POOLING_SIGMA), STRIDE, y, x).T

    features = [view.maps["features"]["features"] for view in lesson.views]
    (points, places), pooled = together(
        partial(sampled, lesson, state, [view.maps["select"]["texture"] for view in lesson.views]),
        lambda: None if lesson.portable else by_view(state, pooled_features),
    )

    def regress(mixture: Arrays, points: np.ndarray) -> tuple[Arrays, np.ndarray]:
        """The model, and the logits of the unmarked pixels."""
        similar = kernel(mixture, points[:, anchor], places[:, anchor], points, places)
        weights = fit_ridge(
            similar[:, labels > 0],
            similar[:, anchor],
            labels[labels > 0] - 1,
            lesson.n_classes,
            lesson.portable,
        )
        scores = weights @ similar[:, labels == 0]
        gain, offsets = calibrate(scores)
        model = {"anchors": points[:, anchor], "places": places[:, anchor], "weights": gain * weights}
        return model | {"offsets": offsets[:, 0]}, gain * scores + offsets

    mixture = {name: select[name] for name in ("metrics", "shares", "decay", "nearness")}
    model, logits = regress(mixture, points)
    if not lesson.portable:  # the second look learns what holds in this image, and may not in others
        unmixed = len(select["words"]) + len(select["word_scale"])  # the last coordinates: words and details
        values = np.concatenate([pooled, points[-unmixed:]])
        discriminant = fit_discriminant(values[:, labels == 0], logits)
        mixtures = discriminant @ values
        mixture = with_second_look(mixture, mixtures[:, labels == 0])
        model = regress(mixture, np.concatenate([points, mixtures]))[0] | {"discriminant": discriminant}
    return mixture | model | {"whole": np.array(int(lesson.whole))}
