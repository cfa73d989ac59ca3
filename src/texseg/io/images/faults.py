"""Turning whatever a decoder raises, warns of or logs into one message, or into silence."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from texseg.errors import InputError

LOGGERS = ("tifffile", "imagecodecs", "rasterio._env", "rasterio._err", "rasterio._base")

_logged: ContextVar[list[str] | None] = ContextVar("logged", default=None)
_warning_filters = threading.RLock()  # they belong to the process, so one thread changes them at a time


def _hold_back(record: logging.LogRecord) -> bool:
    """Keep a line that is logged while texseg reads; let other users of the library have theirs."""
    if (lines := _logged.get()) is not None:
        lines.append(record.getMessage())
    return lines is None


for _logger in LOGGERS:
    logging.getLogger(_logger).addFilter(_hold_back)


def damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name} is damaged or truncated: {cause.rstrip('.')}. Copy or export it again.")


def cannot_hold(name: str, shape: tuple[int, int]) -> InputError:
    return damaged(name, f"it claims {shape[1]:,} x {shape[0]:,} pixels and holds too little data for them")


@contextmanager
def decoding(name: str) -> Iterator[list[str]]:
    """Blame the file for any error in the block. Yields the lines that libraries log meanwhile."""
    lines: list[str] = []
    token = _logged.set(lines)
    try:
        yield lines
    except (InputError, MemoryError):
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}. Check the file.") from None
    except Exception as error:  # decoders raise every kind of error on bad bytes
        raise damaged(name, str(error) or type(error).__name__) from error
    finally:
        _logged.reset(token)


@contextmanager
def no_warnings() -> Iterator[None]:
    """For parsing headers, where libraries warn of metadata that texseg does not use."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield
