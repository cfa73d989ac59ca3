"""Means and confidence intervals of a study's trials."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from texseg.io.tables import table_text
from texseg.measures import pool
from texseg.measures.intervals import Interval
from texseg.score_tables import records_text
from texseg.studies.trial import Trial


class Estimate(NamedTuple):
    image: str | None  # None for the whole set
    arm: str
    place: int | None
    measure: str
    n: int  # of draws; for a whole set, of images
    value: Interval
    change: Interval  # from the first arm, paired by draw or by image


Key = tuple[str | None, str, int | None, str]  # image, arm, place and measure


def _estimates(values: Mapping[Key, Mapping[Any, float]], first_arm: str) -> Iterable[Estimate]:
    for key, own in values.items():
        image, arm, place, measure = key
        first = values.get((image, first_arm, place, measure), {})
        comparable = arm != first_arm and measure != "score"  # each score has a scale of its own
        changes = [own[unit] - first[unit] for unit in own if comparable and unit in first]
        yield Estimate(*key, len(own), Interval.of(list(own.values())), Interval.of(changes))


def _pooled(trials: Sequence[Trial]) -> Iterable[Estimate]:
    """The figures that Berkeley's benchmark pools over a set. They are no means, so they have no interval."""
    for arm in dict.fromkeys(trial.arm for trial in trials if trial.details):
        own = [trial for trial in trials if trial.arm == arm]
        images = len({trial.image for trial in own})
        for measure, value in pool([], [trial.details for trial in own]).items():
            yield Estimate(None, arm, None, f"pooled_{measure}", images, Interval(value), Interval())


def summarise(trials: Sequence[Trial], first_arm: str) -> list[Estimate]:
    """The whole set over its images' means, if it has several; then each image over its draws."""
    by_draw: dict[Key, dict[int, float]] = defaultdict(dict)
    for trial in trials:
        for measure, value in trial.measures.items():
            by_draw[trial.image, trial.arm, trial.place, measure][trial.draw] = value
    # A rival score can be infinite, and so go unrecorded. The mean of the other draws would mislead.
    draws = 1 + max((trial.draw for trial in trials), default=0)
    by_draw = {key: own for key, own in by_draw.items() if key[3] != "score" or len(own) == draws}
    each = list(_estimates(by_draw, first_arm))
    by_image: dict[Key, dict[str | None, float]] = defaultdict(dict)
    if len({trial.image for trial in trials}) > 1:
        for (image, arm, place, measure), own in by_draw.items():
            by_image[None, arm, place, measure][image] = sum(own.values()) / len(own)
    return [*_estimates(by_image, first_arm), *each, *_pooled(trials)]


def summary_text(estimates: Sequence[Estimate], axis: str | None) -> str:
    """CSV. The image is empty in the rows of the whole set."""
    intervals = ["mean", "low", "high", "change", "change_low", "change_high"]
    header = ["image", "arm", *([axis] if axis else []), "measure", "n", *intervals]
    rows = (
        [e.image, e.arm, *([e.place] if axis else []), e.measure, e.n, *e.value, *e.change] for e in estimates
    )
    return table_text(header, rows)


def draws_text(trials: Sequence[Trial], axis: str | None) -> str:
    return records_text(
        [
            {
                "image": t.image,
                "arm": t.arm,
                **({axis: t.place} if axis else {}),
                "draw": t.draw,
                **t.measures,
            }
            for t in trials
        ]
    )


def headline(estimates: Sequence[Estimate], measures: Sequence[str]) -> list[str]:
    """A line for each arm, with its mean over the set, or over the draws of the only image."""
    shown = [estimate for estimate in estimates if estimate.measure in measures]
    means = {(e.arm, e.measure): e.value.mean for e in shown if e.image == shown[0].image}
    arms = dict.fromkeys(arm for arm, _ in means)
    width = max(map(len, arms))
    return [
        f"{arm:{width}}  "
        + "  ".join(f"{name} {means[arm, name]:#.4g}" for name in measures if (arm, name) in means)
        for arm in arms
    ]
