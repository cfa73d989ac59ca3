"""The geometry of the score curve's chart."""

from math import isfinite
from typing import NamedTuple

from texseg.outcomes import Outcome

LEFT, RIGHT, TOP, BOTTOM = 48, 312, 10, 110  # the axes, in the units of the chart's 320 x 146 view box


class Curve(NamedTuple):
    points: str  # of an SVG polyline
    chosen: tuple[float, float] | None  # where the selection stopped
    lowest: float
    highest: float
    length: int


def score_curve(outcome: Outcome) -> Curve | None:
    """The score against the number of features, if there are two finite scores to draw a line through."""
    scores = {count: score for count, score in enumerate(outcome.score_curve, 1) if isfinite(score)}
    if len(scores) < 2:
        return None
    lowest, highest, length = min(scores.values()), max(scores.values()), len(outcome.score_curve)
    places = {
        count: (
            round(LEFT + (RIGHT - LEFT) * (count - 1) / (length - 1), 1),
            round(BOTTOM + (TOP - BOTTOM) * (score - lowest) / (highest - lowest or 1), 1),
        )
        for count, score in scores.items()
    }
    points = " ".join(f"{x},{y}" for x, y in places.values())
    return Curve(points, places.get(len(outcome.selected_features)), lowest, highest, length)
