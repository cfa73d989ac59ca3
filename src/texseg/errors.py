"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something in a user's files or settings is wrong. The message names it and gives the remedy."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, which offers the nearest valid one."""
    nearest = get_close_matches(name, list(valid), n=1, cutoff=0)
    return InputError(f"There is no {kind} '{name}'. Did you mean '{nearest[0]}'?")
