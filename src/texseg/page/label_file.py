"""One image's label file. The file is the only record: every edit reads it, changes it and saves it."""

import codecs
import os
import shutil
from collections import deque
from pathlib import Path

import numpy as np

from texseg.errors import InputError
from texseg.io.atomic import atomically
from texseg.io.classes import ClassKey, ClassTable
from texseg.io.labels import TABLE_SUFFIXES, label_table, open_labels
from texseg.io.labels.clicks import click_columns
from texseg.io.labels.links import Links, holds_links
from texseg.io.labels.placing import Labels, check_class_count, pixels_at, valid_at
from texseg.io.tables import read_text
from texseg.limits import MAX_LABEL_ROWS
from texseg.page.sheet import Sheet
from texseg.page.strokes import brushed, touched
from texseg.raster import Raster

UNDO_STEPS = 100
UNDO_ROWS = 3_000_000  # in all the steps of one image, which bounds their memory to about 150 MB
PLAIN_COLUMNS = ("x", "x_px", "x_pixels", "col", "column")  # other tables belong to the tool that made them


def signature(path: Path) -> str:
    """Changes whenever the file does; empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}-{status.st_ctime_ns:x}"


class LabelFile:
    """Not safe for threads; the workspace holds a lock around it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.version: str | None = None
        self._sheet: Sheet | None = None
        self._foreign: Labels | None = None
        self._keys: list[ClassKey] | None = None
        self._problem: str | None = None
        self.holds_links = False
        self._undo: deque[Sheet] = deque(maxlen=UNDO_STEPS)
        self._redo: list[Sheet] = []

    def _refresh(self) -> None:
        """A change from outside ends the history, so that undo never reverts it."""
        if (version := signature(self.path)) != self.version:
            self.version = version
            self._sheet = self._foreign = self._keys = self._problem = None
            self.forget_history()

    def _read(self) -> Labels:
        if not self.version or self.path.suffix.lower() in TABLE_SUFFIXES:
            text = read_text(self.path) if self.version else ""
            if not holds_links(label_table(text, self.path.name)):
                self._sheet = Sheet.parse(text, self.path.name)
                return self._sheet.clicks
        self._foreign = open_labels(self.path)
        return self._foreign

    def labels(self) -> Labels:
        """What the file holds now."""
        self._refresh()
        if self._problem:
            raise InputError(self._problem)
        try:
            found = self._sheet.clicks if self._sheet else self._foreign or self._read()
            self._keys, self.holds_links = list(found.keys), isinstance(found, Links)
        except InputError as error:
            self._problem = str(error)
            raise
        return found

    def keys(self) -> list[ClassKey]:
        """Its classes. Asking keeps nothing else in memory, so that a whole cohort can be listed."""
        self._refresh()
        if self._keys is None:
            held = self._sheet
            self.labels()
            self._sheet, self._foreign = held, None
        return self._keys or []

    def _plain_sheet(self) -> Sheet | None:
        self.labels()
        if self._sheet is None or self._sheet.clicks.in_image_units:
            return None
        table = self._sheet.table
        x, _, label = (table.columns[column] for column in click_columns(table))
        return self._sheet if x in PLAIN_COLUMNS and label != "counter" else None

    def is_editable(self, raster: Raster | None = None) -> bool:
        """Whether this is a plain table of clicks, in pixels of ``raster`` and not in map coordinates."""
        if (sheet := self._plain_sheet()) is None:
            return False
        points = sheet.clicks.points
        return raster is None or bool((abs(points.at_full_size(raster) - points.xy) <= 0.5).all())

    def _editable_sheet(self, raster: Raster | None) -> Sheet:
        if not self.is_editable(raster) or self._sheet is None:
            raise InputError(
                f"{self.path.name} is shown but not edited here, since it is not a plain table of clicks. "
                "Edit it in the tool that made it, or start the page with another --labels folder."
            )
        return self._sheet

    @property
    def history(self) -> dict[str, bool]:
        return {"undo": bool(self._undo), "redo": bool(self._redo)}

    def check_writable(self) -> None:
        if self.version and not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path} is read-only. Allow writing, or use another --labels folder.")

    def _save(self, sheet: Sheet) -> None:
        """With the byte-order mark, line ends and permissions that the file had."""
        self.check_writable()
        try:
            old = self.path.read_bytes() if self.version else b""
            encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
            with atomically(self.path.resolve()) as partial:
                partial.write_text(sheet.text, encoding, newline="\r\n" if b"\r\n" in old else "\n")
                if self.version:
                    shutil.copymode(self.path, partial)
                if signature(self.path) != self.version:
                    raise InputError(f"{self.path.name} was changed at the same moment. Make the edit again.")
        except OSError as error:
            raise InputError(f"{self.path} cannot be saved: {error.strerror}.") from None
        self._sheet, self._keys, self.version = sheet, None, signature(self.path)

    def _commit(self, old: Sheet, new: Sheet) -> None:
        self._save(new)
        self._undo.append(old)
        self._redo.clear()
        while len(self._undo) > 1 and sum(len(sheet.records) for sheet in self._undo) > UNDO_ROWS:
            self._undo.popleft()

    @staticmethod
    def _pixels(sheet: Sheet, raster: Raster) -> tuple[np.ndarray, np.ndarray]:
        return pixels_at(sheet.clicks.points.at_full_size(raster) / raster.info.downsample, raster.info)

    def paint(
        self, raster: Raster, classes: ClassTable, key: ClassKey, points: np.ndarray, width: float
    ) -> None:
        """Give the pixels under a stroke this class, whichever they had."""
        sheet = self._editable_sheet(raster)
        y, x = brushed(points, width, raster.info.shape)
        if not (valid := valid_at(raster, y, x)).any():
            raise InputError("That place is outside the image or masked, so it cannot be labelled.")
        old_y, old_x = self._pixels(sheet, raster)
        old, new = old_y << 32 | old_x, (y << 32 | x)[valid]
        same = np.array([classes.find(own) == classes.find(key) for own in sheet.clicks.keys], bool)
        same = same[sheet.clicks.classes]
        replaced, new = np.isin(old, new) & ~same, np.setdiff1d(new, old[same])
        if len(old) + len(new) > MAX_LABEL_ROWS:
            raise InputError(f"{self.path.name} would pass the limit of {MAX_LABEL_ROWS:,} rows. Erase some.")
        edited = sheet.without(replaced) if replaced.any() else sheet
        if len(new):
            centres = np.column_stack(divmod(new, 1 << 32)[::-1]) + 0.5
            edited = edited.adding((centres * raster.info.downsample).astype(np.int64), key)
            check_class_count(self.path.name, edited.clicks.keys, "Use one of the classes that it has")
        if edited is not sheet:
            self._commit(sheet, edited)

    def erase(self, raster: Raster, points: np.ndarray, width: float) -> None:
        sheet = self._editable_sheet(raster)
        if (removed := touched(points, width, *self._pixels(sheet, raster))).any():
            self._commit(sheet, sheet.without(removed))

    def step(self, *, back: bool) -> None:
        """Undo or redo one edit."""
        sheet = self._editable_sheet(None)
        source, target = (self._undo, self._redo) if back else (self._redo, self._undo)
        if source:
            self._save(source[-1])
            source.pop()
            target.append(sheet)

    def rename(self, old: str, new: str) -> None:
        sheet = self._editable_sheet(None)
        renamed = [isinstance(key, str) and key.casefold() == old.casefold() for key in sheet.clicks.keys]
        self._save(sheet.renaming(np.array(renamed, bool), new))

    def forget_history(self) -> None:
        self._undo.clear()
        self._redo.clear()
