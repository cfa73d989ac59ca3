"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

PARTIAL = ".texseg-partial-"  # starts the name of whatever is still being written


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def partial_beside(path: Path) -> Path:
    """A fresh name in the same folder, with the same ending, since writers choose a format by it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL}{token_hex(6)}{path.suffix}")


def put_in_place(partial: Path, path: Path) -> None:
    """Rename over ``path``. A folder cannot be replaced in one step, so the old one steps aside first."""
    old = path.rename(partial_beside(path)) if partial.is_dir() and path.is_dir() else None
    partial.replace(path)
    if old:
        remove(old)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Gives a temporary path, which becomes ``path`` if the block succeeds and is removed if not."""
    partial = partial_beside(path)
    try:
        yield partial
        put_in_place(partial, path)
    finally:
        remove(partial)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208  Names are all that is wanted.


def sweep(folder: Path) -> None:
    """Remove what a killed run left half-written in this folder."""
    for name in names_in(folder):
        if name.startswith(PARTIAL):
            remove(folder / name)
