"""A model applied to one tile, which is the whole of a small image."""

from pathlib import Path
from typing import Any

from texseg.engine.course import Example
from texseg.engine.predictor import Predictor
from texseg.io.stores import StoreWriter
from texseg.model_store import SavedModel
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_files, check_unchanged, open_marks, open_raster
from texseg.pipeline.tasks.recent import recent
from texseg.scene import Window
from texseg.settings import resolve

DIMS = {"labels": ("y", "x"), "confidence": ("y", "x"), "probabilities": ("class", "y", "x")}


def open_prediction(method: str, arguments: dict[str, Any], out: Path) -> tuple[Predictor, Example]:
    files, settings, path = arguments["files"], arguments["settings"], out / arguments["model"]
    predictor = recent(
        [path, settings], lambda: SavedModel.open(path).predictor(resolve([method], settings)[0]), "model"
    )

    def example() -> Example:
        raster = open_raster(files, predictor.recipe.reading)
        return Example(raster, open_marks(files, raster))

    return predictor, recent([files, predictor.recipe.reading], example)


def run(job: Job, out: Path, store: StoreWriter) -> None:
    predictor, example = open_prediction(job.method, job.arguments, out)
    maps = predictor.apply(example.raster, Window(*job.arguments["window"]), example.marks)
    check_unchanged(job.arguments["saved"])
    # A folder of chunks takes too long to look through after every tile, so `export` does it for all.
    if not Path(job.arguments["files"]["image"][0]).is_dir():
        check_files(job.arguments["files"])
    store.attributes["unfamiliar"] = maps.pop("unfamiliar").tolist()
    store.add("maps", maps, DIMS)
