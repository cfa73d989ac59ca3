"""The one table of a run that gives each class its id, name and colour."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from unicodedata import normalize

from texseg.errors import InputError
from texseg.io.atomic import write_text
from texseg.io.tables import read_rows, table_text
from texseg.limits import MAX_CLASS_ID
from texseg.palette import colour_of

ClassKey = int | str  # as a label file gives a class: by its id or by its name

# An exponent counts as NumPy and spreadsheets write it, in 2.00e+00, so that a well named 1E3 stays a name.
NUMBER = re.compile(r"[+-]?\d{1,30}( \d{3})?([.,]\d*([eE][+-]\d+)?)?")
MISSING = {"NA", "NaN", "nan", "#N/A", "<NA>"}  # what R, NumPy, spreadsheets and pandas write for no value
COLOUR = re.compile(r"#[0-9a-f]{6}")
NAMES = ".texseg/names.json"  # every name that a class has had, so that label files outlive a renaming


def known_names(out: Path) -> dict[str, int]:
    """Every name that the classes of an output folder have had. A removed class's id is free again."""
    if not (out / NAMES).exists():
        return {}
    present = ClassTable.read(out / "classes.csv").entries
    return {name: own for name, own in json.loads((out / NAMES).read_bytes()).items() if own in present}


def _tidy(name: str) -> str:
    """On one line, without control characters, and with accents in one form."""
    return normalize("NFC", re.sub(r"[\s\x00-\x1f\u200b\ufeff]+", " ", name).strip())


def class_key(value: object) -> ClassKey:
    """A number, however it is written, as an id; anything else as a name. The error names no place."""
    text = _tidy(str(value))
    if not text or text in MISSING:
        raise InputError(f"the class is {text or 'empty'}. Give it a name or a number.")
    if not NUMBER.fullmatch(text):
        return text
    number = float(text.replace(",", ".").replace(" ", ""))
    if number == 0:
        raise InputError("the class is 0, which stands for no class. Number classes from 1, or name them.")
    if not number.is_integer() or not 1 <= number <= MAX_CLASS_ID:
        raise InputError(f"the class is {text}. Use a name, or a whole number from 1 to {MAX_CLASS_ID}.")
    return int(number)


def _colour(cell: str) -> str:
    colour = "#" + cell.lower().removeprefix("#")
    if COLOUR.fullmatch(colour):
        return colour
    from PIL.ImageColor import getrgb

    try:
        return "#{:02x}{:02x}{:02x}".format(*getrgb(cell))
    except ValueError:
        raise InputError(f"'{cell}' is not a colour. Write one like #e69f00, or leave it empty.") from None


class ClassTable:
    """Names match in any letter case. A name like ``#ff0000``, from a scribble, also matches a colour."""

    def __init__(self, entries: Mapping[int, tuple[str, str]] | None = None) -> None:
        self._entries: dict[int, tuple[str, str]] = {}
        self._ids: dict[str, int] = {}
        self._own_columns: list[str] = []  # that a user has added to the file
        self._own_cells: dict[int, list[str]] = {}
        for class_id, (name, colour) in sorted((entries or {}).items()):
            self._enter(class_id, name, colour)

    def _enter(self, class_id: int, name: str, colour: str) -> None:
        self._entries[class_id] = name, colour
        self._ids[name.casefold()] = class_id

    @classmethod
    def read(cls, path: Path) -> "ClassTable":
        """The table in a ``classes.csv``, or an empty one if there is no such file."""
        classes = cls()
        if not path.exists():
            return classes
        table = read_rows(path, ("id", "name", "colour", "color"))
        ids, names, colours = table.column("id"), table.column("name"), table.column("colour", "color")
        if not table.header:
            return classes
        if ids is None or names is None:
            raise InputError(f"{path} needs the columns id, name and colour. Add them, or move the file.")
        own = [i for i, title in enumerate(table.header) if title and i not in (ids, names, colours)]
        classes._own_columns = [table.header[column] for column in own]
        for row, cells in table:
            try:
                class_id = classes.define(cells[ids], cells[names], "" if colours is None else cells[colours])
                classes._own_cells[class_id] = [cells[column] for column in own]
            except InputError as error:
                raise table.error(row, str(error)) from None
        return classes

    def define(self, id_cell: str, name: str, colour: str) -> int:
        """Enter a class as somebody typed it. An empty name or colour gets the default."""
        class_id = class_key(id_cell or "missing")
        if isinstance(class_id, str):
            raise InputError(f"the id is {class_id}. Use a whole number from 1 to {MAX_CLASS_ID}.")
        name = _tidy(name) or str(class_id)
        entry = name, _colour(colour) if colour else colour_of(class_id)
        if self._entries.get(class_id, entry) != entry:
            raise InputError(f"the id {class_id} is used twice. Give each class its own.")
        if self._ids.get(name.casefold(), class_id) != class_id and not NUMBER.fullmatch(name):
            raise InputError(f"the name '{name}' is used twice. Give each class its own.")
        self._enter(class_id, *entry)
        return class_id

    def remove(self, class_id: int) -> None:
        self._ids.pop(self._entries.pop(class_id)[0].casefold(), None)

    @property
    def entries(self) -> dict[int, tuple[str, str]]:
        """Name and ``#rrggbb`` colour, by rising id."""
        return dict(sorted(self._entries.items()))

    def find(self, key: ClassKey) -> int | None:
        if not isinstance(key, str):
            return int(key) if key in self._entries else None
        if (name := key.casefold()) in self._ids or not COLOUR.fullmatch(name):
            return self._ids.get(name)
        return next((class_id for class_id, (_, colour) in self.entries.items() if colour == name), None)

    def alias(self, name: str, class_id: int) -> None:
        """Let an earlier name of a class stand for it too, unless another class has taken that name."""
        if class_id in self._entries:
            self._ids.setdefault(name.casefold(), class_id)

    def add(self, keys: Iterable[ClassKey]) -> None:
        """Enter the classes that are new: numbers as they are, then names in sorted order on free ids."""
        new = {key for key in keys if self.find(key) is None}
        for number in (int(key) for key in new if not isinstance(key, str)):
            self._enter(number, str(number), colour_of(number))
        free = (class_id for class_id in range(1, MAX_CLASS_ID + 1) if class_id not in self._entries)
        for _, name in sorted((key.casefold(), key) for key in new if isinstance(key, str)):
            if name.casefold() not in self._ids:
                if (class_id := next(free, None)) is None:
                    raise InputError(f"The labels hold more classes than the limit of {MAX_CLASS_ID}.")
                self._enter(class_id, name, name if COLOUR.fullmatch(name) else colour_of(class_id))

    def id_of(self, key: ClassKey) -> int:
        """A number is its own id; a name must have been added."""
        class_id = self.find(key) if isinstance(key, str) else int(key)
        if class_id is None:
            raise InputError(f"The class '{key}' is not in the table of classes.")
        return class_id

    def text(self) -> str:
        blank = [""] * len(self._own_columns)
        rows = ((i, *entry, *self._own_cells.get(i, blank)) for i, entry in self.entries.items())
        return table_text(("id", "name", "colour", *self._own_columns), rows)

    def save(self, out: Path) -> None:
        """Write what has changed. The names go first, so that a renaming never outruns the old name."""
        path = out / "classes.csv"
        before, names = ClassTable.read(path).entries, known_names(out)
        for entries in (before, self.entries):
            newer = {name.casefold() for name, _ in entries.values()}
            names = {name: own for name, own in names.items() if name.casefold() not in newer}
            names |= {name: class_id for class_id, (name, _) in entries.items()}
        text = json.dumps({name: own for name, own in names.items() if own in self._entries})
        if not (out / NAMES).exists() or (out / NAMES).read_bytes() != text.encode():
            write_text(out / NAMES, text)
        if self.entries != before or not path.exists():
            write_text(path, self.text())
