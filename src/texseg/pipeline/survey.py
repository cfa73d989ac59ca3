"""Facts about the input files and about texseg's own code, remembered from one run to the next."""

import ast
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import texseg
from texseg.errors import InputError
from texseg.io.atomic import write_text
from texseg.io.listing import source_files
from texseg.pipeline.jobs import key_of

PACKAGE = Path(texseg.__file__).parent
NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "opencv-python-headless", "scikit-image")
SETTLED_NANOSECONDS = 2_000_000_000  # the coarsest file clock: a younger file could change unnoticed


def signature(path: Path) -> list[int]:
    """Changes whenever the file does. The change time cannot be set back, as the modification time can."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def state_of(source: Path) -> str:
    """The `signature` of every file of an input, for a job to check that it read what was planned."""
    return key_of([signature(path) for path in source_files(source)])


def _imports(nodes: list[Any]) -> Iterator[str]:
    """The modules that these statements may import when they run."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names))
        elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            for part in ("body", "orelse", "handlers", "finalbody", "cases"):
                yield from _imports(getattr(node, part, []))


class Survey:
    """The index is only a shortcut: every entry is checked against the files before it is used."""

    def __init__(self, out: Path) -> None:
        self._path = out / "cache" / "texseg-index.json"
        try:
            self._old = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            self._old = {}
        self._used: dict[str, Any] = {}
        self._files: dict[Path, str] = {}
        self._code: dict[tuple[str, ...], str] = {}

    def save(self) -> None:
        if self._used.keys() - self._old.keys():
            write_text(self._path, json.dumps(self._used))

    def remember(self, depends_on: Any, compute: Callable[[], Any]) -> Any:
        """The JSON that ``compute`` gives, which ``depends_on`` wholly decides."""
        key = key_of(depends_on)
        if key not in self._used:
            self._used[key] = self._old[key] if key in self._old else json.loads(json.dumps(compute()))
        return self._used[key]

    def _file_digest(self, path: Path) -> str:
        if path not in self._files:
            status = signature(path)
            if time.time_ns() - status[-1] < SETTLED_NANOSECONDS:
                self._files[path] = content_digest(path)
            else:
                self._files[path] = self.remember([os.fspath(path), status], lambda: content_digest(path))
        return self._files[path]

    def digest(self, source: Path | None) -> str | None:
        """Of an input's content, and of the endings of its names, which say how it is read."""
        if source is None:
            return None
        try:
            base = source if source.is_dir() else None
            names = [(path.relative_to(base) if base else path.suffix, path) for path in source_files(source)]
            return key_of([(name, self._file_digest(path)) for name, path in names])
        except OSError as error:
            raise InputError(f"{source} cannot be read: {error.strerror}. Check the file.") from None

    def _imported_by(self, path: Path) -> list[str]:
        def parse() -> list[str]:
            return [
                name for name in _imports(ast.parse(path.read_bytes()).body) if name.startswith("texseg.")
            ]

        return self.remember(["imports", self._file_digest(path)], parse)

    @cached_property
    def _modules(self) -> dict[str, list[Path]]:
        """Each module's source, then its data: fitted weights with its stem, or a package's templates."""
        files = sorted(path for path in PACKAGE.rglob("*.*") if path.suffix not in (".pyc", ".nbi", ".nbc"))
        modules: dict[str, list[Path]] = {}
        for path in sorted(files, key=lambda path: path.suffix != ".py"):
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            if path.suffix == ".py":
                modules[".".join(parts).removesuffix(".__init__")] = [path]
            elif "__pycache__" not in parts:
                owners = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
                modules[next(owner for owner in owners if owner in modules)].append(path)
        return modules

    def code(self, *modules: str) -> str:
        """A digest of these modules and of all of texseg that they import."""
        if modules not in self._code:
            reached, waiting = set(), list(modules)
            while waiting:
                if (name := waiting.pop()) in self._modules and name not in reached:
                    reached.add(name)
                    waiting += self._imported_by(self._modules[name][0])
            files = (path for name in sorted(reached) for path in self._modules[name])
            self._code[modules] = key_of([self._file_digest(path) for path in files])
        return self._code[modules]

    @cached_property
    def libraries(self) -> dict[str, str]:
        return {name: version(name) for name in NUMERICAL_LIBRARIES}
