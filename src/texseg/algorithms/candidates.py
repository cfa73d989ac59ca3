"""The named features that CFS-SC chooses from: 180 for RGB, 42 for grey, and about 57 a band otherwise."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from texseg.algorithms import gabor, haralick
from texseg.algorithms.grids import cell_means, enlarge
from texseg.scene import Reach

COLOUR_SPACES = {"rgb": None, "hsv": cv2.COLOR_RGB2HSV, "xyz": cv2.COLOR_RGB2XYZ, "lab": cv2.COLOR_RGB2Lab}


@dataclass(frozen=True)
class Candidate:
    name: str
    family: Callable[
        ["Bank", np.ndarray, Sequence[Any]], Iterable[np.ndarray]
    ]  # computes its members together
    key: Any  # what the family knows it by
    reach: Reach


@dataclass(frozen=True)
class Bank:
    """The candidates of an image with so many ``bands``, as maps on cells of side ``stride``."""

    bands: int
    window: int
    levels: int
    stride: int

    @property
    def _haralick_stride(self) -> int:
        """Windows overlap so much that every second cell will do, if the window spans a few of those."""
        return 2 * self.stride if self.stride > 1 and self.window > 4 * self.stride else self.stride

    def candidates(self) -> list[Candidate]:
        bands, step = haralick.band_names(self.bands), self._haralick_stride
        reach = Reach(self.window // 2 + step, step)
        listed = [
            Candidate(
                f"haralick_{haralick.pair_name(pair, self.bands)}{name}", Bank._haralick, (pair, name), reach
            )
            for pair in haralick.band_pairs(self.bands)
            for name in haralick.NAMES
        ]
        for band, band_name in enumerate(bands):
            for scale, wavelength in enumerate(gabor.WAVELENGTHS):
                name = f"gabor_{band_name}_" if self.bands > 1 else "gabor_"
                listed += [
                    Candidate(
                        f"{name}{wavelength:.0f}px_{angle}deg",
                        Bank._gabor,
                        (band, scale, angle),
                        gabor.gabor_reach(scale),
                    )
                    for angle in gabor.ANGLES
                ]
        if self.bands == 3:
            colours = [
                (f"{space}_{space[band]}", (space, band)) for space in COLOUR_SPACES for band in range(3)
            ]
        else:
            colours = [(name, ("rgb", band)) for band, name in enumerate(bands) if self.bands > 1]
        return listed + [
            Candidate(f"colour_{name}", Bank._colour, key, Reach(0, self.stride)) for name, key in colours
        ]

    def compute(self, pixels: np.ndarray, wanted: Sequence[Candidate]) -> np.ndarray:
        """Float32 maps (wanted, cell_y, cell_x) of ``pixels`` (y, x, band) in 0..1."""
        planes = np.ascontiguousarray(np.moveaxis(pixels, 2, 0))
        maps = np.empty((len(wanted), *self._cells(planes)), np.float32)
        for family in dict.fromkeys(candidate.family for candidate in wanted):
            members = [index for index, candidate in enumerate(wanted) if candidate.family is family]
            keys = [wanted[index].key for index in members]
            for index, plane in zip(members, family(self, planes, keys), strict=True):
                maps[index] = plane
        return maps

    def _cells(self, planes: np.ndarray) -> tuple[int, ...]:
        return tuple(-(-side // self.stride) for side in planes.shape[1:])

    def _haralick(self, planes: np.ndarray, keys: Sequence[Any]) -> Iterable[np.ndarray]:
        step, levels = self._haralick_stride, np.empty(planes.shape, np.uint8)
        for plane, out in zip(planes, levels, strict=True):
            out[:] = np.minimum(plane * self.levels, self.levels - 1)
        maps = haralick.haralick_maps(levels, keys, levels=self.levels, window=self.window, stride=step)
        return (enlarge(coarse, step // self.stride, self._cells(planes)) for coarse in maps)

    def _gabor(self, planes: np.ndarray, keys: Sequence[Any]) -> Iterable[np.ndarray]:
        return gabor.gabor_maps(planes, keys, self.stride)

    def _colour(self, planes: np.ndarray, keys: Sequence[Any]) -> Iterable[np.ndarray]:
        means = np.stack([cell_means(plane, self.stride) for plane in planes], axis=-1)
        codes = {space: COLOUR_SPACES[space] for space, _ in keys}
        spaces = {
            space: means if code is None else cv2.cvtColor(means, code) for space, code in codes.items()
        }
        return (spaces[space][..., band] for space, band in keys)
