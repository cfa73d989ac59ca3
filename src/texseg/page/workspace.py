"""The images, label files and classes behind the page. All of it is read from disk as it is needed."""

import os
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from texseg.errors import InputError
from texseg.io.atomic import names_in
from texseg.io.classes import NUMBER, ClassKey, ClassTable, class_key, known_names
from texseg.io.image_files import is_zarr, stem_of
from texseg.io.images import open_image
from texseg.io.labels import TABLE_SUFFIXES
from texseg.io.listing import Entry, list_entries
from texseg.io.writers import suffix_for
from texseg.methods import default_method
from texseg.page.label_file import LabelFile, signature
from texseg.page.previews import Previews
from texseg.page.runs import Run, setting_arguments
from texseg.page.tiles import Tiles
from texseg.raster import Raster
from texseg.scene import Marks
from texseg.settings import resolve

OPEN_IMAGES = 2  # kept in memory with their features, so that two tabs do not push each other out


@dataclass
class OpenImage:
    signature: str
    raster: Raster
    tiles: Tiles
    previews: Previews
    marks: Marks | None = None
    marks_version: str = ""


class Overview(NamedTuple):
    classes: ClassTable
    ids: dict[str, list[int]]  # marked on each image whose label file can be read
    pooled: bool  # some image cannot teach a model of its own


class Workspace:
    """Callers hold ``lock`` while they use it, but not while they compute tiles or previews."""

    def __init__(
        self, images: Path, labels: Path | None, out: Path, method: str | None, settings: Mapping[str, Any]
    ) -> None:
        (self.recipe,) = resolve([method or default_method(labelled=True)], settings)
        if not self.recipe.method.takes_labels:
            raise InputError(f"The method {method} takes no labels. Leave out --method, or use `texseg run`.")
        self.images, self.out = (Path(os.path.abspath(path.expanduser())) for path in (images, out))  # noqa: PTH100
        name = self.images.name if self.images.is_dir() and not is_zarr(self.images) else stem_of(self.images)
        self.labels = labels.expanduser().absolute() if labels else self.images.parent / f"{name}-labels"
        self.classes_path = self.out / "classes.csv"
        self.lock, self.run = RLock(), Run()
        self._settings = settings
        self._files: dict[Path, LabelFile] = {}
        self._open: OrderedDict[str, OpenImage] = OrderedDict()
        self._listed: tuple[object, dict[str, Entry]] | None = None
        self._one_file = self.labels.is_file() or self.labels.suffix.lower() in TABLE_SUFFIXES
        if len(self.entries()) > 1 and self._one_file:
            raise InputError(
                f"{self.labels} is one file, and there are several images. Give --labels a folder."
            )
        try:
            (self.labels.parent if self._one_file else self.labels).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.labels} cannot be made: {error.strerror}. Choose another with --labels."
            ) from None
        self.overview()

    def entries(self) -> dict[str, Entry]:
        """Listed again when an image or a label file comes or goes, but not after every save."""
        exists = self.labels.exists()
        now = signature(self.images), exists, set(names_in(self.labels))
        if self._listed is None or self._listed[0] != now:
            found = list_entries(self.images, self.labels if exists else None, ignore={self.classes_path})
            self._listed = now, {entry.stem: entry for entry in found}
        return self._listed[1]

    def _entry(self, stem: str) -> Entry:
        if (entry := self.entries().get(stem)) is None:
            raise InputError(f"There is no image '{stem}' in {self.images.name}.")
        return entry

    def label_file(self, stem: str) -> LabelFile:
        return self._file_of(self._entry(stem))

    def _file_of(self, entry: Entry) -> LabelFile:
        path = entry.labels or (self.labels if self._one_file else self.labels / f"{entry.stem}.csv")
        if path not in self._files:
            self._files[path] = LabelFile(path)
        return self._files[path]

    def image(self, stem: str) -> OpenImage:
        entry, reading = self._entry(stem), self.recipe.reading
        if entry.problem:
            raise InputError(entry.problem)

        def open_level(steps: int) -> Raster:
            level = {"pyramid_level": reading.pyramid_level + steps}
            return open_image(entry.image, reading.model_copy(update=level), entry.mask)

        now = signature(entry.image)
        if stem not in self._open or self._open[stem].signature != now:
            raster = open_level(0)
            self._open[stem] = OpenImage(
                now, raster, Tiles(raster, open_level), Previews(raster, self.recipe)
            )
        self._open.move_to_end(stem)
        while len(self._open) > OPEN_IMAGES:
            self._open.popitem(last=False)
        return self._open[stem]

    def version(self, stem: str) -> str:
        """Changes with anything that the image's marks and preview depend on."""
        entry = self._entry(stem)
        paths = (entry.image, self._file_of(entry).path, self.classes_path, self.out / "report.html")
        return ".".join(map(signature, paths))

    def last_result(self, stem: str, kind: str) -> Path:
        """Where a run puts the image's ``labels`` or ``confidence``."""
        suffix = suffix_for(kind, self.image(stem).raster.info)
        return self.out / self.recipe.method.name / kind / f"{stem}{suffix}"

    def is_image_result(self, name: str) -> bool:
        """Whether a path in the output folder reads ``<method>/<kind>/<stem>.<suffix>``."""
        match name.split("/"):
            case [self.recipe.method.name, kind, file]:
                return kind.isalpha() and Path(file).stem in self.entries()
        return False

    def marks(self, stem: str) -> Marks:
        """The same object for as long as the `version` stays the same."""
        image = self.image(stem)
        if image.marks is None or image.marks_version != self.version(stem):
            classes = self.classes(*self.label_file(stem).labels().keys)
            version = self.version(stem)
            image.marks = self.label_file(stem).labels().marks(image.raster, classes)
            image.marks_version = version
        return image.marks

    def keys(self) -> dict[str, list[ClassKey]]:
        """The classes in each image's label file. One that cannot be read is left out."""
        found = {}
        for stem, entry in self.entries().items():
            with suppress(InputError):
                found[stem] = self._file_of(entry).keys()
        return found

    def classes(self, *new: ClassKey) -> ClassTable:
        """The run's table, with these classes in it."""
        table = ClassTable.read(self.classes_path)
        if former := {name: own for name, own in known_names(self.out).items() if table.find(name) is None}:
            in_use = {str(key).casefold() for keys in self.keys().values() for key in keys}
            for name in former:
                if name.casefold() in in_use:  # any other is free for a new class
                    table.alias(name, former[name])
        if any(table.find(key) is None for key in new):
            table.add(new)
            self._save_classes(table)
        return table

    def overview(self) -> Overview:
        """It enters every class of every label file in the table, as a run would."""
        keys, entries = self.keys(), self.entries()
        table = self.classes(*(key for own in keys.values() for key in own))
        ids = {stem: sorted({table.id_of(key) for key in own}) for stem, own in keys.items()}
        pooled = any(
            len(own) < 2 and not self._file_of(entries[stem]).holds_links for stem, own in ids.items()
        )
        return Overview(table, ids, pooled)

    def _save_classes(self, table: ClassTable) -> None:
        try:
            table.save(self.out)
        except OSError as error:
            raise InputError(f"{self.classes_path} cannot be saved: {error.strerror}.") from None

    def _users(self, table: ClassTable, class_id: int) -> dict[str, list[ClassKey]]:
        """The images that use a class, and what their files call it."""
        if class_id not in table.entries:
            raise InputError("That class no longer exists.")
        own = {stem: [k for k in keys if table.find(k) == class_id] for stem, keys in self.keys().items()}
        return {stem: keys for stem, keys in own.items() if keys}

    def change_class(self, class_id: int, name: str | None, colour: str | None) -> None:
        """A new name is also written into every label file that holds the old one."""
        table = self.classes()
        users = self._users(table, class_id)
        old_name, old_colour = table.entries[class_id]
        key = class_key(old_name if name is None else name)
        if name is not None and isinstance(key, int) and key != class_id:
            raise InputError(
                f"A number in a label file is an id, and this class has id {class_id}. Use words."
            )
        table.remove(class_id)
        table.define(str(class_id), str(key), colour or old_colour)
        stale = [
            self.label_file(stem)
            for stem, keys in users.items()
            if any(table.find(k) != class_id for k in keys)
        ]
        for file in stale:
            if not file.is_editable():
                raise InputError(f"{file.path.name} calls this class '{old_name}', and is not edited here.")
            file.check_writable()
        self._save_classes(table)  # first, so that a file that is never reached keeps its class
        for file in self._files.values() if str(key) != old_name else ():
            file.forget_history()
        for file in stale:
            file.rename(old_name, str(key))

    def remove_class(self, class_id: int) -> None:
        table = self.classes()
        if users := self._users(table, class_id):
            raise InputError(
                f"'{table.entries[class_id][0]}' is marked on {next(iter(users))}. Erase it there first."
            )
        table.remove(class_id)
        self._save_classes(table)

    def key_for(self, class_id: int) -> ClassKey:
        """What to write in a label file for a class: its name, where that reads back as the same class."""
        table = self.classes()
        if class_id not in table.entries:
            raise InputError("That class no longer exists.")
        name = table.entries[class_id][0]
        return class_id if NUMBER.fullmatch(name) else name

    def start_run(self) -> None:
        _, ids, pooled = self.overview()
        if pooled and len(set().union(*ids.values())) < 2:
            raise InputError("Mark a few pixels in each of at least two classes first.")
        arguments = [str(self.images), f"--labels={self.labels}", f"--out={self.out}"]
        arguments += [f"--method={self.recipe.method.name}", *setting_arguments(self._settings)]
        self.run.start(arguments, pooled=pooled)
