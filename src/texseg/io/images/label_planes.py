"""A source as a label image: one whole number a pixel."""

from functools import cached_property
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.io.images.rasters import colour_samples, read_stored
from texseg.io.images.source import Source
from texseg.scene import Window

SCANNED_SIDE = 2048  # of the pieces in which colour is looked for


class LabelPlane:
    """A `Plane` of grey values, palette indices or colours. Transparent, nodata and NaN pixels are 0."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.shape: tuple[int, ...] = source.upright(source.shape)
        self._samples = colour_samples(source)
        if len(self._samples) not in (1, 3):
            raise InputError(
                f"{source.name} has {len(self._samples)} bands, and a label image holds one id a pixel. "
                "Save it as a grey or indexed image."
            )

    def _values(self, window: Window) -> np.ndarray:
        values, valid = read_stored(self.source, window, self._samples)
        return values if valid is None else np.where(valid[..., None], values, values.dtype.type(0))

    @cached_property
    def coloured(self) -> bool:
        """Whether the image is truly in colour, not grey saved as RGB. Its ids are then 0xRRGGBB."""
        pieces = map(self._values, Window.whole(self.shape).tiles(SCANNED_SIDE))
        return len(self._samples) == 3 and any((rgb[..., 1:] != rgb[..., :1]).any() for rgb in pieces)

    @property
    def dtype(self) -> np.dtype:
        stored = self.source.dtype
        return np.dtype(
            "uint32" if self.coloured else {"b": "uint8", "f": "int32"}.get(stored.kind, stored.name)
        )

    def _ids(self, values: np.ndarray) -> np.ndarray:
        name = self.source.name
        if self.coloured:
            if values.dtype.name not in ("uint8", "uint16"):
                raise InputError(
                    f"{name} has colours of type {values.dtype}. Save it as a grey or indexed image."
                )
            rgb = (values >> 8 * (values.itemsize - 1)).astype(np.uint32)
            return rgb[..., 0] << 16 | rgb[..., 1] << 8 | rgb[..., 2]
        with np.errstate(invalid="ignore"):
            ids = values[..., 0].astype(self.dtype)
        if values.dtype.kind == "f" and (wrong := values[ids != values[..., 0], 0]).size:
            raise InputError(f"{name} holds the value {wrong[0]:g}, and ids are whole numbers. Round them.")
        return ids

    def __getitem__(self, key: Any, /) -> np.ndarray:
        rows, columns = (range(*part.indices(size)) for part, size in zip(key[-2:], self.shape, strict=True))
        if not rows or not columns:
            return np.zeros((len(rows), len(columns)), self.dtype)
        values = self._values(Window(rows.start, columns.start, rows.stop, columns.stop))
        return self._ids(values[:: rows.step, :: columns.step])
