"""Which files in the output folder are texseg's own. It replaces or removes no others.

A file is texseg's own while its content is what texseg wrote, so a result that a user has edited is safe
too. The record is kept outside the cache, which may be deleted, in one file for each job that publishes.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from texseg.errors import InputError
from texseg.io.atomic import names_in, partial_beside, put_in_place, remove, write_text
from texseg.pipeline.jobs import key_of
from texseg.pipeline.survey import content_digest

LEDGERS = ".texseg/written"
RETIRED = "removed"  # takes the results of an image that is gone, or whose name another has taken


def _digest(path: Path) -> str:
    if path.is_dir():
        files = sorted(own for own in path.rglob("*") if own.is_file() and own.name != ".DS_Store")
        return key_of([(own.relative_to(path).as_posix(), content_digest(own)) for own in files])
    return content_digest(path)


def stamp(path: Path) -> list[int] | None:
    """A quick sign that a job's published file is still there, unchanged."""
    if not path.exists():
        return None
    files = [own.stat() for own in path.rglob("*") if own.is_file()] if path.is_dir() else [path.stat()]
    return [sum(own.st_size for own in files), max((own.st_mtime_ns for own in files), default=0)]


class Ledger:
    """The files of one ``owner``, by their paths in the output folder."""

    def __init__(self, out: Path, owner: str) -> None:
        self.out, self._path = out, out / LEDGERS / f"{owner}.json"
        try:
            record = json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            record = {"origin": None, "digests": {}}
        self.origin: str | None = record["origin"]  # the image that they were made from
        self._digests: dict[str, list[str]] = record["digests"]

    @staticmethod
    def owners(out: Path) -> list[str]:
        return [name.removesuffix(".json") for name in names_in(out / LEDGERS) if not name.startswith(".")]

    def _save(self) -> None:
        write_text(self._path, json.dumps({"origin": self.origin, "digests": self._digests}))

    def _owns(self, name: str) -> bool:
        path = self.out / name
        return name in self._digests and path.exists() and _digest(path) in self._digests[name]

    def is_intact(self) -> bool:
        return bool(self._digests) and all(map(self._owns, self._digests))

    def check(self, name: str) -> None:
        """Refuse if someone else's file has this name."""
        path = self.out / name
        if (path.exists() or path.is_symlink()) and not self._owns(name):
            state = (
                "was changed after texseg wrote it" if name in self._digests else "was not written by texseg"
            )
            raise InputError(f"{path} {state}, so it is left alone. Move or delete it, or use another --out.")

    @contextmanager
    def publishing(self, origin: str | None = None) -> Iterator["Publication"]:
        """The block's files replace all of this owner's, once every one of them is complete."""
        publication = Publication(self.out)
        try:
            yield publication
            self._commit(publication.partials, origin)
        finally:
            for partial in publication.partials.values():
                remove(partial)

    def _commit(self, partials: Mapping[str, Path], origin: str | None) -> None:
        new = {name: _digest(partial) for name, partial in partials.items()}
        same = {name for name in new if (self.out / name).exists() and _digest(self.out / name) == new[name]}
        for name in new.keys() - same:
            self.check(name)
        if self.origin not in (None, origin) and new.keys() - same:  # another image of the same name
            self.withdraw(keep=True)
            same = set()
        # Old and new content both count as texseg's until the renames are done, in case it is killed.
        self.origin = origin
        for name, digest in new.items():
            self._digests[name] = [*self._digests.get(name, []), digest][-8:]
        self._save()
        for name in new.keys() - same:
            put_in_place(partials[name], self.out / name)
        if superseded := self._digests.keys() - new.keys():
            for name in filter(self._owns, superseded):
                remove(self.out / name)
            self._digests = {name: self._digests[name] for name in new}
            self._save()

    def withdraw(self, *, keep: bool) -> None:
        """Take away this owner's files: into the folder `RETIRED` with ``keep``, else for good."""
        for name in filter(self._owns, self._digests):
            if not keep:
                remove(self.out / name)
                continue
            places = (self.out / RETIRED / str(number) / name for number in count(1))
            place = next(place for place in places if not place.exists())
            place.parent.mkdir(parents=True, exist_ok=True)
            (self.out / name).rename(place)
        self._path.unlink(missing_ok=True)


class Publication:
    def __init__(self, out: Path) -> None:
        self._out = out
        self.partials: dict[str, Path] = {}

    def path(self, name: str) -> Path:
        """Where to write the file that will become ``name``."""
        self.partials[name] = partial_beside(self._out / name)
        return self.partials[name]

    def stamps(self) -> dict[str, list[int] | None]:
        """For a job's ``published`` attribute, after the block: it reruns if one of its files changes."""
        return {name: stamp(self._out / name) for name in self.partials}
