"""The one error that users are meant to read, and the wording of messages."""

import errno
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Something in a user's files or settings is wrong. The message names it and gives the remedy."""


def describe(error: InputError | OSError) -> str:
    """The message; or what the system said, with the file and, for a full disk, the remedy."""
    if isinstance(error, InputError):
        return str(error)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = " The disk is full: free some space, and run the same command again." if full else ""
    return f"{error.filename}: " * bool(error.filename and not full) + f"{error.strerror or error}.{remedy}"


def some_of(names: Sequence[str], most: int = 8) -> str:
    """The first few names, for one line of a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, which offers the nearest valid one."""
    nearest = get_close_matches(name, list(valid), n=1, cutoff=0)
    return InputError(f"There is no {kind} '{name}'. Did you mean '{nearest[0]}'?")
