"""The jobs that execute one method's declaration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from texseg.declaration import Settings
from texseg.engine.predictor import PixelSize, lesson_pixel_size, working_shape
from texseg.engine.tiling import lesson_pixels, peak_bytes, taught_whole, tile_side, tiles
from texseg.io.image_files import PICTURE_SUFFIXES
from texseg.pipeline.jobs import POOL, Job, unit_of
from texseg.pipeline.sources import Source, file_reference
from texseg.pipeline.survey import Survey
from texseg.settings import Recipe

UNPACK, TEACH, MODEL, PUBLISH, PREDICT, EXPORT, EVALUATE = (
    f"texseg.pipeline.tasks.{name}"
    for name in ("unpack", "teach", "model", "publish", "predict", "export", "evaluate")
)
# Estimates, measured on RGB with three to five classes.
JOB_SECONDS = 0.03  # to write a store
EXPORT_SECONDS_PER_MEGAPIXEL = 0.15
RESULT_BYTES_PER_PIXEL = 1.5  # compressed labels, confidence and probabilities
UNPACKED_BYTES_PER_SECOND = 50e6
UNPACKED_SHARE = 0.15  # of `memory`; every worker can afford its own copy of a smaller picture
MARGIN_FACTOR = 1.5  # a tile's memory with its margins
EXPORT_BYTES = 600e6  # at most; results are read by windows


@dataclass(frozen=True)
class ModelSource:
    """A model that a job of this run makes, or a saved one."""

    path: str
    pixel_size: PixelSize | None
    jobs: list[Job]
    key: str | None = None  # of a saved one, with its `file_reference`
    reference: list[str] | None = None


def _as_causes(settings: Settings) -> dict[str, Any]:
    return {f"the setting {name}": value for name, value in settings}


class MethodPlanner:
    """Each method appends to ``jobs``."""

    def __init__(self, recipe: Recipe, survey: Survey) -> None:
        self.recipe, self.survey = recipe, survey
        self.jobs: list[Job] = []
        self._values = recipe.values()

    def add(self, rule: str, source: Source | None, task: str, inputs: Sequence[Job], **fields: Any) -> Job:
        stem = source.entry.stem if source else ""
        fields["arguments"] = fields["arguments"] | {"settings": self._values}
        outputs = [job.output for job in inputs]
        unit = unit_of(stem) if source else POOL
        self.jobs.append(
            Job(self.recipe.method.name, rule, unit, inputs=outputs, task=task, image=stem, **fields)
        )
        return self.jobs[-1]

    def _reading_causes(self, sources: Sequence[Source]) -> dict[str, Any]:
        return {
            "the image": [source.pixels_key for source in sources],
            "the libraries": self.survey.libraries,
            **_as_causes(self.recipe.reading),
        }

    def unpack(self, source: Source, out: Path) -> Source:
        """The source to use for an image that is tiled, since each tile would decode a picture whole."""
        info = source.info
        if source.entry.image.suffix.lower() not in PICTURE_SUFFIXES or not tile_side(info, self.recipe):
            return source
        size = info.pixels * info.bands * np.dtype(info.dtype).itemsize
        if size < UNPACKED_SHARE * self.recipe.running.memory * 1e6:
            return source
        causes = self._reading_causes([source]) | {"its code": self.survey.code(UNPACK)}
        costs = {"seconds": size / UNPACKED_BYTES_PER_SECOND, "memory_bytes": 2 * size, "disk_bytes": size}
        job = self.add(
            "unpack", source, UNPACK, [], causes=causes, arguments={"files": source.files}, **costs
        )
        return replace(source, files=source.files | {"unpacked": str(out / job.output)}, after=(job,))

    def teach(self, sources: Sequence[Source], *, portable: bool, stages: int | None = None) -> list[Job]:
        """A job for each stage, or for the first ``stages`` of them."""
        method, running = self.recipe.method, self.recipe.running
        size = lesson_pixel_size([source.info for source in sources])
        infos = [replace(source.info, shape=working_shape(source.info, size)) for source in sources]
        labels = {"the labels": [s.labels_key for s in sources], "the setting classes": running.classes}
        first = self._reading_causes(sources) | {"the lesson": [portable, method.longest_side]}
        if not taught_whole(infos, self.recipe):  # its windows lie around the marks
            first |= labels | {"the setting memory": running.memory, "the setting tile": running.tile}
        pixels = lesson_pixels(infos, self.recipe)
        chain: list[Job] = []
        for index, stage in enumerate(method.stages[:stages]):
            causes = first if index == 0 else labels if index == 1 and method.takes_labels else {}
            own = _as_causes(self.recipe.stages[stage.name])
            code = self.survey.code(stage.module, *([] if index else [TEACH]))
            stores = {job.rule: job.output for job in chain}
            job = self.add(
                stage.name,
                None if portable else sources[0],
                TEACH,
                chain[-1:] or [job for source in sources for job in source.after],
                causes=causes | own | {"its code": code},
                arguments={"files": [s.files for s in sources], "portable": portable, "stores": stores},
                seconds=JOB_SECONDS + method.seconds_per_megapixel * pixels / 1e6 / len(method.stages),
                memory_bytes=min(peak_bytes(infos[0], self.recipe, pixels), 1.5e6 * running.memory),
                disk_bytes=method.cached_bytes_per_pixel * pixels / len(method.stages),
            )
            chain.append(job)
        return chain

    @staticmethod
    def course(chain: Sequence[Job]) -> dict[str, Any]:
        """The arguments that open a taught course."""
        return chain[-1].arguments | {"stores": {job.rule: job.output for job in chain}}

    def model(self, chain: Sequence[Job], sources: Sequence[Source], *, portable: bool) -> ModelSource:
        causes: dict[str, Any] = {"its code": self.survey.code(MODEL)}
        if portable:  # the model is a result in itself, with the names of its classes
            causes["the classes"] = [source.files["classes"] for source in sources]
        fields = {"causes": causes, "arguments": self.course(chain), "memory_bytes": chain[-1].memory_bytes}
        job = self.add("model", None if portable else sources[0], MODEL, chain[-1:], **fields)
        return ModelSource(job.output, lesson_pixel_size([source.info for source in sources]), [job])

    def publish(self, model: ModelSource) -> None:
        self.add("export", None, PUBLISH, model.jobs, causes={}, arguments={})

    def predict(self, source: Source, model: ModelSource, classes: int) -> list[Job]:
        """A job for each tile."""
        method, info = self.recipe.method, source.info
        code = self.survey.code(PREDICT, *(stage.module for stage in method.stages))
        causes = self._reading_causes([source]) | {"the labels": source.labels_key, "its code": code}
        arguments = {"files": source.files, "model": model.path, "saved": model.reference}
        enlargement = prod(working_shape(info, model.pixel_size)) / info.pixels
        jobs = []
        for window in tiles(info, self.recipe, model.pixel_size, classes):
            pixels = int(enlargement * prod(window.shape))
            job = self.add(
                "predict",
                source,
                PREDICT,
                [*model.jobs, *source.after],
                part=f"{window.top}-{window.left}",
                causes=causes | {"the model": model.key, "the tile": list(window)},
                arguments=arguments | {"window": list(window)},
                seconds=JOB_SECONDS + method.seconds_per_megapixel * pixels / 1e6,
                memory_bytes=peak_bytes(info, self.recipe, pixels) * MARGIN_FACTOR,
                disk_bytes=RESULT_BYTES_PER_PIXEL * prod(window.shape),
            )
            jobs.append(job)
        return jobs

    def segment(self, source: Source, model: ModelSource | None, classes: list[Any]) -> None:
        """Everything for one image: with ``model`` if there is one, else taught on the image alone.

        ``classes`` has the id, name and colour of each class that the result may hold.
        """
        if not model:
            chain = self.teach([source], portable=False)
            if not tile_side(source.info, self.recipe):
                self._deliver(source, chain[-1:], {"course": self.course(chain), "classes": classes})
                return
            model = self.model(chain, [source], portable=False)
        predicted = self.predict(source, model, len(classes))
        stores = [[job.output, job.arguments["window"]] for job in predicted]
        self._deliver(source, predicted, {"tiles": stores, "model": model.path, "classes": classes})

    def _deliver(self, source: Source, inputs: list[Job], result: dict[str, Any]) -> None:
        entry, megapixels = source.entry, source.info.pixels / 1e6
        arguments = result | {"files": source.files}
        costs = {
            "seconds": JOB_SECONDS + EXPORT_SECONDS_PER_MEGAPIXEL * megapixels,
            "memory_bytes": min(EXPORT_BYTES, 40 * source.info.pixels),
        }
        writing = _as_causes(self.recipe.writing)
        causes = writing | {"the classes": result["classes"], "its code": self.survey.code(EXPORT)}
        disk = RESULT_BYTES_PER_PIXEL * source.info.pixels
        self.add(
            "export", source, EXPORT, inputs, causes=causes, arguments=arguments, disk_bytes=disk, **costs
        )
        if entry.truth:
            causes = {"the truth": self.survey.digest(entry.truth), "its code": self.survey.code(EVALUATE)}
            arguments = arguments | {"truth": file_reference(entry.truth)}
            self.add("evaluate", source, EVALUATE, inputs, causes=causes, arguments=arguments, **costs)
