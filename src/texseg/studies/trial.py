"""What a study records."""

from dataclasses import dataclass, field
from typing import Any

AT_MINIMUM = "at the minimum"  # the arm of Fig. 7 that keeps as many features as minimise the score


@dataclass(frozen=True)
class Trial:
    """One arm on one draw of prototypes, at one place on the study's axis."""

    image: str
    arm: str
    place: int | None
    draw: int
    measures: dict[str, float]
    details: dict[str, Any] = field(default_factory=dict)  # what `texseg.measures.pool` needs
