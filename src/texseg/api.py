"""The Python library: arrays in, arrays out. Images, labels and masks may also be paths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from texseg.engine.course import Course, Example
from texseg.engine.novelty import is_unfamiliar
from texseg.engine.predictor import Predictor
from texseg.engine.tiling import tiles
from texseg.errors import InputError
from texseg.io.arrays import from_array
from texseg.io.classes import ClassTable
from texseg.io.labels import labels_from_array, open_labels
from texseg.io.stores import new_store
from texseg.methods import default_method
from texseg.model_store import Classes, SavedModel, is_model, write_model
from texseg.parallel import use_threads
from texseg.raster import Raster
from texseg.scene import Arrays, Marks, Window
from texseg.settings import resolve

Source = Any  # an array, or the path of a file


def _is_path(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def _examples(rasters: Sequence[Raster], labels: Sequence[Source]) -> tuple[list[Example], ClassTable]:
    """One table serves all the images, so that a name has one id."""
    found = [
        open_labels(Path(own)) if _is_path(own) else labels_from_array(own, raster.info.shape)
        for raster, own in zip(rasters, labels, strict=True)
    ]
    table = ClassTable()
    table.add(key for own in found for key in own.keys)
    return [
        Example(raster, own.marks(raster, table)) for raster, own in zip(rasters, found, strict=True)
    ], table


def _narrow(labels: np.ndarray, largest_id: int) -> np.ndarray:
    return labels.astype(np.uint8 if largest_id <= 255 else np.uint16)


def _tile_results(predictor: Predictor, example: Example) -> Iterator[tuple[Window, Arrays]]:
    for window in tiles(
        example.raster.info, predictor.recipe, predictor.pixel_size, len(predictor.class_ids)
    ):
        yield window, predictor.apply(example.raster, window, example.marks)


def _predict(predictor: Predictor, example: Example) -> np.ndarray:
    labels = _narrow(np.zeros(example.raster.info.shape, np.uint8), predictor.class_ids.max())
    for window, maps in _tile_results(predictor, example):
        labels[window.slices] = maps["labels"]
    return labels


def segment(
    image: Source,
    labels: Source = None,
    method: str | None = None,
    *,
    mask: Source = None,
    threads: int | None = None,
    **settings: Any,
) -> np.ndarray:
    """Divide one image into classes, from labels, or into regions, from none.

    Parameters
    ----------
    image : array (y, x) or (y, x, band), or path
    labels : array or path, optional
        An image with 0 for unlabelled, rows of ``x, y, label``, or rows of ``x1, y1, x2, y2, link``.
    method : str, optional
        ``guided`` or ``cfs-sc`` with labels, ``hierarchy`` or ``mdscct`` without; by default the first.
    mask : array or path, optional
        Nonzero where pixels count.
    threads : int, optional
        Every core by default. The result does not depend on it.
    **settings
        Those of ``texseg run --set``.

    Returns
    -------
    array (y, x) of uint8, or uint16 for ids above 255
        Class ids as given, or region ids from 1. Masked pixels are 0.

    Examples
    --------
    >>> image = np.repeat([[10] * 32 + [200] * 32], 48, axis=0).astype(np.uint8)
    >>> segment(image, [(5, 20, 2), (60, 20, 7)])[0, [0, 63]].tolist()
    [2, 7]
    """
    (recipe,) = resolve([method or default_method(labelled=labels is not None)], settings)
    if recipe.method.takes_labels != (labels is not None):
        needs = "needs labels" if recipe.method.takes_labels else "takes no labels"
        raise InputError(f"The method {recipe.method.name} {needs}. Leave `method` out to get the default.")
    with use_threads(threads):
        raster = from_array(image, recipe.reading, mask)
        examples = [Example(raster, Marks())] if labels is None else _examples([raster], [labels])[0]
        course = Course(recipe, examples)
        if not course.is_direct:
            return _predict(course.predictor(), examples[0])
        result = course.outputs()["labels"][..., :, :]
        return _narrow(result, course.class_ids.max(initial=result.max()))


class Model:
    """What `fit` learned, to apply to other images.

    Each method that takes an image also takes a ``mask``, ``threads``, and the settings that say how it
    is read, such as ``pixel_size``.
    """

    def __init__(self, predictor: Predictor, classes: Classes) -> None:
        self._predictor, self._classes = predictor, classes

    @property
    def method(self) -> str:
        return self._predictor.recipe.method.name

    @property
    def classes(self) -> dict[int, str]:
        """Names by id, in the order of the planes of `predict_proba`."""
        return {class_id: self._classes[class_id][0] for class_id in self._predictor.class_ids.tolist()}

    def _prepare(self, image: Source, mask: Source, settings: dict[str, Any]) -> tuple[Predictor, Example]:
        own = self._predictor.recipe
        recipe = own.applied_with(own.running.model_dump() | settings)
        return replace(self._predictor, recipe=recipe), Example(
            from_array(image, recipe.reading, mask), Marks()
        )

    def predict(
        self, image: Source, *, mask: Source = None, threads: int | None = None, **settings: Any
    ) -> np.ndarray:
        """Class ids (y, x); masked pixels are 0."""
        with use_threads(threads):
            return _predict(*self._prepare(image, mask, settings))

    def predict_proba(
        self, image: Source, *, mask: Source = None, threads: int | None = None, **settings: Any
    ) -> np.ndarray:
        """Probabilities (y, x, class) as float32, which sum to 1; masked pixels are 0."""
        predictor, example = self._prepare(image, mask, settings)
        result = np.empty((*example.raster.info.shape, len(predictor.class_ids)), np.float32)
        with use_threads(threads):
            for window, maps in _tile_results(predictor, example):
                weights = np.moveaxis(maps["probabilities"], 0, -1).astype(np.float32)
                result[window.slices] = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1)
        return result

    def is_unfamiliar(
        self, image: Source, *, mask: Source = None, threads: int | None = None, **settings: Any
    ) -> bool:
        """Whether most of the image is unlike anything that the model was taught on."""
        with use_threads(threads):
            results = _tile_results(*self._prepare(image, mask, settings))
            return is_unfamiliar([maps["unfamiliar"] for _, maps in results])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a zarr store. It replaces an earlier model at ``path``, but nothing else."""
        path = Path(path)
        if path.exists() and not is_model(path) and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} exists and is not a texseg model. Choose another path.")
        with new_store(path) as writer:
            write_model(writer, self._predictor, self._classes)


def fit(
    images: Sequence[Source],
    labels: Sequence[Source],
    method: str | None = None,
    *,
    masks: Sequence[Source] | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Model:
    """Teach one model on several images, as ``texseg run --pool`` does.

    ``labels`` and ``masks`` have one entry an image, each in a form that `segment` takes. An image whose
    labels are None is passed over, and a class may be absent from an image.
    """
    (recipe,) = resolve([method or default_method(labelled=True)], settings)
    if not recipe.method.takes_labels:
        raise InputError(f"The method {recipe.method.name} takes no labels, so it has no model to fit.")
    if _is_path(images) or _is_path(labels) or getattr(labels, "ndim", 0) == 2:  # one image, not in a list
        images, labels = [images], [labels]
    masks = [None] * len(images) if masks is None else masks
    if not len(images) == len(labels) == len(masks):
        raise InputError(f"There are {len(images)} images, so `labels` and `masks` need as many entries.")
    taught = [index for index, own in enumerate(labels) if own is not None]
    if not taught:
        raise InputError("No image has labels. Mark a few pixels of each class in at least one.")
    with use_threads(threads):
        rasters = [from_array(images[index], recipe.reading, masks[index]) for index in taught]
        examples, table = _examples(rasters, [labels[index] for index in taught])
        predictor = Course(recipe, examples, portable=True).predictor()
    table.add(predictor.class_ids.tolist())
    return Model(predictor, table.entries)


def load(path: str | PathLike[str]) -> Model:
    """Open a model that `Model.save` or ``texseg run --pool`` wrote."""
    saved = SavedModel.open(Path(path))
    return Model(saved.predictor(saved.recipe({})), saved.classes)
