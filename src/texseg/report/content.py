"""What the report shows, gathered from a run's summary. The templates only lay it out."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf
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
from texseg.report.wording import CAPTIONS, HEADLINE_MEASURES, counted

FEW_IMAGES = 6  # up to so many, their pictures come before the statistics
# A thumbnail takes about 30 kB, and 7 kB at half its side. These two keep a report near 15 MB.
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
    gist: str  # its confidence, or its number of regions


@dataclass(frozen=True)
class ImageResults:
    name: str
    results: list[Result]  # by method
    cover: Result  # for the contact sheet: the first method's, or that of the first one with labels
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

    def thumbnail(outcome: Outcome, kind: str, reduction: int = 1) -> str | None:
        return embed(out / outcome.thumbnails[kind], reduction) if kind in outcome.thumbnails else None

    return {
        "methods": methods,
        "images": images,
        "detailed": images[: MOST_IN_DETAIL // max(1, len(methods))],
        "few": len(images) <= FEW_IMAGES,
        "legend": legend,
        "class_ids": sorted({row.class_id for row in groups}),
        "failures": _failures(summary),
        "headlines": {
            key: measure
            for key, measure in HEADLINE_MEASURES.items()
            if any(key in own.measures for own in methods)
        },
        "measure_keys": list(dict.fromkeys(key for own in methods for key in own.measures)),
        "captions": CAPTIONS,
        "thumbnail": thumbnail,
        "sheet_reduction": next((factor for most, factor in SHEET_REDUCTIONS if len(images) <= most), 8),
        "score_curve": score_curve,
    }


def _failures(summary: RunSummary) -> dict[tuple[str, str], list[str]]:
    """The methods that failed, by image and reason."""
    failures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for failure in summary.failures:
        failures[failure.image, failure.message] += [failure.method] if failure.method else []
    return failures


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
    confidences = [outcome.confidence for outcome in outcomes if outcome.confidence is not None]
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
    if outcome.confidence is None:
        return Result(outcome, shares, counted(len(outcome.pixels), "region"))
    return Result(outcome, shares, f"{outcome.confidence:.0%} confidence")


def _least_certain_first(summary: RunSummary, legend: _Legend) -> list[ImageResults]:
    """Unfamiliar images lead, since a model can be sure of what it has never seen, and wrong."""
    by_image = defaultdict(list)
    for outcome in summary.outcomes:
        by_image[outcome.image].append(outcome)
    images = []
    for name, outcomes in by_image.items():
        results = [_result(outcome, legend) for outcome in outcomes]
        cover = min(results, key=lambda result: result.outcome.confidence is None)
        images.append(ImageResults(name, results, cover, any(outcome.unfamiliar for outcome in outcomes)))

    def rank(image: ImageResults) -> tuple[bool, float]:
        confidence = image.cover.outcome.confidence
        return not image.unfamiliar, inf if confidence is None else confidence

    return sorted(images, key=rank)
