"""The marked pixels that teach, and an even sample of all the others."""

import numpy as np

from texseg.algorithms.grids import sample_at, valid_cells
from texseg.algorithms.links import group_links
from texseg.algorithms.sampling import thin_evenly
from texseg.algorithms.slow_features import fit_slow_features, thin
from texseg.algorithms.texture_bank import STRIDE
from texseg.declaration import Settings
from texseg.scene import Arrays, Lesson, Marks, State, View

DIMS = {name: ("sample",) for name in ("view", "y", "x", "label", "anchor")}

MOST_MARKS = 1280  # of all classes together, that the regression is fitted to
MOST_ANCHORS = 192  # of those, that every cell is compared with
FEWEST_ANCHORS = 5  # a class, however many classes there are
UNMARKED = 1500  # pixels, which tell the features' spread and the classes' areas


def _marks(view: View, classes: int, stride: int) -> Marks:
    if not len(view.marks.links):
        return view.marks
    features = view.maps["features"]["features"]
    centre, projection = fit_slow_features([features], [valid_cells(view.valid, stride)], classes + 2)
    return group_links(
        view.marks.links, lambda y, x: (sample_at(features, stride, y, x) - centre) @ projection, classes
    )


def _some_of_each_class(rows: np.ndarray, classes: int, most: int) -> np.ndarray:
    """The indices of at most ``most`` of ``rows`` (view, y, x, label) a class."""
    members = (np.flatnonzero(rows[:, 3] == label) for label in range(1, classes + 1))
    return np.concatenate(
        [own[thin_evenly(rows[own, 0], rows[own, 1], rows[own, 2], most)] for own in members]
    )


def fit(lesson: Lesson, state: State, settings: Settings) -> Arrays:
    """Sorted by ``view``, from whose corner ``y`` and ``x`` count. ``label`` is 0 for an unmarked pixel."""
    stride, classes = STRIDE * int(state["features"]["reduction"]), lesson.n_classes
    marked, unmarked = [], []
    for index, view in enumerate(lesson.views):
        marks = _marks(view, classes, stride)
        marked.append(np.stack([np.full(len(marks.y), index), marks.y, marks.x, marks.label], axis=1))
        y, x = np.divmod(thin(np.flatnonzero(view.valid), UNMARKED // len(lesson.views) + 1), view.shape[1])
        unmarked.append(np.stack([np.full(len(y), index), y, x, np.zeros_like(y)], axis=1))
    rows = np.concatenate(marked)
    rows = np.concatenate([rows[_some_of_each_class(rows, classes, MOST_MARKS // classes)], *unmarked])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    anchor = np.zeros(len(rows), np.uint8)
    anchor[_some_of_each_class(rows, classes, max(FEWEST_ANCHORS, MOST_ANCHORS // classes))] = 1
    return dict(zip(DIMS, (*rows.T.astype(np.int32), anchor), strict=True))
