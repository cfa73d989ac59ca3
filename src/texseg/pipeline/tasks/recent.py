"""A worker keeps what its last job opened, since its next job is usually on the same image."""

from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")

_kept: dict[str, tuple[Any, Any]] = {}


def recent(identity: Any, make: Callable[[], Value], slot: str = "image") -> Value:
    if slot not in _kept or _kept[slot][0] != identity:
        _kept.pop(slot, None)  # before making the next, so that both are never in memory
        _kept[slot] = identity, make()
    return _kept[slot][1]
