"""Zarr stores that xarray opens, and that know whether they are whole.

Zarr reads a missing chunk as zeros. So every chunk is written, and the store's attributes list every
file with its size. Scalars are kept as attributes, which spares an array's two files each.
"""

import json
import warnings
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


class StoreWriter:
    """Collects a store's arrays. ``attributes`` takes any JSON."""

    def __init__(self, folder: Path) -> None:
        import zarr

        self.folder = folder
        self.attributes: dict[str, Any] = {}
        self._root = zarr.create_group(folder)
        self._contents: dict[str, dict[str, Any]] = {}

    def add(self, section: str, arrays: "Arrays", dims: Mapping[str, Sequence[str]], group: str = "") -> None:
        """Put ``arrays`` in a group, the root by default. `Store.section` gives them back."""
        import numpy as np
        import zarr
        from zarr.codecs import Crc32cCodec, ZstdCodec

        contents = self._contents[section] = {"arrays": {}, "scalars": {}}
        for name, given in arrays.items():
            values = np.asarray(given)
            if not values.ndim:
                contents["scalars"][name] = [values.item(), values.dtype.str]
                continue
            path = contents["arrays"][name] = f"{group}/{name}".lstrip("/")
            names = dims.get(name) or [f"{name}_{axis}" for axis in range(values.ndim)]
            is_map = values.dtype.kind in "bu" and tuple(names[-2:]) == ("y", "x")
            is_text = values.dtype.kind in "UT"
            array = zarr.create_array(
                self._root.store,
                name=path,
                shape=values.shape,
                dtype=str if is_text else values.dtype,
                chunks=_chunks(values, names),
                compressors=[ZstdCodec(level=1), Crc32cCodec()] if is_map else [Crc32cCodec()],
                dimension_names=names,
                chunk_key_encoding={"name": "default", "separator": "."},
                config={"write_empty_chunks": True},
            )
            array[...] = values

    def close(self) -> None:
        import zarr

        files = [path for path in self.folder.rglob("*") if path.is_file()]
        sizes = {path.relative_to(self.folder).as_posix(): path.stat().st_size for path in files}
        del sizes["zarr.json"]
        own = {"format_version": FORMAT_VERSION, "contents": self._contents, "file_sizes": sizes}
        self._root.update_attributes(self.attributes | own)
        # Without it xarray warns at every opening. Zarr's own warning is that other readers may ignore it.
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
        zarr.consolidate_metadata(self._root.store)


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
