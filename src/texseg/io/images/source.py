"""What every format's reader returns: a file's stored samples, and what its header says they mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from texseg import limits
from texseg.errors import InputError
from texseg.io.images.grids import Grid
from texseg.scene import Window

Fetch = Callable[[Window, Sequence[int]], np.ndarray]  # some samples of a stored window, as (y, x, sample)

# For each EXIF orientation: whether the stored rows and columns are reversed, and then whether they swap.
ORIENTATIONS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (True, True, False),
    4: (True, False, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}


@dataclass(frozen=True)
class Source:
    """One plane of one pyramid level. ``shape``, ``grid`` and ``fetch`` are as stored, not yet upright."""

    name: str
    shape: tuple[int, int]
    samples: int  # with alpha
    dtype: np.dtype
    fetch: Fetch
    palette: np.ndarray | None = None  # (index, RGBA), if the first sample is an index
    white_is_zero: bool = False
    cmyk: bool = False
    alpha: int | None = None  # the sample that is 0 where a pixel is transparent
    nodata: float | None = None
    mask: "Source | None" = None  # the file's own, nonzero where pixels are valid
    orientation: int = 1
    grid: Grid = field(default_factory=Grid)  # of the full-size level
    full_shape: tuple[int, int] | None = None  # of the full-size level, if this is a smaller one

    def __post_init__(self) -> None:
        check_size(self.name, self.shape)
        if self.dtype.kind not in "buif":
            raise InputError(
                f"{self.name} holds values of type {self.dtype}, and texseg reads real numbers. "
                "Convert it first; of complex values, take the magnitude."
            )

    @property
    def turns(self) -> tuple[bool, bool, bool]:
        return ORIENTATIONS.get(self.orientation, ORIENTATIONS[1])

    def upright(self, pair: tuple) -> tuple:
        """A stored (vertical, horizontal) pair as it is seen."""
        return pair[::-1] if self.turns[2] else pair

    def read(self, window: Window, samples: Sequence[int]) -> np.ndarray:
        """Samples of an upright window, in this machine's byte order."""
        flip_rows, flip_columns, swap = self.turns
        top, left, bottom, right = (window[1], window[0], window[3], window[2]) if swap else window
        if flip_rows:
            top, bottom = self.shape[0] - bottom, self.shape[0] - top
        if flip_columns:
            left, right = self.shape[1] - right, self.shape[1] - left
        values = self.fetch(Window(top, left, bottom, right), samples)
        values = values[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]
        return np.ascontiguousarray(values.swapaxes(0, 1) if swap else values, self.dtype.newbyteorder("="))


def take_samples(values: np.ndarray, samples: Sequence[int]) -> np.ndarray:
    """``values[..., samples]``, without a copy where they follow one another."""
    first, stop = samples[0], samples[0] + len(samples)
    return values[..., first:stop] if list(samples) == list(range(first, stop)) else values[..., samples]


def grey_palette(bits: int) -> np.ndarray:
    """The shades of a grey image of under 8 bits."""
    palette = np.full((2**bits, 4), 255, np.uint8)
    palette[:, :3] = np.arange(2**bits)[:, None] * 255 // (2**bits - 1)
    return palette


def pick_plane(name: str, axis: str, count: int, setting: str, chosen: int | None, hint: str = "") -> int:
    """The index that a setting picks on an axis of a stack. An axis of one plane needs no choice."""
    if count == 1:
        return 0
    if chosen is None or chosen >= count:
        problem = "texseg segments one at a time" if chosen is None else f"there is no {setting}={chosen}"
        raise InputError(
            f"{name} has {count} {axis}, and {problem}. "
            f"Pick one with `--set {setting}=N`, where N is 0 to {count - 1}.{hint}"
        )
    return chosen


def check_level(name: str, level: int, count: int) -> None:
    if level >= count:
        has = f"has pyramid levels 0 to {count - 1}" if count > 1 else "has no pyramid"
        raise InputError(f"{name} {has}, so pyramid_level={level} cannot be read. Lower that setting.")


def check_size(name: str, shape: tuple[int, int]) -> None:
    if min(shape) < 1:
        raise InputError(f"{name} has no pixels: its size is {shape[1]} x {shape[0]}.")
    if shape[0] * shape[1] > limits.MAX_PIXELS or max(shape) > limits.MAX_SIDE:
        raise InputError(
            f"{name} is {shape[1]:,} x {shape[0]:,} pixels, past the limit of {limits.MAX_PIXELS:,} pixels "
            f"and {limits.MAX_SIDE:,} a side. Crop or reduce it."
        )


def check_piece(name: str, shape: Sequence[int], size: int) -> None:
    """Refuse pixels that can only be decoded together, if their ``size`` in bytes is too large."""
    if size > limits.MAX_DECODED_BYTES:
        raise InputError(
            f"{name} has {shape[1]:,} x {shape[0]:,} pixels in one piece, which takes {size / 1e9:.1f} GB to "
            f"decode, past the limit of {limits.MAX_DECODED_BYTES / 1e9:g} GB. Save it as a tiled TIFF."
        )
