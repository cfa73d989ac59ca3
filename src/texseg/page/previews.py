"""Segmenting the open image after each edit, with its features computed once."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread
from typing import NamedTuple

import numpy as np

from texseg.engine.course import Course, Example
from texseg.engine.tiling import tile_side
from texseg.errors import InputError
from texseg.io.images import open_label_image
from texseg.raster import Raster
from texseg.scene import Marks, Window
from texseg.settings import Recipe

VIEW_SIDE = 1536  # of the part of a large image that is previewed: a screen's worth, and a few seconds
VIEW_STEP = 256  # its edges snap to this, so that a small pan needs no new preview


class Superseded(Exception):
    """The marks changed while their preview was being made."""


class Preview(NamedTuple):
    """Cell (i, j) of the maps covers ``stride`` pixels each way, counted from the window's corner."""

    labels: np.ndarray
    confidence: np.ndarray | None
    window: Window
    stride: int = 1


@dataclass
class _Attempt:
    marks: Marks
    course: Course
    lock: Lock = field(default_factory=Lock)


class Previews:
    _kernels_loaded = False

    def __init__(self, raster: Raster, recipe: Recipe) -> None:
        self.raster, self.recipe = raster, recipe
        self.is_large = tile_side(raster.info, recipe) is not None
        self._lock = Lock()
        self._features: Course | None = None
        self._latest: _Attempt | None = None

    def _course(self, marks: Marks) -> Course:
        """A course that has its features. The caller holds the lock."""
        if self._features:
            course = self._features.with_marks([marks])
        else:
            course = Course(self.recipe, [Example(self.raster, marks)])
        course.result(self.recipe.method.stages[0].name)
        self._features = course.with_marks([marks])
        return course

    def warm_up(self, marks: Marks) -> None:
        """In the background, compute the features. The first image also loads every stage's kernels."""

        def work() -> None:
            with suppress(InputError):  # the first preview reports it
                with self._lock:
                    course = self._course(marks if is_enough(marks) else self._stand_in_marks())
                if not is_enough(marks) and not Previews._kernels_loaded:
                    Previews._kernels_loaded = True
                    course.result(self.recipe.method.stages[-1].name)

        if not self._features and (is_enough(marks) or not self.is_large):
            Thread(target=work, daemon=True).start()

    def _stand_in_marks(self) -> Marks:
        shape = self.raster.info.shape
        valid = self.raster.read(Window.whole(shape))[1]
        places = np.arange(shape[0] * shape[1]) if valid is None else np.flatnonzero(valid)
        y, x = np.divmod(places[:: len(places) // 4 + 1], shape[1])
        return Marks(y.astype(np.int32), x.astype(np.int32), np.arange(len(y), dtype=np.uint16) % 2 + 1)

    def _taught(self, marks: Marks, last_stage: str, is_current: Callable[[], bool]) -> Course:
        with self._lock:
            if not is_current():
                raise Superseded
            if self._latest is None or self._latest.marks is not marks:
                self._latest = _Attempt(marks, self._course(marks))
            attempt = self._latest
        with attempt.lock:
            if not is_current():
                raise Superseded
            attempt.course.result(last_stage)
        return attempt.course

    def first(self, marks: Marks, is_current: Callable[[], bool]) -> Preview:
        """The best class of each cell of an image that is held whole, before refinement."""
        course = self._taught(marks, "assign", is_current)
        maps, whole = course.result("assign").maps[0], Window.whole(self.raster.info.shape)
        labels, stride = course.class_ids[maps["scores"].argmax(axis=0)], int(maps["stride"])
        if (valid := self.raster.read(whole)[1]) is not None:
            valid = valid[::stride, ::stride]
            labels = labels[: valid.shape[0], : valid.shape[1]] * valid
        return Preview(labels, None, whole, stride)

    def refined(self, marks: Marks, view: Window, is_current: Callable[[], bool]) -> Preview:
        """What ``texseg run`` gives: for the whole image, or for the middle of ``view`` on a large one."""
        self._taught(marks, "assign", is_current)
        course = self._taught(marks, self.recipe.method.stages[-1].name, is_current)
        window = self._window_for(view)
        if course.is_direct:
            maps = {name: plane[..., :, :] for name, plane in course.outputs().items()}
        else:
            maps = course.predictor().apply(self.raster, window, marks)
        return Preview(maps["labels"], maps["confidence"], window)

    def saved(self, labels: Path, confidence: Path, view: Window) -> Preview:
        """What the last run wrote, as a pooled one does for an image with no marks."""
        window, planes = self._window_for(view), [open_label_image(path) for path in (labels, confidence)]
        if any(plane.shape != self.raster.info.shape for plane in planes):
            raise InputError(f"{labels} has another size than this image. Run the folder again.")
        return Preview(planes[0][..., *window.slices], planes[1][..., *window.slices], window)

    def _window_for(self, view: Window) -> Window:
        whole = Window.whole(self.raster.info.shape)
        if not self.is_large:
            return whole
        y, x = (int(np.clip((view[i] + view[i + 2]) // 2, 0, whole.shape[i] - 1)) for i in (0, 1))
        half_height, half_width = (int(np.clip(side, 2, VIEW_SIDE - VIEW_STEP)) // 2 for side in view.shape)
        middle = Window(y - half_height, x - half_width, y + half_height, x + half_width)
        return middle.grow(0, VIEW_STEP).clip(whole)


def is_enough(marks: Marks) -> bool:
    """Whether there is something to learn from: two classes, or links."""
    return bool(len(marks.links) or (marks.label != marks.label[:1]).any())
