"""Each group's mean class fractions, with the image as the unit of replication."""

from collections import defaultdict
from math import fsum, sqrt
from statistics import fmean
from typing import NamedTuple

from texseg.methods import get_method
from texseg.outcomes import Outcome, RunSummary


class GroupFraction(NamedTuple):
    group: str  # empty for the images that are in no group
    method: str
    class_id: int
    images: int
    mean: float
    low: float | None  # the 95% interval of the mean, which one image cannot give. It is not cut at 0 or 1
    high: float | None


def fractions(outcome: Outcome) -> dict[int, float]:
    """Each class's share of the unmasked pixels; empty if there are none."""
    total = sum(outcome.pixels.values())
    return {label: pixels / total for label, pixels in sorted(outcome.pixels.items())} if total else {}


def group_fractions(summary: RunSummary) -> list[GroupFraction]:
    """By group, method with labels, and class. A class that an image lacks counts as 0 there.

    The interval is Student's: mean ± t(0.975, n - 1) s / √n over the group's n images.
    """
    samples: dict[tuple[str, str], list[dict[int, float]]] = defaultdict(list)
    classes: dict[str, set[int]] = defaultdict(set)
    for outcome in summary.outcomes:
        if get_method(outcome.method).takes_labels and (shares := fractions(outcome)):
            samples[outcome.group, outcome.method].append(shares)
            classes[outcome.method].update(shares)
    return [
        GroupFraction(group, method, label, len(images), *_interval([own.get(label, 0.0) for own in images]))
        for (group, method), images in sorted(samples.items())
        for label in sorted(classes[method])
    ]


def _interval(values: list[float]) -> tuple[float, float | None, float | None]:
    count, mean = len(values), fmean(values)
    if count == 1:
        return mean, None, None
    from scipy.special import stdtrit

    error = sqrt(fsum((value - mean) ** 2 for value in values) / (count - 1) / count)
    half = float(stdtrit(count - 1, 0.975)) * error
    return mean, mean - half, mean + half
