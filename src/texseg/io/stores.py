"""Zarr stores that xarray opens, and that know whether they are whole.

Zarr reads a missing chunk as zeros. So every chunk is written, and the store's attributes list every
file with its size. Scalars are kept as attributes, which spares an array's two files each.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from texseg.errors import InputError
from texseg.io.atomic import atomically

if TYPE_CHECKING:
    import numpy as np

    from texseg.scene import Arrays

FORMAT_VERSION = 1
CHUNK_SIDE = 512  # of maps in pixels; a multiple of the output files' tiles
CHUNK_BYTES = 4 << 20  # of other arrays, which are cut along their first axis


def _chunks(values: "np.ndarray", dims: Sequence[str]) -> tuple[int, ...]:
    shape = [max(size, 1) for size in values.shape]
    if tuple(dims[-2:]) == ("y", "x"):
        return *shape[:-2], *(min(size, CHUNK_SIDE) for size in shape[-2:])
    return -(-shape[0] // (values.nbytes // CHUNK_BYTES + 1)), *shape[1:]


def _array_metadata(values: "np.ndarray", dims: Sequence[str]) -> Any:
    is_text = values.dtype.kind in "UT"
    codecs: list[Any] = [_named("vlen-utf8") if is_text else _named("bytes", endian="little")]
    if values.dtype.kind in "bu" and tuple(dims[-2:]) == ("y", "x"):
        codecs.append(_named("zstd", level=1, checksum=False))
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": "string" if is_text else values.dtype.name,
        "chunk_grid": _named("regular", chunk_shape=_chunks(values, dims)),
        "chunk_key_encoding": _named("default", separator="."),
        "fill_value": "" if is_text else values.dtype.type(0).item(),
        "codecs": [*codecs, {"name": "crc32c"}],
        "dimension_names": list(dims),
    }


def _named(name: str, **configuration: Any) -> dict[str, Any]:
    return {"name": name, "configuration": configuration}


def _group_metadata(attributes: Mapping[str, Any], members: Mapping[str, Any]) -> dict[str, Any]:
    """With the members' metadata consolidated, or xarray would warn at every opening."""
    consolidated = {"kind": "inline", "must_understand": False, "metadata": members}
    return {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": attributes,
        "consolidated_metadata": consolidated,
    }


class StoreWriter:
    """Collects a store's arrays. ``attributes`` takes any JSON.

    Zarr checks the metadata and writes the chunks. Its ``create_array`` and ``consolidate_metadata`` are not
    used, since their many small reads take longer than segmenting an image.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.attributes: dict[str, Any] = {}
        self._contents: dict[str, dict[str, Any]] = {}
        self._nodes: dict[str, Any] = {}

    def _describe(self, path: str, metadata: Mapping[str, Any]) -> None:
        (self.folder / path).mkdir(exist_ok=True)
        (self.folder / path / "zarr.json").write_text(json.dumps(metadata))

    def add(self, section: str, arrays: "Arrays", dims: Mapping[str, Sequence[str]], group: str = "") -> None:
        """Put ``arrays`` in a group, the root by default. `Store.section` gives them back."""
        import numpy as np
        import zarr
        from zarr.storage import LocalStore, StorePath

        contents = self._contents[section] = {"arrays": {}, "scalars": {}}
        for name, given in arrays.items():
            values = np.asarray(given)
            if not values.ndim:
                contents["scalars"][name] = [values.item(), values.dtype.str]
                continue
            if group and group not in self._nodes:
                self._nodes[group] = _group_metadata({}, {})
                self._describe(group, {"zarr_format": 3, "node_type": "group"})
            path = contents["arrays"][name] = f"{group}/{name}".lstrip("/")
            if path in self._nodes:
                raise ValueError(f"The store already has an array called {path}.")
            names = dims.get(name) or [f"{name}_{axis}" for axis in range(values.ndim)]
            metadata = self._nodes[path] = _array_metadata(values, names)
            self._describe(path, metadata)
            place = StorePath(LocalStore(self.folder), path)
            zarr.Array(zarr.AsyncArray(metadata, place, {"write_empty_chunks": True}))[...] = values

    def close(self) -> None:
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        sizes = {path.relative_to(self.folder).as_posix(): path.stat().st_size for path in files}
        own = {"format_version": FORMAT_VERSION, "contents": self._contents, "file_sizes": sizes}
        self._describe("", _group_metadata(self.attributes | own, self._nodes))


@contextmanager
def new_store(path: Path) -> Iterator[StoreWriter]:
    with atomically(path) as partial:
        writer = StoreWriter(partial)
        yield writer
        writer.close()


def read_attributes(path: Path) -> dict[str, Any] | None:
    """The store's attributes, or None if it is missing or any of its files is. Needs no zarr."""
    try:
        attributes: dict[str, Any] = json.loads((path / "zarr.json").read_bytes())["attributes"]
        whole = all((path / name).stat().st_size == size for name, size in attributes["file_sizes"].items())
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return attributes if whole else None


class DamagedStoreError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged or incomplete.")
        self.path = path


class Store:
    """A whole store, open for reading."""

    def __init__(self, path: Path) -> None:
        if (attributes := read_attributes(path)) is None:
            raise DamagedStoreError(path)
        self.path, self.attributes = path, attributes

    def array(self, name: str, selection: Any = ...) -> "np.ndarray":
        import numpy as np
        import zarr

        try:
            values = np.asarray(zarr.open_array(self.path / name, mode="r", zarr_format=3)[selection])
        except (ValueError, RuntimeError, FileNotFoundError):  # a failed checksum, or broken metadata
            raise DamagedStoreError(self.path) from None
        if values.dtype.kind == "T":
            return np.array(values.tolist(), str).reshape(values.shape)
        return np.require(values, requirements=["C", "W"])  # as computed, so that kernels keep one signature

    def section(self, name: str) -> "Arrays":
        import numpy as np

        contents = self.attributes["contents"][name]
        scalars = {name: np.array(*scalar) for name, scalar in contents["scalars"].items()}
        return scalars | {name: self.array(where) for name, where in contents["arrays"].items()}
