"""An image's files for the user, and the figures that the tables and the report are made from."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from texseg.algorithms.overlay import display, overlay
from texseg.algorithms.suggestions import next_clicks
from texseg.engine.calibration import Calibration
from texseg.engine.resampling import nearest, reduced_shape, resample, resample_marks
from texseg.errors import InputError
from texseg.io import writers
from texseg.io.atomic import remove
from texseg.io.stores import StoreWriter
from texseg.outcomes import Outcome
from texseg.palette import colour_of
from texseg.pipeline.jobs import Job
from texseg.pipeline.ledger import Ledger
from texseg.pipeline.sources import check_files
from texseg.pipeline.tasks.results import Result, open_result
from texseg.scene import Arrays, Window

OVERLAY_SIDE = 2048  # longer images get a reduced overlay
THUMBNAIL_SIDE = 320
SCANNED_SIDE = 2048  # of the windows in which a result is counted


class _Scan(NamedTuple):
    counts: np.ndarray  # pixels, by id
    confidence_sum: int
    reduced: Arrays  # labels, and confidence if there is one, at the overlay's size


def _scan(result: Result, shape: tuple[int, int]) -> _Scan:
    planes = {name: result.planes[name] for name in ("labels", "confidence") if name in result.planes}
    full = result.example.raster.info.shape
    rows, columns = (nearest(np.arange(shape[axis]), shape[axis], full[axis]) for axis in (0, 1))
    reduced: Arrays = {name: np.zeros(shape, plane.dtype) for name, plane in planes.items()}
    counts, confidence = np.zeros(1 << 16, np.int64), 0
    for window in Window.whole(full).tiles(SCANNED_SIDE):
        down, across = slice(*rows.searchsorted(window[::2])), slice(*columns.searchsorted(window[1::2]))
        for name, plane in planes.items():
            values = plane[..., *window.slices]
            reduced[name][down, across] = values[rows[down] - window.top][:, columns[across] - window.left]
            if name == "labels":
                counts += np.bincount(values.ravel(), minlength=len(counts))
            else:
                confidence += int(values.sum())
    return _Scan(counts, confidence, reduced)


def _overlay(result: Result, labels: np.ndarray, colours: dict[int, str]) -> np.ndarray:
    raster, shape = result.example.raster, (labels.shape[0], labels.shape[1])
    patch = resample(raster, shape).read(Window.whole(shape))
    pixels, valid = Calibration.fit([patch], [raster.name]).apply(*patch)
    marks = resample_marks(result.example.marks, raster.info.shape, shape)
    return overlay(display(pixels * valid[..., None]), labels, colours, marks)


def _outcome(job: Job, result: Result, scan: _Scan, ids: list[int]) -> Outcome:
    info, selection = result.example.raster.info, result.selection
    pixels = {class_id: int(scan.counts[class_id]) for class_id in ids}
    outcome = Outcome(job.image, job.method, info.shape, pixels, info.pixel_area, info.unit)
    outcome.downsample = info.downsample
    if (confidence := scan.reduced.get("confidence")) is not None:
        outcome.confidence = scan.confidence_sum / 255 / max(1, sum(pixels.values()))
        outcome.unfamiliar = result.unfamiliar
        scale = np.divide(info.shape, confidence.shape)[::-1] * info.downsample
        places = next_clicks(confidence, scan.reduced["labels"])
        outcome.next_clicks = [(int((x + 0.5) * scale[0]), int((y + 0.5) * scale[1])) for x, y in places]
    outcome.selected_features = selection.get("selected_names", np.empty(0)).tolist()
    outcome.score_curve = selection.get("score_curve", np.empty(0)).tolist()
    return outcome


def _check_inputs(job: Job, out: Path) -> None:
    try:
        check_files(job.arguments["files"])
    except InputError:
        for path, _ in job.arguments.get("tiles", ()):  # any of them may hold the changed pixels
            remove(out / path)
        raise


def run(job: Job, out: Path, store: StoreWriter) -> None:
    result = open_result(job, out)
    info, planes, writing = result.example.raster.info, result.planes, result.recipe.writing
    scan = _scan(result, reduced_shape(info.shape, OVERLAY_SIDE))
    ids = result.class_ids.tolist() or (np.flatnonzero(scan.counts[1:]) + 1).tolist()
    named = {class_id: (name, colour) for class_id, name, colour in job.arguments["classes"]}
    classes = {class_id: named.get(class_id, (str(class_id), colour_of(class_id))) for class_id in ids}
    colours = {class_id: colour for class_id, (_, colour) in classes.items()}
    outcome = _outcome(job, result, scan, ids)
    pictures = {"overlays": _overlay(result, scan.reduced["labels"], colours), **result.pictures}

    with Ledger(out, f"{job.method}.{job.unit}").publishing(job.arguments["files"]["image"][0]) as files:

        def path(kind: str) -> Path:
            outcome.files[kind] = f"{job.method}/{kind}/{job.image}{writers.suffix_for(kind, info)}"
            return files.path(outcome.files[kind])

        writers.write_labels(path("labels"), planes["labels"], info, colours)
        if "confidence" in planes:
            writers.write_map(path("confidence"), planes["confidence"], info)
        if "probabilities" in planes and writing.probabilities:
            names = [name for name, _ in classes.values()]
            writers.write_map(path("probabilities"), planes["probabilities"], info, names)
        if writing.polygons:
            writers.write_polygons(path("polygons"), planes["labels"], info, classes)
        for kind, picture in pictures.items():
            writers.write_picture(path(kind), picture)
        pictures["overlay"] = pictures.pop("overlays")
        for kind, picture in (pictures | scan.reduced).items():
            if kind != "labels":
                writers.write_picture(store.folder / f"{kind}.jpg", picture, THUMBNAIL_SIDE)
                outcome.thumbnails[kind] = f"{job.output}/{kind}.jpg"
        _check_inputs(job, out)
    store.attributes |= {"outcome": asdict(outcome), "published": files.stamps()}
