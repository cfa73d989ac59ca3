"""OME-Zarr 0.1 to 0.5, and plain zarr arrays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import ceil, prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import zarr
from zarr.storage import LocalStore

from texseg import limits
from texseg.errors import InputError
from texseg.io.image_files import ZARR_HEADERS
from texseg.io.images.faults import cannot_hold, damaged, decoding
from texseg.io.images.grids import Grid, calibrated
from texseg.io.images.source import Source, check_level, check_piece
from texseg.io.images.stacks import array_source, axes_by_shape, axes_named
from texseg.scene import Window

if TYPE_CHECKING:
    from texseg.settings import Reading

BLOSC_HEADER = 16  # bytes, of which the last four hold the length of the whole chunk
TYPES = {"channel": "c", "time": "t"}  # an axis may have any name if it has one of these types


class _BloscChunks(LocalStore):
    """Blosc trusts the length in a chunk's header, and would decode whatever memory follows a short one."""

    async def get(self, key: str, *arguments: Any, **options: Any) -> Any:
        chunk = await super().get(key, *arguments, **options)
        if chunk is not None and key[-1].isdigit():
            header = chunk[:BLOSC_HEADER].to_bytes()
            if len(chunk) < max(BLOSC_HEADER, int.from_bytes(header[-4:], "little")):
                raise ValueError(f"its chunk {key} is cut short")
        return chunk


def _multiscale(name: str, group: zarr.Group) -> tuple[zarr.Group, dict[str, Any]]:
    """The group that holds the image, which bioformats2raw puts one level down, and its description."""
    attributes: Any = group.attrs.get("ome", group.attrs)
    if attributes.get("multiscales"):
        return group, attributes["multiscales"][0]
    inner = group.get("0")
    if isinstance(inner, zarr.Group) and "1" not in group:
        return _multiscale(name, inner)
    if inner is not None or "plate" in attributes:
        example = "A/1/0" if "plate" in attributes else "0"
        raise InputError(f"{name} holds several images. Give the folder of one, such as {name}/{example}.")
    raise InputError(
        f"{name} is not an OME-Zarr image: it has no 'multiscales'. Give the folder of an image."
    )


def _grid(multiscale: dict[str, Any], axes: list[dict[str, str]], letters: str) -> Grid:
    steps = [*multiscale["datasets"][0].get("coordinateTransformations", ())]
    steps += multiscale.get("coordinateTransformations", ())
    scale = np.prod([np.ones(len(axes)), *(step["scale"] for step in steps if "scale" in step)], axis=0)
    y, x = letters.index("Y"), letters.index("X")
    return calibrated(float(scale[y]), float(scale[x]), axes[y].get("unit"), axes[x].get("unit"))


def _check_stored(name: str, array: Any, source: Source, folder: Path) -> None:
    """A missing chunk is the fill value, but a huge array with next to no chunks only claims its size."""
    check_piece(name, array.chunks[-2:], prod(array.chunks) * array.dtype.itemsize)
    if prod(source.shape) * source.samples * source.dtype.itemsize > limits.MAX_DECODED_BYTES:
        files = prod(source.shape) / prod(sorted(array.shards or array.chunks)[-2:])
        wanted = ceil(limits.MIN_STORED_SHARE * files)
        chunks = (file for file in folder.rglob("[0-9]*") if file.is_file())
        if len(list(islice(chunks, wanted))) < wanted:
            raise cannot_hold(name, source.shape)


def _from_array(path: Path, array: Any, letters: str, reading: "Reading") -> Source:
    if len(letters) != array.ndim:
        raise damaged(path.name, f"it describes {len(letters)} axes and its array has {array.ndim}")
    folder = path / array.path
    if not array.shards and array.compressors and "Blosc" in type(array.compressors[-1]).__name__:
        array = zarr.open_array(_BloscChunks(folder, read_only=True), mode="r")
    source = array_source(path.name, array, letters, reading)
    _check_stored(path.name, array, source, folder)

    def fetch(window: Window, samples: Sequence[int]) -> np.ndarray:
        with decoding(path.name):
            return source.fetch(window, samples)

    return replace(source, fetch=fetch)


def open_zarr(path: Path, reading: "Reading") -> Source:
    name = path.name
    if not any((path / header).is_file() for header in ZARR_HEADERS):
        raise InputError(f"{name} is a folder with no zarr.json or .zgroup, so it is not an OME-Zarr image.")
    root: Any = zarr.open(LocalStore(path, read_only=True), mode="r")
    if isinstance(root, zarr.Array):
        check_level(name, reading.pyramid_level, 1)
        names: Any = getattr(root.metadata, "dimension_names", None) or root.attrs.get(
            "_ARRAY_DIMENSIONS", ()
        )
        return _from_array(path, root, axes_named(names) or axes_by_shape(name, root.shape, reading), reading)

    group, multiscale = _multiscale(name, root)
    datasets = multiscale["datasets"]
    check_level(name, reading.pyramid_level, len(datasets))
    full, level = (group.get(datasets[number]["path"]) for number in (0, reading.pyramid_level))
    if not isinstance(full, zarr.Array) or not isinstance(level, zarr.Array):
        raise damaged(name, "an array that it describes is missing")
    # Before version 0.4 axes are bare names, and before 0.3 they are always these five.
    axes = [{"name": axis} if isinstance(axis, str) else axis for axis in multiscale.get("axes", "tczyx")]
    letters = axes_named([TYPES.get(axis.get("type", ""), axis["name"]) for axis in axes])
    if letters is None:
        raise InputError(f"{name} has no axes named y and x. Export it with those names.")
    return replace(
        _from_array(path, level, letters, reading),
        grid=_grid(multiscale, axes, letters),
        full_shape=(full.shape[letters.index("Y")], full.shape[letters.index("X")]),
    )
