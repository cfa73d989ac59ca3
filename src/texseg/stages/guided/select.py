"""The mixtures of features that stay the same within regions."""

from texseg.algorithms.slow_features import fit_slow_features
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, State, View

DIMS = {
    "centre": ("feature",),
    "projection": ("feature", "mixture"),
    "embedding": ("cell_y", "cell_x", "mixture"),
}


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    maps = [view.maps["features"]["features"] for view in lesson.views]
    centre, projection = fit_slow_features(
        maps, [view.valid[::STRIDE, ::STRIDE] for view in lesson.views], lesson.n_classes + 6
    )
    return {"centre": centre, "projection": projection}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    own = state["select"]
    return {"embedding": (view.maps["features"]["features"] - own["centre"]) @ own["projection"]}
