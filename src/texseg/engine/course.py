"""Teaching: a method's stages run in order on the images that it learns from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from texseg.declaration import Stage
from texseg.engine.calibration import Calibration
from texseg.engine.novelty import reference_blocks
from texseg.engine.predictor import RESULTS, Predictor, as_stored, finish, lesson_pixel_size, working_shape
from texseg.engine.resampling import Enlarged, reduced_shape, resample, resample_marks
from texseg.engine.tiling import learning_windows, taught_whole
from texseg.errors import InputError
from texseg.limits import MAX_CLASSES
from texseg.parallel import serial_libraries
from texseg.raster import Plane, Raster
from texseg.scene import Arrays, Lesson, Marks, View
from texseg.settings import Recipe


@dataclass(frozen=True)
class Example:
    raster: Raster
    marks: Marks


@dataclass(frozen=True)
class StageResult:
    state: Arrays
    maps: Sequence[Arrays]  # one a view


class _ByStage(Mapping[str, Arrays]):
    """Results that are fetched only if a stage asks for them."""

    def __init__(self, names: Sequence[str], fetch: Callable[[str], Arrays]) -> None:
        self._names, self._fetch = names, fetch

    def __getitem__(self, name: str) -> Arrays:
        if name not in self._names:
            raise KeyError(name)
        return self._fetch(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Course:
    """One method taught on one image, or on a pool of them.

    `result` gives a stage's result from memory, else from ``stored``, else by computing it, so a stage
    whose result nothing reads is never run.
    """

    def __init__(
        self,
        recipe: Recipe,
        examples: Sequence[Example],
        *,
        portable: bool = False,
        stored: Callable[[str], StageResult] | None = None,
    ) -> None:
        self.recipe, self.examples, self.portable = recipe, examples, portable
        self.results: dict[str, StageResult] = {}
        self._stored = stored
        self._stages = {stage.name: stage for stage in recipe.method.stages}
        self._linked = any(len(example.marks.links) for example in examples)
        self._ids = np.unique(np.concatenate([example.marks.label for example in examples]))
        self._pixel_size = lesson_pixel_size([example.raster.info for example in examples])
        self._working = [self._at_working_size(example) for example in examples]
        infos = [example.raster.info for example in self._working]
        self.windows = learning_windows(infos, [example.marks for example in self._working], recipe)
        self.windowed = not taught_whole(infos, recipe)
        self._kept: dict[str, Any] | None = {} if self.is_direct else None
        if self._linked and (self.windowed or len(examples) > 1):
            raise InputError("Links work on one image that fits in memory. Use clicks, or raise `memory`.")

    @cached_property
    def class_ids(self) -> np.ndarray:
        """The user's ids, rising. The first stage does without, so it can run before there are marks."""
        if not self.recipe.method.takes_labels:
            return np.empty(0, np.uint16)
        if self._linked:
            if self.recipe.running.classes is None:
                raise InputError(
                    "Links do not say how many classes there are. Set `classes`, as in classes=3."
                )
            return np.arange(1, self.recipe.running.classes + 1, dtype=np.uint16)
        ids = self._ids
        if len(ids) < 2:
            found = "only one class" if len(ids) else "no class"
            raise InputError(f"The labels hold {found}. Mark a few pixels in each of at least two classes.")
        if len(ids) > MAX_CLASSES:
            raise InputError(f"The labels hold {len(ids)} classes, and the limit is {MAX_CLASSES}.")
        return ids.astype(np.uint16)

    def _at_working_size(self, example: Example) -> Example:
        info, longest = example.raster.info, self.recipe.method.longest_side
        shape = reduced_shape(info.shape, longest) if longest else working_shape(info, self._pixel_size)
        marks = replace(example.marks, label=self._ids.searchsorted(example.marks.label) + 1)
        return Example(resample(example.raster, shape), resample_marks(marks, info.shape, shape))

    @cached_property
    def _loaded(self) -> tuple[Calibration, list[tuple[np.ndarray, np.ndarray]]]:
        patches = [self._working[image].raster.read(window) for image, window in self.windows]
        names = [self._working[image].raster.name for image, _ in self.windows]
        calibration = Calibration.fit(patches, names, headroom=self.portable)
        return calibration, [calibration.apply(*patch) for patch in patches]

    def _views(self, earlier: Sequence[str]) -> list[View]:
        views = []
        for index, ((image, window), patch) in enumerate(zip(self.windows, self._loaded[1], strict=True)):
            example = self._working[image]
            maps = _ByStage(earlier, lambda name, index=index: self.result(name).maps[index])  # type: ignore[misc]
            marks = example.marks.within(window) if earlier else Marks()
            views.append(View(*patch, window, example.raster.info.shape, marks, maps, self._kept))
        return views

    def compute(self, stage: Stage) -> StageResult:
        """Fit one stage, and apply it to every view."""
        names = list(self._stages)
        earlier = names[: names.index(stage.name)]
        settings, code = self.recipe.stages[stage.name], stage.code
        learned: Arrays = {}
        classes = len(self.class_ids) if earlier else 0
        with serial_libraries:
            views = self._views(earlier)
            if hasattr(code, "fit"):
                lesson = Lesson(views, classes, self.portable, self.windowed)
                learned = as_stored(
                    code.fit(lesson, _ByStage(earlier, lambda name: self.result(name).state), settings)
                )
            state = _ByStage(
                [*earlier, stage.name],
                lambda name: learned if name == stage.name else self.result(name).state,
            )
            last = stage.name == names[-1]
            # A predictor computes the last stage's maps for itself, so only a single image needs them here.
            applied = hasattr(code, "apply") and (self.is_direct or not last)
            maps: list[Arrays] = [
                as_stored(code.apply(view, state, settings)) if applied else {} for view in views
            ]
            if last and applied:
                maps = [finish(maps[0], views[0].valid, self.examples[0].marks, self.class_ids)]
        self.results[stage.name] = StageResult(learned, maps)
        return self.results[stage.name]

    def result(self, name: str) -> StageResult:
        if name not in self.results:
            self.results[name] = self._stored(name) if self._stored else self.compute(self._stages[name])
        return self.results[name]

    def with_marks(self, marks: Sequence[Marks]) -> "Course":
        """The same images with other marks. Pixels and features are kept if the views stay the same."""
        examples = [Example(old.raster, new) for old, new in zip(self.examples, marks, strict=True)]
        course = Course(self.recipe, examples, portable=self.portable)
        first = self.recipe.method.stages[0].name
        if course.windows == self.windows and first in self.results:
            course._loaded, course.results[first] = self._loaded, self.results[first]
        return course

    @property
    def is_direct(self) -> bool:
        """Whether the one view is the whole image, so that teaching leaves its `outputs`."""
        return not self.portable and not self.windowed

    def outputs(self) -> dict[str, Plane]:
        """``labels`` at the image's size, with ``probabilities`` and ``confidence`` if there are marks."""
        last = self.result(self.recipe.method.stages[-1].name).maps[0]
        planes: Arrays = {name: last[name] for name in RESULTS if name in last}
        raster = self.examples[0].raster
        if planes["labels"].shape == raster.info.shape:
            return dict(planes)
        return {name: Enlarged(plane, raster) for name, plane in planes.items()}

    def predictor(self) -> Predictor:
        kept = [name for name, stage in self._stages.items() if not stage.learns_for_later]
        calibration, patches = self._loaded
        return Predictor(
            self.recipe,
            {name: self.result(name).state for name in kept},
            calibration,
            self.class_ids,
            self._pixel_size,
            reference_blocks(patches) if self.portable else None,
        )
