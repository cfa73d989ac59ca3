"""One stage of a method, on one image or on a pool."""

from pathlib import Path
from typing import Any

from texseg.engine.course import Course, Example, StageResult
from texseg.errors import InputError
from texseg.io.stores import Store, StoreWriter
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_files, open_marks, open_raster
from texseg.pipeline.tasks.recent import recent
from texseg.settings import resolve


def _load(path: Path) -> StageResult:
    store = Store(path)
    maps = [store.section(f"view_{index}") for index in range(store.attributes["views"])]
    return StageResult(store.section("state"), maps)


def open_course(method: str, arguments: dict[str, Any], out: Path) -> Course:
    """A course whose stages come from ``arguments["stores"]``, or from memory if this worker made them."""
    files = arguments["files"]

    def begin() -> tuple[Course, dict[str, str]]:
        stores: dict[str, str] = {}
        (recipe,) = resolve([method], arguments["settings"])
        rasters = [open_raster(own, recipe.reading) for own in files]
        examples = [
            Example(raster, open_marks(own, raster)) for own, raster in zip(files, rasters, strict=True)
        ]
        try:
            course = Course(
                recipe,
                examples,
                portable=arguments["portable"],
                stored=lambda name: _load(out / stores[name]),
            )
            if files[0]["labels"]:
                course.class_ids  # noqa: B018  Labels that cannot teach are refused before any work.
        except InputError as error:
            if len(files) > 1 or not files[0]["labels"]:
                raise
            raise InputError(f"{Path(files[0]['labels'][0]).name}: {error}") from None
        return course, stores

    course, stores = recent([method, files, arguments["settings"], arguments["portable"]], begin)
    stores.update(arguments["stores"])
    return course


def run(job: Job, out: Path, store: StoreWriter) -> None:
    course = open_course(job.method, job.arguments, out)
    stage = next(stage for stage in course.recipe.method.stages if stage.name == job.rule)
    result = course.compute(stage)
    check_files(*job.arguments["files"])
    store.attributes["views"] = len(result.maps)
    store.attributes["settings"] = course.recipe.stages[stage.name].model_dump(mode="json")
    dims = {"confidence": ("y", "x")} | stage.code.DIMS
    store.add("state", result.state, dims)
    for index, maps in enumerate(result.maps):
        store.add(f"view_{index}", maps, dims, f"view_{index}" if len(result.maps) > 1 else "")
