"""Sample sheets: a table with a row for each image."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from texseg.errors import InputError
from texseg.io.tables import Table, read_rows

# Each column, with the other names that people give it.
COLUMNS = {
    "image": ("image", "images", "image_path", "image_file", "file", "filename", "file_name", "path"),
    "labels": ("labels", "label_file", "labels_file", "labels_path", "clicks", "label"),
    "truth": ("truth", "ground_truth", "truth_file", "truth_path"),
    "mask": ("mask", "masks", "mask_file", "mask_path"),
    "group": ("group", "groups"),
}
EMPTY = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-"}  # how R, pandas and people write "no file"


class SheetRow(NamedTuple):
    image: Path
    labels: Path | None
    truth: Path | None
    mask: Path | None
    group: str
    problem: str | None


def _find_columns(table: Table) -> dict[str, int]:
    """Other columns are the user's own notes, unless one looks like a slip for a column that is absent."""
    found = {kind: place for kind, names in COLUMNS.items() if (place := table.column(*names)) is not None}
    others = [name for place, name in enumerate(table.columns) if place not in found.values()]
    for kind in COLUMNS:
        alike = [name for name in others if name[:1] == kind[0] and abs(len(name) - len(kind)) <= 1]
        if kind not in found and (slips := get_close_matches(kind, alike, n=1, cutoff=0.75)):
            raise InputError(f"{table.name} has a column '{slips[0]}'. Did you mean '{kind}'? Rename it.")
    if "image" not in found and {"x", "y"} <= set(table.columns):
        raise InputError(
            f"{table.name} holds clicks, not images. Give the images first, and it after --labels."
        )
    if "image" not in found:
        raise InputError(
            f"{table.name} has no column 'image', so it is not a sample sheet. Its header should name "
            "image and, if you have them, labels, truth, mask and group."
        )
    return found


def _path(folder: Path, cell: str) -> Path | None:
    if cell.casefold() in EMPTY:
        return None
    path = folder / os.path.expanduser(cell)  # noqa: PTH111  Path.expanduser fails on a name like ~x.png
    if not os.path.lexists(path):
        path = folder / cell.replace("\\", "/")  # typed on Windows
    return path.parent.resolve() / path.name


def read_sheet(sheet: Path) -> list[SheetRow]:
    """Paths are relative to the sheet. A file that is not there is a problem of its row alone."""
    table = read_rows(sheet, [name for names in COLUMNS.values() for name in names])
    columns = _find_columns(table)
    rows: dict[Path, tuple[int, SheetRow]] = {}
    for number, cells in table:
        texts = dict.fromkeys(COLUMNS, "") | {kind: cells[place] for kind, place in columns.items()}
        group = texts.pop("group")
        paths = {kind: _path(sheet.parent, text) for kind, text in texts.items()}
        if (image := paths["image"]) is None:
            if any(paths.values()) or group:
                raise table.error(number, "it names no image. Fill in that cell or remove the row.")
            continue
        lost = next((kind for kind, path in paths.items() if path and not os.access(path, os.F_OK)), None)
        problem = lost and f"the {lost} file '{texts[lost]}' does not exist. Paths start from {sheet.parent}."
        row = SheetRow(
            image,
            paths["labels"],
            paths["truth"],
            paths["mask"],
            group,
            problem and str(table.error(number, problem)),
        )
        earlier, same = rows.setdefault(image, (number, row))
        if same[:-1] != row[:-1]:
            raise table.error(
                number, f"{image.name} is also in row {earlier}, with other values. Keep one row."
            )
    if not rows:
        raise InputError(f"{sheet.name} lists no image. Add a row for each.")
    return [row for _, row in rows.values()]
