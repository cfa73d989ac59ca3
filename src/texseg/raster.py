"""An image that is read a window at a time, wherever its pixels are kept."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from texseg.scene import Window

METRES = {"nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "ft": 0.3048}


@dataclass(frozen=True)
class ImageInfo:
    """What is known of an image without decoding it. Every field is plain data."""

    shape: tuple[int, int]  # rows and columns, upright
    bands: int  # without alpha
    dtype: str
    pixel_size: tuple[float, float] | None = None  # height and width of a pixel, in ``unit``
    unit: str | None = None
    pixel_area: float | None = None  # in ``unit`` squared; not their product where a grid is sheared
    transform: tuple[float, ...] | None = None  # a to f of x' = a x + b y + c, y' = d x + e y + f
    crs: str | None = None  # well-known text
    downsample: float = 1.0  # of the pyramid level that is read, against full size

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ImageInfo":
        tuples: dict[str, Any] = {name: tuple(own) for name, own in fields.items() if isinstance(own, list)}
        return cls(**fields | tuples)

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1]


class Raster(ABC):
    """`read` may be called from several threads."""

    name: str  # for messages: the file's name, or "the image"
    info: ImageInfo

    @abstractmethod
    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        """Pixels (y, x, band) in their stored type, and which are valid (None if all are).

        NaN and infinite pixels are not valid. The arrays may be shared, so callers leave them unchanged.
        """


class Plane(Protocol):
    """A result (..., y, x) that may be too large to hold. It is read as ``plane[..., rows, columns]``."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __getitem__(self, key: Any, /) -> np.ndarray: ...
