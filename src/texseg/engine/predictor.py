"""Applying what a method has learned to any window of any image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import lcm
from typing import NamedTuple

import numpy as np

from texseg.engine.calibration import Calibration, is_grey
from texseg.engine.novelty import count_unfamiliar
from texseg.engine.resampling import nearest, resample, resample_marks
from texseg.errors import InputError
from texseg.parallel import serial_libraries
from texseg.raster import METRES, ImageInfo, Raster
from texseg.scene import Arrays, Marks, Reach, State, View, Window
from texseg.settings import Recipe

RESULTS = ("labels", "probabilities", "confidence")
SAME_SIZE = 0.02  # pixel sizes this close, relatively, are not worth the blur of resampling
LARGEST_RATIO = 16  # between pixel sizes; past it the textures that were learned are not in the image


class PixelSize(NamedTuple):
    height: float
    width: float
    unit: str | None


def lesson_pixel_size(infos: Sequence[ImageInfo]) -> PixelSize | None:
    """A model works at the pixel size of the first of its images that has one."""
    return next((PixelSize(*info.pixel_size, info.unit) for info in infos if info.pixel_size), None)


def working_shape(info: ImageInfo, like: PixelSize | None) -> tuple[int, int]:
    """The image's shape with pixels of the size ``like``, if both sizes are known."""
    if like is None or not info.pixel_size:
        return info.shape
    ratio = np.divide(info.pixel_size, like[:2])
    if info.unit != like.unit:
        ratio *= METRES.get(info.unit or "", np.nan) / METRES.get(like.unit or "", np.nan)
    if not (abs(np.log(ratio)) <= np.log(LARGEST_RATIO)).all():
        raise InputError(
            f"Its pixels are {info.pixel_size[1]:g} {info.unit} wide and the model's are "
            f"{like.width:g} {like.unit}, too different to resample. "
            "If one is wrong, set `pixel_size`."
        )
    if (abs(ratio - 1) <= SAME_SIZE).all():
        return info.shape
    return max(1, round(info.shape[0] * ratio[0])), max(1, round(info.shape[1] * ratio[1]))


def as_stored(arrays: Arrays) -> Arrays:
    """As a store gives them back: sums depend on memory layout, and a cached run must equal a fresh one."""
    return {name: np.require(values, requirements=["C", "W", "E"]) for name, values in arrays.items()}


def finish(maps: Arrays, valid: np.ndarray | None, marks: Marks, class_ids: np.ndarray) -> Arrays:
    """The last stage's maps with the user's class ids, every mark kept, and 0 under the mask.

    ``confidence`` is the lead of the likeliest class over the second.
    """
    maps = dict(maps)
    if len(class_ids):
        labels = np.concatenate([np.zeros(1, np.uint16), class_ids]).take(maps["labels"])
        labels[marks.y, marks.x] = marks.label
        probabilities = maps["probabilities"]
        probabilities[:, marks.y, marks.x] = 255 * (class_ids[:, None] == marks.label)
        first, second = np.zeros((2, *labels.shape), np.uint8)
        for plane in probabilities:
            np.maximum(second, np.minimum(first, plane), out=second)
            np.maximum(first, plane, out=first)
        maps |= {"labels": labels, "confidence": first - second}
    if valid is not None and not valid.all():
        maps |= {name: maps[name] * valid for name in RESULTS if name in maps}
    return maps


@dataclass(frozen=True)
class Predictor:
    """Everything that teaching leaves behind, as arrays and settings."""

    recipe: Recipe
    state: State
    calibration: Calibration
    class_ids: np.ndarray
    pixel_size: PixelSize | None
    reference_blocks: np.ndarray | None  # for `texseg.engine.novelty`, if the model is for other images

    @property
    def reach(self) -> Reach:
        reaches = [
            stage.code.reach(self.state, self.recipe.stages[stage.name])
            for stage in self.recipe.method.stages
            if hasattr(stage.code, "reach")
        ]
        return Reach(sum(reach.margin for reach in reaches), lcm(*(reach.step for reach in reaches)))

    def _check_bands(self, raster: Raster, pixels: np.ndarray, valid: np.ndarray | None) -> None:
        bands = self.calibration.bands
        if pixels.shape[2] != bands and not (bands == 1 and is_grey(pixels, valid)):
            raise InputError(
                f"{raster.name} has {pixels.shape[2]} band(s), and the model was taught on {bands}. "
                "Choose the matching ones with the setting `bands`, or teach a model on such images."
            )

    def apply(self, raster: Raster, window: Window, marks: Marks) -> Arrays:
        """``labels``, ``probabilities`` and ``confidence`` of one window, and its ``unfamiliar`` count."""
        shape = raster.info.shape
        working = resample(raster, working_shape(raster.info, self.pixel_size))
        new_shape = working.info.shape
        rows = nearest(np.arange(window.top, window.bottom), shape[0], new_shape[0])
        columns = nearest(np.arange(window.left, window.right), shape[1], new_shape[1])
        core = Window(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)
        padded = core.grow(*self.reach).clip(Window.whole(new_shape))
        inner = core.relative_to(padded).slices
        pixels, valid = working.read(padded)
        if self.reference_blocks is not None:  # else it was taught on this very image
            self._check_bands(raster, pixels, valid)
        unfamiliar = np.zeros(2, np.int64)
        with serial_libraries:
            if valid is not None and not valid[inner].any():
                probabilities = np.zeros((len(self.class_ids), *window.shape), np.uint8)
                maps: Arrays = {"labels": np.zeros(window.shape, np.uint16), "probabilities": probabilities}
            else:
                numbered = replace(marks, label=self.class_ids.searchsorted(marks.label) + 1)
                own = resample_marks(numbered, shape, new_shape).within(padded)
                view = View(*self.calibration.apply(pixels, valid), padded, new_shape, own, {}, {})
                del pixels
                last = self._run_stages(view)
                maps = {name: last[name][..., *inner] for name in ("labels", "probabilities")}
                if self.reference_blocks is not None:
                    unfamiliar = count_unfamiliar(
                        self.reference_blocks, view.pixels[inner], view.valid[inner]
                    )
                if working is not raster:
                    where = (rows - core.top)[:, None], columns - core.left
                    maps = {name: values[..., *where] for name, values in maps.items()}
        if valid is not None:
            valid = valid[inner] if working is raster else raster.read(window)[1]
        return finish(maps, valid, marks.within(window), self.class_ids) | {"unfamiliar": unfamiliar}

    def _run_stages(self, view: View) -> Arrays:
        maps: dict[str, Arrays] = {}
        view = replace(view, maps=maps)
        for stage in self.recipe.method.stages:
            if hasattr(stage.code, "apply") and not stage.learns_for_later:
                maps[stage.name] = as_stored(
                    stage.code.apply(view, self.state, self.recipe.stages[stage.name])
                )
        return maps[self.recipe.method.stages[-1].name]
