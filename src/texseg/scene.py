"""What a stage is given: views of images, the marks on them, and what earlier stages made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

Arrays = dict[str, np.ndarray]
State = Mapping[str, Arrays]  # by stage name
Kept = TypeVar("Kept")


class Window(NamedTuple):
    """Rows ``top`` up to ``bottom`` and columns ``left`` up to ``right``."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def whole(cls, shape: Sequence[int]) -> "Window":
        return cls(0, 0, shape[0], shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def clip(self, other: "Window") -> "Window":
        """The part that lies in ``other``, which must overlap this window."""
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def relative_to(self, other: "Window") -> "Window":
        top, left = other.top, other.left
        return Window(self.top - top, self.left - left, self.bottom - top, self.right - left)

    def grow(self, margin: int, step: int = 1) -> "Window":
        """Wider by at least ``margin`` on every side, with its edges on multiples of ``step``."""
        top, left = ((edge - margin) // step * step for edge in self[:2])
        bottom, right = (-(-(edge + margin) // step) * step for edge in self[2:])
        return Window(top, left, bottom, right)

    def tiles(self, side: int, width: int | None = None) -> Iterator["Window"]:
        """Squares, or pieces of this ``width``, row by row; the last of each row and column is cut short."""
        width = width or side
        for top in range(self.top, self.bottom, side):
            for left in range(self.left, self.right, width):
                yield Window(top, left, min(top + side, self.bottom), min(left + width, self.right))


class Reach(NamedTuple):
    """A stage looks ``margin`` pixels around, and needs its tiles to start on multiples of ``step``."""

    margin: int
    step: int = 1


@dataclass(frozen=True)
class Marks:
    """A user's labels on one image: pixels with a class, or pairs of pixels with a link.

    Pixels are distinct and in row-major order, so the order of clicking never matters. Readers put the
    user's class ids in ``label``; in a `View` the classes are numbered 1 to ``Lesson.n_classes``.
    """

    y: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    x: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    label: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint16))
    links: np.ndarray = field(default_factory=lambda: np.empty((0, 5), np.int32))
    """Sorted rows of y1, x1, y2, x2, and 1 for must-link or 0 for cannot-link."""

    def within(self, window: Window) -> "Marks":
        """The marks inside ``window``, counted from its corner."""
        first, last = np.searchsorted(self.y, (window.top, window.bottom))
        x = self.x[first:last]
        keep = first + np.flatnonzero((x >= window.left) & (x < window.right))
        links = self.links - np.array([*window[:2], *window[:2], 0], np.int32)
        inside = ((links[:, :4] >= 0) & (links[:, :4] < 2 * window.shape)).all(axis=1)
        return Marks(self.y[keep] - window.top, self.x[keep] - window.left, self.label[keep], links[inside])


@dataclass(frozen=True)
class View:
    """A whole image, or a window of one.

    ``pixels`` is C-contiguous float32 (y, x, band) in 0..1; one band is grey and three are RGB. Where
    ``valid`` is False, it holds a mirror image of the valid surroundings, so filters need no mask, but
    sampling, training and statistics must leave those pixels out.
    """

    pixels: np.ndarray
    valid: np.ndarray
    window: Window
    image_shape: tuple[int, int]
    marks: Marks
    maps: Mapping[str, Arrays]  # what each earlier stage's ``apply`` returned for this view
    kept: dict[str, Any] | None = None  # for `once`; None where there are too many views to keep anything

    def once(self, name: str, make: Callable[[], Kept]) -> Kept:
        """``make()``, or what it gave an earlier ``fit`` or ``apply`` of this run. Nobody may change it."""
        if self.kept is None:
            return make()
        if name not in self.kept:
            self.kept[name] = make()
        return self.kept[name]

    @property
    def shape(self) -> tuple[int, int]:
        return self.window.shape


@dataclass(frozen=True)
class Lesson:
    """The views that a method learns from. Some may hold no marks, or marks of some classes only."""

    views: Sequence[View]
    n_classes: int  # 0 for a method that takes no labels
    portable: bool  # what is learned will be applied to other images, where position means nothing
    windowed: bool  # the views are windows of something too large to hold, with 128 px around the marks

    @property
    def whole(self) -> bool:
        """Whether the one view is all that will be segmented, with no tiles or other images to follow."""
        return not self.portable and not self.windowed
