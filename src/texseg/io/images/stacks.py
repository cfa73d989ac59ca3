"""Picking one plane, with all its channels, from an image with more axes than y and x."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from texseg.errors import InputError
from texseg.io.images.source import Source, pick_plane, take_samples
from texseg.scene import Window

if TYPE_CHECKING:
    from texseg.settings import Reading

CHANNELS = "CSE"  # tifffile's letters for channels, samples and wavelengths
USUAL_BANDS = 16  # an array with a first axis this short and a last one longer has its bands first
NAMES = {
    "Y": ("y", "row", "rows", "lat", "latitude", "northing"),
    "X": ("x", "col", "column", "columns", "lon", "longitude", "easting"),
    "C": ("c", "channel", "channels", "band", "bands"),
    "Z": ("z", "depth", "plane", "slice"),
    "T": ("t", "time", "frame"),
}
LETTERS = {name: letter for letter, names in NAMES.items() for name in names}


def select_planes(
    name: str, axes: Sequence[str], shape: Sequence[int], reading: "Reading"
) -> tuple[Any, ...]:
    """An index that keeps Y, X and the channels, and picks one place on each other axis.

    An axis with no known meaning is taken as Z, or as the channels if the user asks for bands.
    """
    if 0 in shape:
        raise InputError(f"{name} has no pixels: its shape is {tuple(shape)}.")
    long = [axis for axis, size in zip(axes, shape, strict=True) if size > 1]
    unnamed = [axis for axis in long if axis not in f"YXZT{CHANNELS}"]
    if len(unnamed) + ("Z" in long) > 1:
        raise InputError(
            f"{name} is a stack of shape {tuple(shape)} whose axes are not all named. "
            "Export one plane, or save it as OME-TIFF."
        )
    could_be_bands = not any(axis in CHANNELS for axis in long)
    index: list[int | slice] = []
    for axis, size in zip(axes, shape, strict=True):
        if axis in "YX":
            index.append(slice(None))
        elif axis == "Z":
            index.append(pick_plane(name, "planes on its Z axis", size, "z", reading.z))
        elif axis == "T":
            index.append(pick_plane(name, "time points on its T axis", size, "t", reading.t))
        elif size > 1 and (axis in CHANNELS or (could_be_bands and reading.bands and reading.z is None)):
            index.append(slice(None))
        else:
            hint = " If they are bands, list them instead, as in `--set bands=1,2,3`." * could_be_bands
            setting = "t" if reading.z is None and reading.t is not None and "T" not in long else "z"
            chosen = getattr(reading, setting)
            index.append(pick_plane(name, "planes (a Z or time stack)", size, setting, chosen, hint))
    return tuple(index)


def array_source(name: str, array: Any, axes: Sequence[str], reading: "Reading") -> Source:
    """Anything that is sliced like a NumPy array, a window at a time. ``axes`` has a letter for each."""
    index = select_planes(name, axes, array.shape, reading)
    kept = [place for place, part in enumerate(index) if isinstance(part, slice)]
    y, x = axes.index("Y"), axes.index("X")
    channels = [place for place in kept if place not in (y, x)]
    order = [kept.index(place) for place in (y, x, *channels)]

    def fetch(window: Window, samples: Sequence[int]) -> np.ndarray:
        key = list(index)
        key[y], key[x] = window.slices
        if len(channels) == 1:
            first = min(samples)
            key[channels[0]] = slice(first, max(samples) + 1)
            samples = [sample - first for sample in samples]
        values = np.asarray(array[tuple(key)]).transpose(order)
        return take_samples(values.reshape(*window.shape, -1), samples)

    count = prod(array.shape[place] for place in channels)
    return Source(name, (int(array.shape[y]), int(array.shape[x])), count, np.dtype(array.dtype), fetch)


def axes_named(names: Sequence[object]) -> str | None:
    """A letter for each named axis, or None unless y and x are among them."""
    axes = "".join(LETTERS.get(str(name).lower(), "Q") for name in names)
    if not axes.count("Y") == axes.count("X") == 1:
        return None
    return axes if "C" in axes else axes.replace("Q", "C", 1)


def bands_come_first(shape: tuple[int, ...]) -> bool:
    """Whether a bare array looks like (band, y, x)."""
    return (
        len(shape) == 3
        and min(shape[1:]) > USUAL_BANDS
        and (shape[0] <= USUAL_BANDS or shape[0] < shape[1] == shape[2])
    )


def axes_by_shape(name: str, shape: tuple[int, ...], reading: "Reading") -> str:
    """The axes of a bare array: (y, x) or (y, x, band), after those that `t` and `z` pick from."""
    stack = "T" * (reading.t is not None) + "Z" * (reading.z is not None)
    if stack and len(shape) > 2 and len(shape) - len(stack) in (2, 3) and (len(shape) > 3 or shape[2] > 4):
        return stack + "YXC"[: len(shape) - len(stack)]
    if len(shape) not in (2, 3):
        hint = " If it is a Z or time stack, pick a plane with z=N or t=N." * (len(shape) > 3)
        raise InputError(f"{name} must have the shape (y, x) or (y, x, band), and has {shape}.{hint}")
    if bands_come_first(shape):
        raise InputError(
            f"{name} has the shape {shape}, and bands must come last, as (y, x, band). If they come first, "
            "pass np.moveaxis(image, 0, -1); if this is a Z stack, pick a plane with z=N."
        )
    return "YXC"[: len(shape)]
