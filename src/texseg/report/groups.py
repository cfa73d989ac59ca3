"""Each group's mean class fractions, with the image as the unit of replication."""

from collections import defaultdict
from typing import NamedTuple

from texseg.measures.intervals import Interval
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
    """By group, method with labels, and class. A class that an image lacks counts as 0 there."""
    samples: dict[tuple[str, str], list[dict[int, float]]] = defaultdict(list)
    classes: dict[str, set[int]] = defaultdict(set)
    for outcome in summary.outcomes:
        if get_method(outcome.method).takes_labels and (shares := fractions(outcome)):
            samples[outcome.group, outcome.method].append(shares)
            classes[outcome.method].update(shares)
    rows = []
    for (group, method), images in sorted(samples.items()):
        for label in sorted(classes[method]):
            mean, low, high = Interval.of([own.get(label, 0.0) for own in images])
            assert mean is not None
            rows.append(GroupFraction(group, method, label, len(images), mean, low, high))
    return rows
