"""The images of a run, from a file, a folder or a sample sheet, each with its labels, truth and mask."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from texseg.errors import InputError
from texseg.io.image_files import (
    FOREIGN_SUFFIXES,
    IMAGE_SUFFIXES,
    SHAPE_SUFFIXES,
    is_zarr,
    source_files,
    stem_of,
)

__all__ = ["Entry", "list_entries", "source_files"]

SHEET_SUFFIXES = {".csv", ".tsv", ".txt"}
PARTNER_SUFFIXES = {
    "labels": IMAGE_SUFFIXES | SHEET_SUFFIXES | SHAPE_SUFFIXES | {".zip"},
    "truth": IMAGE_SUFFIXES | {".mat"},
    "mask": IMAGE_SUFFIXES,
}
# What people add to an image's name when they save its labels.
LABEL_WORD = r"(annotation|click|label|point|roi|roiset|scribble|training)s?"
LABEL_AFFIX = re.compile(rf"^{LABEL_WORD}[ ._-]+|[ ._-]+{LABEL_WORD}$")


@dataclass(frozen=True)
class Entry:
    """One image. Its ``stem`` is unique in the run and names its outputs."""

    stem: str
    image: Path
    labels: Path | None = None
    truth: Path | None = None
    mask: Path | None = None
    group: str = ""
    problem: str | None = None  # why this image cannot be run; the others can


def _located(path: Path, what: str) -> Path:
    """Absolute, but a link keeps its own name, which is the one that partners share."""
    path = path.expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path of the {what}.")
    return path.resolve() if path.is_dir() and not is_zarr(path) else path.parent.resolve() / path.name


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not is_zarr(path)


def _files(folder: Path, suffixes: Container[str], ignore: Container[Path]) -> list[Path]:
    """Hidden files, such as the ``._x.png`` that macOS leaves, and subfolders are passed over."""
    try:
        with os.scandir(folder) as items:
            found = sorted((item.name, item.is_dir()) for item in items if item.name[0] != ".")
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None
    paths = ((folder / name, is_dir) for name, is_dir in found)
    return [
        path
        for path, is_dir in paths
        if (suffix := path.suffix.lower()) in suffixes
        and is_dir == (suffix == ".zarr")
        and path not in ignore
    ]


def _folded(stem: str) -> str:
    """What a name is to macOS and Windows, which tell apart neither letter case nor forms of an accent."""
    return unicodedata.normalize("NFKC", stem).casefold()


def _names(paths: Iterable[Path]) -> str:
    paths = list(paths)
    distinct = len({path.name for path in paths}) == len(paths)
    return " and ".join(path.name if distinct else str(path) for path in paths)


def _ignores_case(path: Path) -> bool:
    twin = path.with_name(path.name.swapcase())
    return path.exists() and twin.exists() and twin.samefile(path)


def _one_for_each_stem(entries: Sequence[Entry]) -> list[Entry]:
    """Images whose outputs would overwrite one another become one entry with a problem."""
    cases = Counter(_folded(entry.stem) for entry in entries)
    by_stem = defaultdict(list)
    for entry in entries:
        folded = _folded(entry.stem)
        by_stem[folded if cases[folded] > 1 and _ignores_case(entry.image) else entry.stem].append(entry)
    unique = []
    for first, *others in by_stem.values():
        if others:
            names = _names(entry.image for entry in (first, *others))
            problem = f"{names} would both write outputs named '{first.stem}'. Rename or move one."
            first = replace(first, problem=problem)
        unique.append(first)
    return sorted(unique, key=lambda entry: entry.stem)


def _pair(entries: Sequence[Entry], kind: str, files: Iterable[Path]) -> list[Entry]:
    """``a.csv`` and ``a.png.csv`` belong to ``a.png``, as does ``A.csv`` if no image is named ``A``."""
    images = {entry.image for entry in entries}
    owners = {entry.image.name: entry.stem for entry in entries} | {
        entry.stem: entry.stem for entry in entries
    }
    cases = Counter(_folded(entry.stem) for entry in entries)
    loosely = {_folded(name): stem for name, stem in owners.items() if cases[_folded(stem)] == 1}
    candidates = defaultdict(list)
    for file in files:
        if file not in images:
            candidates[owners.get(stem_of(file)) or loosely.get(_folded(stem_of(file)))].append(file)
    paired = []
    for entry in entries:
        found = [] if getattr(entry, kind) else candidates[entry.stem]
        if len(found) > 1:
            problem = f"{_names(found)} could both be the {kind} of {entry.image.name}. Keep only one."
            entry = replace(entry, problem=entry.problem or problem)
        paired.append(_with(entry, kind, found[0]) if len(found) == 1 else entry)
    return paired


def _with(entry: Entry, kind: str, file: Path) -> Entry:
    """A sample sheet's own cell goes before an option."""
    partner: dict[str, Any] = {kind: getattr(entry, kind) or file}
    return replace(entry, **partner)


def _flag_misnamed_labels(entries: Sequence[Entry], files: Iterable[Path]) -> list[Entry]:
    """Beside ``a.csv``, a ``b_clicks.csv`` would be left out of a pooled model without a word."""
    used = {path for entry in entries for path in (entry.image, entry.labels)}
    strays = {LABEL_AFFIX.sub("", _folded(stem_of(file))): file for file in files if file not in used}
    flagged = []
    for entry in entries:
        stray = strays.get(_folded(entry.stem))
        if stray and _folded(stem_of(stray)) != _folded(entry.stem) and not (entry.labels or entry.problem):
            problem = (
                f"{stray.name} looks like the labels of {entry.image.name}, but is not named after it. "
                f"Rename it to {entry.stem}{stray.suffix}, or move it."
            )
            entry = replace(entry, problem=problem)
        flagged.append(entry)
    return flagged


def _add_partners(entries: Sequence[Entry], kind: str, path: Path, ignore: Container[Path]) -> list[Entry]:
    if _is_folder(path):
        files = _files(path, PARTNER_SUFFIXES[kind], ignore)
        paired = _pair(entries, kind, files)
        some_labels = kind == "labels" and any(entry.labels for entry in paired)
        return _flag_misnamed_labels(paired, files) if some_labels else paired
    if len(entries) == 1:
        return [_with(entries[0], kind, path)]
    if kind == "mask":
        return [_with(entry, kind, path) for entry in entries]
    paired = _pair(entries, kind, [path])
    if not any(getattr(entry, kind) == path for entry in paired):
        raise InputError(
            f"{path.name} is one file for {len(entries)} images, and none of them has its name. "
            f"Name it after its image, or give a folder with the {kind} of each."
        )
    return paired


def _in_folder(folder: Path, partners: Container[Path], ignore: Container[Path]) -> list[Entry]:
    files = [
        file for file in _files(folder, IMAGE_SUFFIXES | FOREIGN_SUFFIXES, ignore) if file not in partners
    ]
    if not files:
        raise InputError(
            f"There is no image in {folder}. Give the folder that holds the PNG, JPEG, TIFF, SVS or OME-Zarr "
            "files themselves, or a sample sheet that lists those in subfolders. Labels go after --labels."
        )
    return [Entry(stem_of(file), file) for file in files]


def _in_sheet(sheet: Path) -> list[Entry]:
    from texseg.io.sheets import read_sheet

    rows = read_sheet(sheet)
    folders = defaultdict(set)
    for row in rows:
        folders[_folded(stem_of(row.image))].add(row.image.parent)
    entries = []
    for row in rows:
        stem = stem_of(row.image)
        if len(homes := folders[_folded(stem)]) > 1:  # one name in several folders: those tell them apart
            shared = len(Path(os.path.commonpath(homes)).parts)
            stem = "_".join([*row.image.parent.parts[shared:], stem])
        entries.append(Entry(stem, *row))
    return entries


def list_entries(
    images: Path,
    labels: Path | None = None,
    truth: Path | None = None,
    mask: Path | None = None,
    ignore: Container[Path] = (),
) -> list[Entry]:
    """The images, sorted by stem, with absolute paths. Files of ``ignore`` are passed over in folders.

    A partner is a folder, whose files pair with images by stem, or one file: for the only image, for the
    image of its stem or, if it is a mask, for all.
    """
    given = {"labels": labels, "truth": truth, "mask": mask}
    partners = {kind: _located(path, kind) for kind, path in given.items() if path is not None}
    images = _located(images, "images")
    if _is_folder(images):
        entries = _in_folder(images, set(partners.values()), ignore)
    elif images.suffix.lower() in SHEET_SUFFIXES:
        entries = _in_sheet(images)
    else:
        entries = [Entry(stem_of(images), images)]
    entries = _one_for_each_stem(entries)
    for kind, path in partners.items():
        entries = _add_partners(entries, kind, path, ignore)
    return entries
