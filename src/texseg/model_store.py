"""A saved model: one zarr store of arrays and JSON, with no pickle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texseg.engine.calibration import Calibration
from texseg.engine.predictor import PixelSize, Predictor
from texseg.errors import InputError
from texseg.io.stores import Store, StoreWriter, read_attributes
from texseg.settings import Recipe, resolve

MODEL_VERSION = 1  # raise it, and migrate in `SavedModel.open`, when a stage's state changes meaning
Classes = dict[int, tuple[str, str]]  # name and colour, by id


def write_model(writer: StoreWriter, predictor: Predictor, classes: Classes) -> None:
    recipe = predictor.recipe
    writer.attributes["model"] = {
        "version": MODEL_VERSION,
        "method": recipe.method.name,
        "settings": recipe.taught_values(),
        "classes": [[class_id, *classes[class_id]] for class_id in predictor.class_ids.tolist()],
        "pixel_size": predictor.pixel_size,
    }
    own = {
        "low": predictor.calibration.low,
        "high": predictor.calibration.high,
        "class_id": predictor.class_ids,
    }
    if predictor.reference_blocks is not None:
        own["reference_blocks"] = predictor.reference_blocks
    dims = {"low": ["band"], "high": ["band"], "class_id": ["class"], "reference_blocks": ["block", "trait"]}
    writer.add("model", own, dims)
    for stage in recipe.method.stages:
        if stage.name in predictor.state:
            writer.add(stage.name, predictor.state[stage.name], stage.code.DIMS, stage.name)


def is_model(path: Path) -> bool:
    return "model" in (read_attributes(path) or {})


@dataclass(frozen=True)
class SavedModel:
    """A model's description, which is read without its arrays."""

    store: Store
    method: str
    settings: dict[str, Any]
    classes: Classes

    @classmethod
    def open(cls, path: Path) -> "SavedModel":
        if not is_model(path):
            cause = "is not a texseg model, or has lost files" if path.exists() else "does not exist"
            example = next(path.glob("*/model.zarr"), "results/guided/model.zarr")
            raise InputError(f"{path} {cause}. Give the whole folder that --pool wrote, such as {example}.")
        store = Store(path)
        about = store.attributes["model"]
        if about["version"] > MODEL_VERSION:
            raise InputError(f"{path} was saved by a newer texseg. Upgrade texseg to use it.")
        classes = {class_id: (name, colour) for class_id, name, colour in about["classes"]}
        return cls(store, about["method"], about["settings"], classes)

    @property
    def pixel_size(self) -> PixelSize | None:
        size = self.store.attributes["model"]["pixel_size"]
        return size and PixelSize(*size)

    def recipe(self, given: Mapping[str, Any], beside: Sequence[str] = ()) -> Recipe:
        """The model's settings with ``given``, which may say how images are read and written."""
        (taught,) = resolve([self.method], self.settings)
        return taught.applied_with(given, beside)

    def predictor(self, recipe: Recipe) -> Predictor:
        own = self.store.section("model")
        stages = [name for name in self.store.attributes["contents"] if name != "model"]
        return Predictor(
            recipe,
            {name: self.store.section(name) for name in stages},
            Calibration(own["low"], own["high"]),
            own["class_id"],
            self.pixel_size,
            own.get("reference_blocks"),
        )
