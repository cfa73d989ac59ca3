"""An image with its labels and mask: checked when a run is planned, and opened again in a job."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassKey, ClassTable
from texseg.io.listing import Entry
from texseg.io.stores import Store
from texseg.pipeline.jobs import Job
from texseg.pipeline.survey import Survey, state_of
from texseg.raster import ImageInfo, Raster
from texseg.scene import Marks, Window
from texseg.settings import Reading

CHECKED_SIDE = 2048  # of the windows in which an image is read through


def file_reference(path: Path | None) -> list[str] | None:
    """A file as a job is told of it: its path, and the state in which it was planned."""
    return None if path is None else [str(path), state_of(path)]


def check_unchanged(*references: list[str] | None) -> None:
    """A result must not be kept under the key of content that it was not made from."""
    for path, state in filter(None, references):
        if not Path(path).exists() or state_of(Path(path)) != state:
            raise InputError(f"{path} changed during the run. Run the same command again.")


def check_files(*files: dict[str, Any]) -> None:
    check_unchanged(*(own[kind] for own in files for kind in ("image", "mask", "labels")))


class _Unpacked(Raster):
    """What `texseg.pipeline.tasks.unpack` stored."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self.name, self.info = store, name, ImageInfo.from_json(store.attributes["info"])

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        pixels = np.moveaxis(self._store.array("pixels", (..., *window.slices)), 0, -1)
        masked = "valid" in self._store.attributes["contents"]["image"]["arrays"]
        return pixels, self._store.array("valid", window.slices) if masked else None


def open_raster(files: dict[str, Any], reading: Reading) -> Raster:
    from texseg.io.images import open_image

    if "unpacked" in files:
        return _Unpacked(Store(Path(files["unpacked"])), Path(files["image"][0]).name)
    return open_image(Path(files["image"][0]), reading, files["mask"] and Path(files["mask"][0]))


def open_marks(files: dict[str, Any], raster: Raster) -> Marks:
    from texseg.io.labels import read_marks

    if not files["labels"]:
        return Marks()
    table = ClassTable({class_id: (name, colour) for class_id, name, colour in files["classes"]})
    for name, class_id in files["names"]:
        table.alias(name, class_id)
    return read_marks(Path(files["labels"][0]), raster, table)


@dataclass(frozen=True)
class Source:
    entry: Entry
    info: ImageInfo
    files: dict[str, Any]  # for `open_raster` and `open_marks`
    pixels_key: Any
    labels_key: Any
    after: tuple[Job, ...] = ()  # the job that unpacks it, if one does


def label_classes(path: Path, survey: Survey) -> list[ClassKey]:
    def read() -> list[ClassKey]:
        from texseg.io.labels import class_keys

        return class_keys(path)

    return survey.remember(["classes", survey.digest(path), survey.code("texseg.io.labels")], read)


def survey_source(entry: Entry, reading: Reading, table: ClassTable | None, survey: Survey) -> Source:
    """Read the image's header. Without a ``table`` of classes, its labels are left out."""
    labels = entry.labels if table else None
    paths = {"image": entry.image, "mask": entry.mask, "labels": labels}
    try:
        files: dict[str, Any] = {kind: file_reference(path) for kind, path in paths.items()}
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}. Check the file.") from None
    pixels_key = [survey.digest(entry.image), survey.digest(entry.mask)]
    depends_on = ["info", pixels_key, reading.model_dump(), survey.code("texseg.io.images")]
    info = ImageInfo.from_json(survey.remember(depends_on, lambda: asdict(open_raster(files, reading).info)))
    known = {key: table.id_of(key) for key in label_classes(labels, survey)} if table and labels else {}
    ids = list(known.values())
    files["names"] = [[key, class_id] for key, class_id in known.items() if isinstance(key, str)]
    entries = table.entries if table else {}
    files["classes"] = [[class_id, *entries[class_id]] for class_id in sorted(set(ids))]
    return Source(entry, info, files, pixels_key, [survey.digest(labels), ids])


def check_teaches(source: Source, reading: Reading, survey: Survey, *, whole: bool) -> None:
    """Read a pool's image and labels now, so that one bad file does not fail the model for all."""

    def read() -> None:
        raster = open_raster({kind: source.files[kind] for kind in ("image", "mask")}, reading)
        open_marks(source.files, raster)
        for window in Window.whole(source.info.shape).tiles(CHECKED_SIDE) if whole else ():
            raster.read(window)

    code = survey.code("texseg.io.labels", "texseg.io.images")
    survey.remember(["teaches", source.pixels_key, source.labels_key, reading.model_dump(), code], read)
