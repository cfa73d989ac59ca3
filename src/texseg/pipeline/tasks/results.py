"""An image's result, whether one store holds it or its tiles do."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from texseg.engine.course import Example
from texseg.engine.novelty import is_unfamiliar
from texseg.engine.resampling import window_of
from texseg.io.stores import Store
from texseg.pipeline.jobs import Job
from texseg.pipeline.tasks.predict import open_prediction
from texseg.pipeline.tasks.teach import open_course
from texseg.raster import Plane
from texseg.scene import Arrays, Window
from texseg.settings import Recipe


@dataclass(frozen=True)
class Mosaic:
    """One variable of many tiles' stores, as a `Plane`."""

    tiles: Mapping[tuple[int, int], tuple[Store, Window]]  # by their top left corners
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, key: Any, /) -> np.ndarray:
        window = window_of(self, key)
        values = np.empty((*self.shape[:-2], *window.shape), self.dtype)
        side = max(self.tiles[0, 0][1].shape)
        for top, left, _, _ in window.grow(0, side).tiles(side):
            store, tile = self.tiles[top, left]
            shared = tile.clip(window)
            part = store.array(self.name, (..., *shared.relative_to(tile).slices))
            values[..., *shared.relative_to(window).slices] = part
        return values


@dataclass(frozen=True)
class Result:
    recipe: Recipe
    example: Example
    class_ids: np.ndarray  # empty for a method that takes no labels
    planes: dict[str, Plane]
    pictures: Arrays
    selection: Arrays  # the state of ``select``
    unfamiliar: bool = False


def open_result(job: Job, out: Path) -> Result:
    if "course" in job.arguments:
        course = open_course(job.method, job.arguments["course"], out)
        method = course.recipe.method
        pictures = {kind: course.result(stage).maps[0][kind] for kind, stage in method.pictures.items()}
        selection = course.result("select").state if method.takes_labels else {}
        return Result(
            course.recipe, course.examples[0], course.class_ids, course.outputs(), pictures, selection
        )
    predictor, example = open_prediction(job.method, job.arguments, out)
    tiles = {(own[0], own[1]): (Store(out / path), Window(*own)) for path, own in job.arguments["tiles"]}
    shape, class_ids = example.raster.info.shape, predictor.class_ids
    planes: dict[str, Plane] = {
        "labels": Mosaic(tiles, "labels", shape, np.dtype(np.uint16)),
        "confidence": Mosaic(tiles, "confidence", shape, np.dtype(np.uint8)),
        "probabilities": Mosaic(tiles, "probabilities", (len(class_ids), *shape), np.dtype(np.uint8)),
    }
    if len(tiles) == 1:
        planes = {name: plane[..., :, :] for name, plane in planes.items()}
    unfamiliar = is_unfamiliar([store.attributes["unfamiliar"] for store, _ in tiles.values()])
    return Result(predictor.recipe, example, class_ids, planes, {}, predictor.state["select"], unfamiliar)
