"""The Python library: arrays in, arrays out."""

from typing import Any

import numpy as np

from texseg.engine.course import Course, Example
from texseg.engine.predictor import Predictor
from texseg.engine.tiling import tile_side
from texseg.io.arrays import from_array
from texseg.methods import default_method
from texseg.scene import Marks, Window
from texseg.settings import resolve


def _marks(labels: Any) -> Marks:
    if labels is None or isinstance(labels, Marks):
        return labels or Marks()
    y, x = np.nonzero(labels)
    return Marks(y.astype(np.int32), x.astype(np.int32), labels[y, x].astype(np.uint16))


class Model:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def predict(self, image: Any, labels: Any = None) -> np.ndarray:
        raster = from_array(image, self.predictor.recipe.reading)
        whole = Window.whole(raster.info.shape)
        out = np.zeros(whole.shape, np.uint16)
        for tile in whole.tiles(tile_side(raster.info, self.predictor.recipe) or max(whole.shape)):
            out[tile.slices] = self.predictor.apply(raster, tile, _marks(labels))["labels"]
        return out


def segment(
    image: Any, labels: Any = None, method: str | None = None, *, mask: Any = None, **settings: Any
) -> np.ndarray:
    (recipe,) = resolve([method or default_method(labelled=labels is not None)], settings)
    course = Course(recipe, [Example(from_array(image, recipe.reading, mask), _marks(labels))])
    if course.is_direct:
        return course.outputs()["labels"][..., :, :]
    return Model(course.predictor()).predict(image, labels)


def fit(images: Any, labels: Any, method: str | None = None, **settings: Any) -> Model:
    (recipe,) = resolve([method or default_method(labelled=True)], settings)
    examples = [
        Example(from_array(i, recipe.reading), _marks(m)) for i, m in zip(images, labels, strict=True)
    ]
    return Model(Course(recipe, examples, portable=True).predictor())
