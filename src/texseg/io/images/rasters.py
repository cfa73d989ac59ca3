"""A source as an image: its visible colours, the chosen bands, and which pixels are valid."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np

from texseg import limits
from texseg.errors import InputError
from texseg.io.images.grids import with_pixel_size
from texseg.io.images.source import Source, take_samples
from texseg.raster import ImageInfo, Raster
from texseg.scene import Window

if TYPE_CHECKING:
    from texseg.settings import Reading

EXTREME = 3.39e38  # nodata past this means "the largest float", which programs round in different ways
MASK_PIECE = 2048  # side of the pieces of a full-size mask that are read for a smaller pyramid level


def _any_band(flags: np.ndarray) -> np.ndarray:
    """``flags.any(axis=2)``, which NumPy does ten times slower over so short an axis."""
    found = flags[..., 0].copy()
    for band in range(1, flags.shape[2]):
        found |= flags[..., band]
    return found


def _has_data(values: np.ndarray, nodata: float) -> np.ndarray:
    """Zero, or any 8-bit value, is also an ordinary dark or bright one, so all bands must show it."""
    if values.dtype.kind != "f":
        missing = values == (int(nodata) if nodata == int(nodata) else nodata)
    elif abs(nodata) > EXTREME:
        missing = values > np.float32(EXTREME) if nodata > 0 else values < np.float32(-EXTREME)
    else:
        missing = values == np.float64(nodata).astype(np.promote_types(values.dtype, np.float32))
    return _any_band(~missing) if nodata == 0 or values.itemsize == 1 else ~_any_band(missing)


def colour_samples(source: Source) -> list[int]:
    return [sample for sample in range(source.samples) if sample != source.alpha]


def read_stored(
    source: Source, window: Window, samples: Sequence[int]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Stored values (y, x, sample), and where the file calls them valid (None if it has no way to say)."""
    conditions = []
    if source.alpha is None:
        values = source.read(window, samples)
    else:
        values = source.read(window, [*samples, source.alpha])
        conditions.append(values[..., -1] > 0)
        values = values[..., :-1]
    if source.palette is not None and not source.palette[:, 3].all():
        conditions.append((source.palette[:, 3] > 0).take(values[..., 0], mode="clip"))
    if source.nodata is not None and np.isfinite(source.nodata):
        conditions.append(_has_data(values, source.nodata))
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        conditions.append(~_any_band(~finite))
    if source.mask:
        conditions.append(Mask(replace(source.mask, orientation=source.orientation), source).read(window))
    return values, np.logical_and.reduce(conditions) if conditions else None


def _inverted(values: np.ndarray) -> np.ndarray:
    return 1 - values if values.dtype.kind == "f" else ~values


def _from_cmyk(inks: np.ndarray) -> np.ndarray:
    """R = (1 - C)(1 - K), and likewise G and B."""
    light = _inverted(inks)
    if inks.dtype.kind == "f":
        return light[..., :3] * light[..., 3:4]
    white = np.iinfo(inks.dtype).max
    product = light[..., :3].astype(f"u{2 * inks.itemsize}") * light[..., 3:4].astype(f"u{inks.itemsize}")
    return ((product + white // 2) // white).astype(inks.dtype)


class Mask:
    """A mask on the grid of ``image``. It may also have the size of the image's full-size level."""

    def __init__(self, source: Source, image: Source) -> None:
        self.source, self.shape = source, image.upright(image.shape)
        self.own_shape = source.upright(source.shape)
        if self.own_shape not in (self.shape, image.upright(image.full_shape or image.shape)):
            raise InputError(
                f"{source.name} is {self.own_shape[1]} x {self.own_shape[0]} pixels and {image.name} is "
                f"{self.shape[1]} x {self.shape[0]}. A mask must be the size of its image."
            )

    def _nonzero(self, window: Window) -> np.ndarray:
        source = self.source
        values, valid = read_stored(source, window, colour_samples(source))
        if source.palette is not None and not source.white_is_zero and source.palette[0, :3].min() == 255:
            values = source.palette[:, :3].take(values[..., 0], axis=0, mode="clip")  # white was put first
        used = _any_band(values != 0)
        return used if valid is None else used & valid

    def read(self, window: Window) -> np.ndarray:
        if self.own_shape == self.shape:
            return self._nonzero(window)
        used = np.empty(window.shape, bool)
        down, across = np.divide(self.own_shape, self.shape)
        for piece in window.tiles(max(1, int(MASK_PIECE / down))):
            rows = ((np.arange(piece.top, piece.bottom) + 0.5) * down).astype(int)
            columns = ((np.arange(piece.left, piece.right) + 0.5) * across).astype(int)
            full = self._nonzero(
                Window(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)
            )
            used[piece.relative_to(window).slices] = full[rows - rows[0]][:, columns - columns[0]]
        return used


def _chosen_bands(name: str, count: int, chosen: tuple[int, ...] | None) -> list[int]:
    if chosen and max(chosen) > count:
        raise InputError(
            f"{name} has {count} band(s), so there is no band {max(chosen)}. "
            f"Set `bands` to numbers from 1 to {count}."
        )
    if len(chosen or range(count)) > limits.MAX_BANDS:
        raise InputError(
            f"{name} has {count:,} bands, past the limit of {limits.MAX_BANDS}. "
            "Choose some with the setting `bands`, as in `--set bands=30,20,10`."
        )
    return [band - 1 for band in chosen] if chosen else list(range(count))


class SourceRaster(Raster):
    """The one `Raster` for files and arrays."""

    def __init__(self, source: Source, reading: "Reading", mask: Source | None = None) -> None:
        if max(reading.bands or [0]) == source.samples and source.palette is None:
            source = replace(source, alpha=None)  # GDAL calls any fourth 8-bit band alpha, even infrared
        self.source, self.name = source, source.name
        self._mask = mask and Mask(mask, source)
        self._samples = colour_samples(source)
        self._table = None
        count, dtype = len(self._samples), source.dtype
        if source.palette is not None:
            colours = source.palette[:, :3]
            count, dtype = 1 if (colours == colours[:, :1]).all() and not reading.bands else 3, colours.dtype
        elif source.cmyk:
            count = 3
        self._bands = _chosen_bands(self.name, count, reading.bands)
        if source.palette is not None:
            self._table, self._samples = source.palette[:, self._bands], [0]
        elif not source.cmyk:
            self._samples = [self._samples[band] for band in self._bands]

        grid = source.grid
        if reading.pixel_size:  # the user's width and height are those of the upright image
            grid = with_pixel_size(grid, source.upright(reading.pixel_size), reading.pixel_unit)
        down, across = np.divide(source.full_shape or source.shape, source.shape).tolist()
        grid = grid.coarser(down, across)
        self.info = ImageInfo(
            source.upright(source.shape),
            len(self._bands),
            {"bool": "uint8", "float16": "float32"}.get(dtype.name, dtype.name),
            **asdict(replace(grid, pixel_size=grid.pixel_size and source.upright(grid.pixel_size))),
            downsample=(down + across) / 2,
        )

    def _visible(self, values: np.ndarray) -> np.ndarray:
        if self._table is not None:
            return self._table.take(values[..., 0], axis=0, mode="clip")
        if self.source.cmyk:
            return take_samples(_from_cmyk(values), self._bands)
        if values.dtype == bool:
            return values * np.uint8(255)
        return _inverted(values) if self.source.white_is_zero else values

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        values, valid = read_stored(self.source, window, self._samples)
        if self._mask:
            used = self._mask.read(window)
            valid = used if valid is None else valid & used
        pixels = np.ascontiguousarray(self._visible(values), self.info.dtype)
        return pixels, None if valid is None or valid.all() else valid
