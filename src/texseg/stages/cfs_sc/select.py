"""The features that best keep the must-link pairs together and the cannot-link pairs apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from texseg.algorithms.constraint_scores import constraint_score
from texseg.algorithms.selection import forward_selection
from texseg.scene import Arrays, Lesson, State

if TYPE_CHECKING:
    from texseg.methods.cfs_sc import SelectSettings

DIMS = {
    "ranking": ("rank",),
    "score_curve": ("rank",),
    "selected": ("selected_feature",),
    "selected_names": ("selected_feature",),
    "selected_low": ("selected_feature",),
    "selected_gain": ("selected_feature",),
}


def _rank(
    values: np.ndarray, labels: np.ndarray, settings: SelectSettings
) -> tuple[np.ndarray, np.ndarray, int]:
    """The features in order, the score after each, and how many the score would keep."""
    total = values.shape[1]
    if settings.score == "similarity":
        steps = total if settings.rank_all else settings.n_features
        ranking, curve = forward_selection(values, labels, settings.sigma, steps)
        return ranking, curve, int(curve.argmin()) + 1
    scores = constraint_score(settings.score, values, labels, settings.sigma)
    ranking = np.argsort(scores, kind="stable")
    return ranking, scores[ranking], max(1, total // 2)


def fit(lesson: Lesson, state: State, settings: SelectSettings) -> Arrays:
    sample, names = state["sample"], state["features"]["feature"]
    ranked: Arrays = {}
    selected = np.arange(len(names))
    if settings.score != "none":
        # A constant feature would never raise the score, and so would always seem worth adding.
        useful = np.flatnonzero(sample["feature_gain"]) if sample["feature_gain"].any() else selected[:1]
        ranking, curve, best = _rank(sample["sample_values"][:, useful], sample["sample_label"], settings)
        ranked = {"ranking": useful[ranking], "score_curve": curve}
        selected = useful[ranking[: settings.n_features or best]]
    return ranked | {
        "selected": selected,
        "selected_names": names[selected],
        "selected_low": sample["feature_low"][selected],
        "selected_gain": sample["feature_gain"][selected],
        "sigma": np.array(settings.sigma),
    }
