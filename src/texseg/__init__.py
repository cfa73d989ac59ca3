"""Colour and texture segmentation from a few clicks per class, or from none."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from texseg.errors import InputError

if TYPE_CHECKING:
    from texseg.api import Model, fit, load, segment
    from texseg.dense import haralick

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "fit", "haralick", "load", "segment"]

# Numba keeps compiled kernels beside their source, else in the user's home, and fails if it can do neither.
if not any(os.access(folder, os.W_OK) for folder in (__path__[0], os.environ.get("HOME", "."))):
    os.environ.setdefault("NUMBA_CACHE_DIR", import_module("tempfile").mkdtemp(prefix="texseg-"))


def __getattr__(name: str) -> Any:
    """Import the science stack on first use, so that ``import texseg`` is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'texseg' has no attribute {name!r}")
    return getattr(import_module("texseg.dense" if name == "haralick" else "texseg.api"), name)
