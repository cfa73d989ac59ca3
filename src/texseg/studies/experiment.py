"""One study on one image: every arm on every draw of prototypes."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import takewhile
from typing import Any

import numpy as np

from texseg.algorithms.regions import connected_regions
from texseg.algorithms.spectral import classify_samples
from texseg.engine.course import Course
from texseg.errors import InputError
from texseg.measures import evaluate
from texseg.parallel import serial_libraries
from texseg.scene import Marks, Window
from texseg.settings import Recipe
from texseg.studies.catalogue import FEATURE_COUNTS, PROTOTYPE_COUNTS, Arm, Study
from texseg.studies.prototypes import Prototypes, teaching_truth
from texseg.studies.trial import AT_MINIMUM, Trial

EVERY_SCORE_UP_TO = 40  # features, which is past the usual minimum; after that, every fifth is recorded


def _variant(recipe: Recipe, courses: Sequence[Course]) -> Course:
    """A course with other settings, on the same image and marks. It keeps the stages that they share."""

    def shared(course: Course) -> list[str]:
        return list(takewhile(lambda name: course.recipe.stages[name] == recipe.stages[name], recipe.stages))

    nearest = max(courses, key=lambda course: len(shared(course)))
    course = copy(nearest)
    course.recipe = recipe
    course.results = {name: nearest.results[name] for name in shared(nearest) if name in nearest.results}
    return course


def _varying(course: Course) -> np.ndarray:
    """The features that can be ranked: those that are not constant over the image."""
    if not len(varying := np.flatnonzero(course.result("sample").state["feature_gain"])):
        raise InputError("The image is constant, so it has no features to rank. Leave it out.")
    return varying


class Experiment:
    """The arms that use the method of ``course``, which has the image and its features, and no marks."""

    def __init__(
        self,
        study: Study,
        settings: Mapping[str, Any],
        course: Course,
        truths: Sequence[np.ndarray],
        stem: str,
        seed: int,
    ) -> None:
        self.study, self.truths, self._start, self._stem = study, truths, course, stem
        method, raster = course.recipe.method, course.examples[0].raster
        self._arms = [arm for arm in study.arms if arm.method == method.name]
        self._recipes = study.recipes(settings)
        course.result(method.stages[0].name)
        if method.takes_labels:
            _, valid = raster.read(Window.whole(raster.info.shape))
            truth = teaching_truth(truths)
            self._prototypes = Prototypes(truth if valid is None else truth * valid, stem, seed)

    def run(self, draws: range) -> list[Trial]:
        with serial_libraries:
            return [trial for draw in draws for trial in self._draw(draw)]

    def _with_prototypes(self, draw: int, count: int) -> Course:
        labelled = self._start.recipe.method.takes_labels
        return self._start.with_marks([self._prototypes.draw(draw, count) if labelled else Marks()])

    def _draw(self, draw: int) -> Iterator[Trial]:
        begun: dict[int, list[Course]] = {}  # by prototypes a class
        for arm in self._arms:
            for count in PROTOTYPE_COUNTS if self.study.axis == "prototypes" else [arm.prototypes]:
                if count not in begun:
                    begun[count] = [self._with_prototypes(draw, count)]
                course = _variant(self._recipes[arm.name], begun[count])
                begun[count].append(course)
                if self.study.axis == "features":
                    yield from self._along_features(course, arm, draw)
                elif self.study.axis == "prototypes":
                    yield Trial(self._stem, arm.name, count, draw, self._with_half(course))
                else:
                    yield Trial(self._stem, arm.name, None, draw, *self._whole_image(course))

    def _sample_accuracy(self, course: Course, features: np.ndarray) -> dict[str, float]:
        """Of the unlabelled samples, clustered on these features (section 4.1.2)."""
        sample, sigma = course.result("sample").state, float(course.result("select").state["sigma"])
        classes = classify_samples(sample["sample_values"][:, features], sample["sample_label"], sigma)
        truth = self._prototypes.truth[sample["sample_y"], sample["sample_x"]]
        right = (classes == truth)[(sample["sample_label"] == 0) & (truth != 0)]
        if not len(right):
            raise InputError("The truth is void at every sampled pixel. Give truth that covers the image.")
        return {"accuracy": 100 * float(right.mean())}

    def _with_half(self, course: Course) -> dict[str, float]:
        half = min(max(1, len(_varying(course)) // 2), FEATURE_COUNTS[-1])
        return self._sample_accuracy(course, course.result("select").state["ranking"][:half])

    def _along_features(self, course: Course, arm: Arm, draw: int) -> Iterator[Trial]:
        select, shown, every = course.result("select").state, self.study.shown, _varying(course)
        ranking, curve = select["ranking"], select["score_curve"]
        subsets = {count: ranking[:count] for count in FEATURE_COUNTS} | {len(every): every}
        for count in range(1, len(every) + 1):
            measures = {}
            recorded = count <= EVERY_SCORE_UP_TO or count % 5 == 0 or count in subsets
            if "score" in shown and recorded and np.isfinite(curve[count - 1]):
                measures["score"] = float(curve[count - 1])
            if "accuracy" in shown and count in subsets:
                measures |= self._sample_accuracy(course, subsets[count])
            if measures:
                yield Trial(self._stem, arm.name, count, draw, measures)
        if shown == ("score", "accuracy"):
            best = ranking[: curve.argmin() + 1]
            measures = {
                "chosen": len(best),
                "score": float(curve.min()),
                **self._sample_accuracy(course, best),
            }
            yield Trial(self._stem, AT_MINIMUM, None, draw, measures)

    def _whole_image(self, course: Course) -> tuple[dict[str, float], dict[str, Any]]:
        method, labels = course.recipe.method, course.outputs()["labels"][..., :, :]
        soft = None
        if "boundary_ois" in self.study.shown and "boundaries" in method.pictures:
            soft = course.result(method.pictures["boundaries"]).maps[0]["boundaries"]
            soft = soft if soft.shape == labels.shape else None
        outlined = any(name.startswith("boundary") for name in self.study.shown)
        measures, details = evaluate(
            labels, self.truths, match_ids=False, masked=True, boundaries=soft, boundary_f=outlined
        )
        if method.takes_labels:
            taught, _ = evaluate(
                labels, [self._prototypes.truth], match_ids=True, masked=True, boundary_f=False
            )
            measures = {name: taught[name] for name in ("accuracy", "miou")} | measures
        measures["regions"] = int(np.count_nonzero(connected_regions(labels)[1][:, 0]))
        return measures, details
