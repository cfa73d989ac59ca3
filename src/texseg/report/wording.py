"""How the report writes numbers, names and links."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote


class Measure(NamedTuple):
    title: str
    form: str
    higher_is_better: bool = True


HEADLINE_MEASURES = {  # by column of metrics.csv; the report lists the others by that name alone
    "accuracy": Measure("Accuracy", "{:.1f}%"),
    "miou": Measure("Mean IoU", "{:.1f}%"),
    "co": Measure("Matched accuracy", "{:.1f}%"),
    "pri": Measure("Rand index", "{:.3f}"),
    "voi": Measure("Variation of information", "{:.2f} bits", higher_is_better=False),
    "covering": Measure("Covering", "{:.3f}"),
    "boundary_f": Measure("Boundary F", "{:.3f}"),
}
CAPTIONS = {  # of the thumbnails, by kind
    "overlay": "Overlay",
    "confidence": "Confidence",
    "detextured": "De-textured image",
    "boundaries": "Soft boundaries",
}


def percent(fraction: float | None, decimals: int = 1) -> str:
    """Cut at 0 and 100%, which only the ends of an interval can pass."""
    return "\N{EN DASH}" if fraction is None else f"{min(max(fraction, 0), 1):.{decimals}%}"


def quantity(value: float) -> str:
    """Whole from 100 up, and with three significant digits below."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for limit, unit, size in ((1, "ms", 1e-3), (120, "s", 1), (7200, "min", 60)):
        if seconds < limit:
            return f"{seconds / size:.{1 if 1 <= seconds / size < 10 else 0}f} {unit}"
    return f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def setting(value: Any) -> str:
    """As it is typed after ``--set``."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    if value is None:
        return "not set"
    return str(value).lower() if isinstance(value, bool) else str(value)


def link(path: str) -> str:
    """A relative path as an address, in which ``#``, ``?`` and ``:`` are part of the name."""
    return quote(os.fsencode(path))


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (percent, quantity, duration, counted, setting, link)
}
