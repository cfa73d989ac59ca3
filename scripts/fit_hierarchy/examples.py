"""The training images: the training part of several sets, altered copies of them, mosaics and drawings."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.datasets import Case, cases
from benchmarks.splits import is_training
from scripts.fit_hierarchy.drawings import drawing
from scripts.fit_hierarchy.mosaics import Swatch, mosaic
from texseg.algorithms.colour import lab_planes
from texseg.algorithms.texture_cues import describe_textures, three_channels, working_size
from texseg.engine.calibration import Calibration
from texseg.io.truth import read_truth
from texseg.scene import Arrays

ZOOMS = {  # of an altered copy, against the working size
    "bsds": (0.65, 1.3),
    "rwtd": (1.0, 1.7),
    **dict.fromkeys(("alloy", "dubai", "glas"), (0.7, 1.1)),
}
GREY_SHARE = 0.2  # of the altered copies


@dataclass(frozen=True)
class Example:
    source: str  # a set's name, mosaic or drawing
    maps: Arrays  # float16: ``lab``, and those of `describe_textures`
    truths: np.ndarray  # uint8 (person, y, x)


def prepare(source: str, image: np.ndarray, truths: np.ndarray) -> Example:
    pixels = np.atleast_3d(image)
    pixels, valid = Calibration.fit([(pixels, None)], [source]).apply(pixels, None)
    planes = lab_planes(pixels)
    maps = {"lab": three_channels(planes, valid), **describe_textures(planes, valid)}
    return Example(source, {name: values.astype(np.float16) for name, values in maps.items()}, truths)


def training_cases(data: Path, name: str) -> list[Case]:
    return [case for index, case in enumerate(cases(data, name)) if is_training(name, index)]


def truths_of(case: Case) -> np.ndarray:
    planes = [plane[..., :, :] for plane in read_truth(Path(str(case.beside("truth"))))]
    return np.stack(planes).astype(np.uint8)


def photographs(data: Path, source: str, seed: int) -> list[Example]:
    """The training images as they are for seed 0; otherwise zoomed, mirrored, and some in grey."""
    random, examples = np.random.default_rng(seed), []
    for case in training_cases(data, source):
        image, truths = case.image, truths_of(case)
        if seed:
            size = (
                np.rint(np.array(working_size(image.shape)[::-1]) * random.uniform(*ZOOMS[source]))
                .astype(int)
                .tolist()
            )
            method = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC
            image = cv2.flip(cv2.resize(image, size, interpolation=method), 1)
            truths = np.stack(
                [cv2.resize(t, size, interpolation=cv2.INTER_NEAREST_EXACT)[:, ::-1] for t in truths]
            )
            if image.ndim == 3 and random.random() < GREY_SHARE:
                image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        examples.append(prepare(source, image, truths))
    return examples


@cache
def _swatches(data: Path, source: str, zoom: tuple[float, float]) -> list[Swatch]:
    """The large regions that have some texture, by the person who drew the most regions."""
    swatches = []
    for case in training_cases(data, source):
        truth = max(truths_of(case), key=np.max)
        grey = np.atleast_3d(case.image).mean(axis=2, dtype=np.float32)
        detail = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 3))
        for label in np.flatnonzero(np.bincount(truth.ravel()) > (40_000 if source == "bsds" else 15_000)):
            region = truth == label
            depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3).max()
            if depth > 40 and np.median(detail[region]) > (4 if source == "bsds" else 1):
                swatches.append(Swatch.cut(case.image, region, zoom))
    return swatches


def mosaics(data: Path, count: int, seed: int) -> list[Example]:
    fine = _swatches(data, "outex", (0.8, 1.3))
    natural = _swatches(data, "rwtd", (0.9, 1.8)) + _swatches(data, "bsds", (0.9, 1.6))
    random = np.random.default_rng(seed)
    made = (mosaic(fine, natural, random) for _ in range(count))
    return [prepare("mosaic", image, regions[None]) for image, regions in made]


def drawings(count: int, seed: int) -> list[Example]:
    random = np.random.default_rng(seed)
    made = (drawing(random) for _ in range(count))
    return [prepare("drawing", image, regions[None]) for image, regions in made]
