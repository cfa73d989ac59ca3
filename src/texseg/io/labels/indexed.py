"""Label images whose values are class ids, with 0 for unlabelled."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable
from texseg.io.labels.placing import MAX_MARKS, PATCH, check_class_count, gather, valid_at
from texseg.limits import MAX_CLASS_ID
from texseg.raster import Plane, Raster
from texseg.scene import Marks, Window

TILE = 2048  # a multiple of PATCH, and of the tiles of any usual TIFF
SPREAD = (0.7548776662, 0.5698402910)  # steps of a low-discrepancy sequence in two dimensions
ONE_VALUE_A_CLASS = "Labels have one value or colour for each class: check that it is not the image itself"


@dataclass(frozen=True)
class Indexed:
    name: str
    plane: Plane
    key_of: Callable[[int], ClassKey] = int

    def _painted(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Rows, columns and values of the labelled pixels, a tile at a time."""
        for tile in Window.whole(self.plane.shape).tiles(TILE):
            values = self.plane[..., *tile.slices]
            y, x = np.divmod(np.flatnonzero(values != 0), tile.shape[1])
            found = values[y, x]
            for wrong in found[~((found >= 1) & (found <= MAX_CLASS_ID) & (found == found.round()))][:1]:
                raise InputError(
                    f"{self.name} holds the value {wrong}. Use 0 for unlabelled pixels, and whole numbers "
                    f"from 1 to {MAX_CLASS_ID} for classes."
                )
            yield y + tile.top, x + tile.left, found.astype(np.uint16)

    @cached_property
    def _counts(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        for _, _, values in self._painted():
            own = np.bincount(values)
            counts.update({int(value): int(own[value]) for value in np.flatnonzero(own)})
            check_class_count(self.name, counts, ONE_VALUE_A_CLASS)
        return counts

    @property
    def keys(self) -> list[ClassKey]:
        return [self.key_of(value) for value in sorted(self._counts)]

    def _thinned(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Past `MAX_MARKS`, each large class keeps evenly spread patches, and the first that it has."""
        if self._counts.total() <= MAX_MARKS:
            yield from self._painted()
            return
        share = np.zeros(MAX_CLASS_ID + 1)
        share[list(self._counts)] = [MAX_MARKS / len(self._counts) / n for n in self._counts.values()]
        phase = np.full(MAX_CLASS_ID + 1, np.nan)
        for y, x, values in self._painted():
            turn = y // PATCH * SPREAD[0] + x // PATCH * SPREAD[1]
            if np.isnan(phase[values]).any():
                present, first = np.unique(values, return_index=True)
                phase[present] = np.where(np.isnan(phase[present]), turn[first], phase[present])
            keep = (turn - phase[values]) % 1 < share[values]
            yield y[keep], x[keep], values[keep]

    def marks(self, raster: Raster, table: ClassTable) -> Marks:
        info, shape = raster.info, self.plane.shape
        reduced = np.divide(shape, info.downsample)
        if tuple(shape) != info.shape and (abs(reduced - info.shape) >= 1).any():
            raise InputError(
                f"{self.name} is {shape[1]} x {shape[0]} pixels and {raster.name} is {info.shape[1]} x "
                f"{info.shape[0]}. Paint the labels on a layer of the image's size."
            )
        ids = np.zeros(max(self._counts, default=0) + 1, np.uint16)
        ids[sorted(self._counts)] = [table.id_of(key) for key in self.keys]
        y, x, values = (np.concatenate(part) for part in zip(*self._thinned(), strict=True))
        y, x = y * info.shape[0] // shape[0], x * info.shape[1] // shape[1]
        valid = valid_at(raster, y, x)
        for lost in np.setdiff1d(values[~valid], values[valid])[:1] if not valid.all() else ():
            first = np.argmax(values == lost)
            raise InputError(
                f"{self.name}: class '{self.key_of(int(lost))}', as at x={x[first]}, y={y[first]}, lies "
                f"wholly on masked or nodata pixels of {raster.name}. Mark it where the image has data."
            )
        return gather((y[valid], x[valid], ids[values[valid]]))
