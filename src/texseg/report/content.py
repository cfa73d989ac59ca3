"""What the report shows, gathered from a run's summary. The templates only lay it out."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from texseg.declaration import Method
from texseg.measures import pool
from texseg.measures.classes import ClassScore, class_scores
from texseg.methods import get_method
from texseg.outcomes import Outcome, RunSummary
from texseg.palette import colour_of
from texseg.report.curve import score_curve
from texseg.report.groups import GroupFraction, fractions, group_fractions
from texseg.report.thumbnails import embed
from texseg.report.wording import CAPTIONS, HEADLINE_MEASURES

# A thumbnail takes about 30 kB, and a ninth of that at a quarter of its side. These keep a report near 15 MB.
MOST_IN_DETAIL = 100  # results, each with all its thumbnails
SHEET_REDUCTIONS = ((150, 1), (1200, 2), (4000, 4))  # up to so many images, and by how much; 8 past them


class Share(NamedTuple):
    """One class of one result."""

    name: str
    colour: str
    fraction: float
    area: float | None


@dataclass(frozen=True)
class Result:
    """One image under one method."""

    outcome: Outcome
    shares: list[Share]  # empty for a method that finds regions and not classes
    regions: int


@dataclass(frozen=True)
class ImageResults:
    name: str
    results: list[Result]  # by method
    confidence: float | None  # the lowest of any method
    unfamiliar: bool


@dataclass(frozen=True)
class MethodResults:
    method: Method
    outcomes: list[Outcome]
    confidence: float | None  # the mean over the images
    measures: dict[str, float]
    class_scores: dict[int, ClassScore]
    seconds: dict[str, float]  # by stage, summed over the images
    groups: dict[int, list[GroupFraction]]  # by class


class _Legend(dict[int, tuple[str, str]]):
    """Names and colours by id. Classes that were learned from links, or that only truth has, have no name."""

    def __missing__(self, label: int) -> tuple[str, str]:
        return str(label), colour_of(label)


def gather(summary: RunSummary, out: Path) -> dict[str, Any]:
    """The templates' variables."""
    legend, groups = _Legend(summary.classes), group_fractions(summary)
    methods = [_method_results(name, summary, groups) for name in summary.settings]
    images = _least_certain_first(summary, legend)
    reduction = next((factor for most, factor in SHEET_REDUCTIONS if len(images) <= most), 8)

    def pictures(outcome: Outcome) -> dict[str, str]:
        sources = {
            kind: embed(out / outcome.thumbnails[kind]) for kind in CAPTIONS if kind in outcome.thumbnails
        }
        return {CAPTIONS[kind]: source for kind, source in sources.items() if source}

    def cover(image: ImageResults) -> str | None:
        path = image.results[0].outcome.thumbnails.get("overlay")
        return embed(out / path, reduction) if path else None

    return {
        "methods": methods,
        "images": images,
        "detailed": images[: MOST_IN_DETAIL // max(1, len(methods))],
        "legend": legend,
        "class_ids": sorted({row.class_id for row in groups}),
        "failures": _failures(summary),
        "headlines": {
            key: measure
            for key, measure in HEADLINE_MEASURES.items()
            if any(key in own.measures for own in methods)
        },
        "measure_keys": list(dict.fromkeys(key for own in methods for key in own.measures)),
        "pictures": pictures,
        "cover": cover,
        "score_curve": score_curve,
    }


def _failures(summary: RunSummary) -> dict[tuple[str, str], list[str]]:
    """The methods that failed, by image and reason."""
    failures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for failure in summary.failures:
        failures[failure.image, failure.message] += [failure.method] if failure.method else []
    return failures


def _confidences(outcomes: list[Outcome]) -> list[float]:
    return [outcome.confidence for outcome in outcomes if outcome.confidence is not None]


def _method_results(name: str, summary: RunSummary, groups: list[GroupFraction]) -> MethodResults:
    outcomes = [outcome for outcome in summary.outcomes if outcome.method == name]
    seconds: dict[str, float] = defaultdict(float)
    for outcome in outcomes:
        for stage, spent in outcome.seconds.items():
            seconds[stage] += spent
    by_class = defaultdict(list)
    for row in groups:
        if row.method == name:
            by_class[row.class_id].append(row)
    confidences = _confidences(outcomes)
    return MethodResults(
        get_method(name),
        outcomes,
        fmean(confidences) if confidences else None,
        pool([outcome.measures for outcome in outcomes], [outcome.evaluation for outcome in outcomes]),
        class_scores(row for outcome in outcomes for row in outcome.evaluation.get("confusion", ())),
        seconds,
        by_class,
    )


def _result(outcome: Outcome, legend: _Legend) -> Result:
    shares = [
        Share(*legend[label], fraction, outcome.pixel_area and outcome.pixel_area * outcome.pixels[label])
        for label, fraction in (fractions(outcome) if get_method(outcome.method).takes_labels else {}).items()
    ]
    return Result(outcome, shares, sum(map(bool, outcome.pixels.values())))


def _least_certain_first(summary: RunSummary, legend: _Legend) -> list[ImageResults]:
    """Unfamiliar images lead, since a model can be sure of what it has never seen, and wrong."""
    by_image = defaultdict(list)
    for outcome in summary.outcomes:
        by_image[outcome.image].append(outcome)
    images = [
        ImageResults(
            name,
            [_result(outcome, legend) for outcome in outcomes],
            min(_confidences(outcomes), default=None),
            any(outcome.unfamiliar for outcome in outcomes),
        )
        for name, outcomes in by_image.items()
    ]
    return sorted(
        images, key=lambda image: (not image.unfamiliar, image.confidence is None, image.confidence)
    )
