"""TIFF, with OME-TIFF, ImageJ and slides: which pages make the image, and what their samples mean."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage, TiffPageSeries, imread

from texseg import limits
from texseg.errors import InputError
from texseg.io.images.decoded import Decoded, decoded_whole
from texseg.io.images.faults import damaged, decoding
from texseg.io.images.source import (
    ORIENTATIONS,
    Source,
    check_level,
    check_piece,
    check_size,
    grey_palette,
    pick_plane,
)
from texseg.io.images.stacks import array_source, select_planes
from texseg.io.images.tiff_calibration import pixel_grid
from texseg.io.images.tiff_segments import Segments, Stored

if TYPE_CHECKING:
    from texseg.settings import Reading

ORIENTATION, GDAL_NODATA = 274, 42113  # tags
GEO_TAGS = ("GeoKeyDirectoryTag", "ModelTiepointTag", "ModelTransformationTag")
BESIDE_THE_IMAGE = ("label", "macro", "thumbnail", "overview", "label image", "macro image")  # on a slide
# tifffile logs these and carries on with the pages that it could find.
LOST_PAGES = ("invalid page offset", "corrupted tag list", "invalid offset to first page")
JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
DIRECT = (  # tifffile returns these as they are stored
    PHOTOMETRIC.MINISWHITE,
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.PALETTE,
    PHOTOMETRIC.MASK,
    PHOTOMETRIC.SEPARATED,
)


def _check_plane_count(name: str, tiff: TiffFile) -> None:
    """tifffile makes a list of all the planes that OME-XML describes, whether they are there or not."""
    xml = tiff.ome_metadata or ""
    counts = [
        prod(map(int, re.findall(r'Size[ZTC]="(\d+)', tag))) for tag in re.findall(r"Pixels\s[^>]*", xml)
    ]
    if (planes := max([sum(counts), *map(int, re.findall(r'PlaneCount="(\d+)', xml))])) > limits.MAX_PLANES:
        raise InputError(
            f"{name} describes {planes:,} planes, past the limit of {limits.MAX_PLANES:,}. Export fewer."
        )


def _main_series(name: str, tiff: TiffFile, reading: "Reading") -> int:
    """The largest image in the file. Several of about that size are chosen among like a stack."""
    areas = [
        0 if own.keyframe.is_mask or own.name.lower() in BESIDE_THE_IMAGE else prod(own.keyframe.shaped[2:4])
        for own in tiff.series
    ]
    large = [index for index, area in enumerate(areas) if 2 * area > max(areas)] or [0]
    if len(large) > 1 and "Z" in tiff.series[large[0]].axes:
        raise InputError(f"{name} holds {len(large)} separate Z stacks. Export the one to segment.")
    return large[pick_plane(name, "separate images", len(large), "z", reading.z)]


def _stored(page: Any) -> Stored:
    offsets, counts = np.array(page.dataoffsets, np.int64), np.array(page.databytecounts, np.int64)
    return Stored(Path(page.parent.filehandle.path), offsets, counts)


def _pages(name: str, series: TiffPageSeries, reading: "Reading") -> list[Stored]:
    """The page of each channel, in the chosen plane."""
    page = series.keyframe
    if page.imagedepth > 1:
        raise InputError(f"{name} is a volume with its Z planes in one page. Export one plane.")
    axes = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1]
    while axes and prod(size for _, size in axes) > series.size // page.size:
        axes.pop()  # these lie within a page
    shape = [size for _, size in axes]
    if prod(shape) * page.size != series.size:
        raise damaged(name, "its pages do not match the shape in its description")
    index = select_planes(name, [axis for axis, _ in axes], shape, reading)
    numbers = np.arange(prod(shape)).reshape(shape)[index].ravel().tolist()
    if series.is_truncated:  # ImageJ describes only the first plane of a stack past 4 GB
        first = _stored(page)
        return [replace(first, offsets=first.offsets + number * page.nbytes) for number in numbers]
    pages = [series[number] for number in numbers]
    if any(own is None for own in pages):
        raise InputError(f"{name} lacks planes that it describes. Put all files of the set in one folder.")
    return [_stored(own) for own in pages]


def _nodata(page: TiffPage) -> float | None:
    text = page.tags.valueof(GDAL_NODATA)
    return float(text.replace(",", ".")) if text and text.strip() else None


def _palette(page: TiffPage) -> np.ndarray | None:
    colormap = page.colormap if page.photometric == PHOTOMETRIC.PALETTE else None
    if colormap is not None and colormap.shape[1] >= 2**page.bitspersample:
        # These are 8-bit colours times 256 or 257, though a few writers leave them as they are.
        colours = colormap.T >> (8 if colormap.max() > 255 else 0)
        return np.column_stack([colours, np.full(len(colours), 255)]).astype(np.uint8)
    if page.samplesperpixel == 1 and page.bitspersample < 8:
        return grey_palette(page.bitspersample)[:: -1 if page.photometric == PHOTOMETRIC.MINISWHITE else 1]
    return None


def _alpha(page: TiffPage) -> int | None:
    kinds = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    first = page.samplesperpixel - len(page.extrasamples)
    return next((first + n for n, kind in enumerate(page.extrasamples) if kind in kinds and first > 0), None)


def _from_pages(name: str, page: TiffPage, stored: Sequence[Stored]) -> Source:
    nodata = _nodata(page)
    with np.errstate(all="ignore"):
        fill = np.array(nodata or 0).astype(page.dtype).item()
    segments = Segments(name, page, stored, fill)
    samples = len(stored) * page.samplesperpixel
    source = Source(name, segments.shape, samples, segments.dtype, segments.fetch, nodata=nodata)
    if len(stored) > 1:  # the colours of channels are only a way to display them
        return source
    return replace(
        source,
        palette=_palette(page),
        white_is_zero=page.photometric == PHOTOMETRIC.MINISWHITE,
        cmyk=page.photometric == PHOTOMETRIC.SEPARATED and samples - len(page.extrasamples) == 4,
        alpha=_alpha(page),
    )


def _through_libtiff(path: Path, page: TiffPage, stored: Sequence[Stored]) -> Source:
    """Lab, and YCbCr without JPEG, which tifffile neither upsamples nor converts."""
    import imagecodecs

    if page.photometric not in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) or len(stored) > 1 or page.index != 0:
        space = getattr(page.photometric, "name", page.photometric)
        raise InputError(f"{path.name} is in the colour space {space}. Export it as RGB or grey.")
    shape = page.imagelength, page.imagewidth
    Segments(path.name, page, stored, 0)  # checks that the pixels are there
    check_piece(path.name, shape, 4 * prod(shape))
    # libtiff makes the flips of an orientation and never the turn, so they are undone here.
    rows, columns, _ = ORIENTATIONS[(int(page.tags.valueof(ORIENTATION, 1)) - 1) % 4 + 1]

    def decode() -> np.ndarray:
        data = path.read_bytes()
        if page.compression not in JPEG:  # libtiff would pass over a damaged strip
            for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True):
                TIFF.DECOMPRESSORS[page.compression](data[offset : offset + count])
        rgba = imagecodecs.tiff_decode(data, asrgb=True)
        return rgba[:: -1 if rows else 1, :: -1 if columns else 1]

    return Source(path.name, shape, 3, np.dtype(np.uint8), decoded_whole(path.name, 4 * prod(shape), decode))


def _axes_across_pages(series: TiffPageSeries, reading: "Reading") -> str | None:
    """The axes of an array that tifffile saved with pages that are not its planes, else None.

    It cuts (y, x, band) into a narrow page for each row, and takes a stack of three for RGB.
    """
    axes, shape = series.axes, series.shape
    if series.kind != "shaped" or not {"Y", "X"} <= set(axes):
        return None
    if axes == "QYX" and reading.z is None and shape[2] < min(*shape[:2], limits.MAX_BANDS + 1):
        return "YXC"
    pages = series.size // series.keyframe.size
    long = [(axis, prod(shape[: place + 1]) > pages) for place, axis in enumerate(axes) if shape[place] > 1]
    misplaced = any(axis in ("ZT" if in_page else "YX") for axis, in_page in long)
    return axes if misplaced or axes.index("X") < axes.index("Y") else None


class _WholeSeries:
    """A series that is decoded in full when it is first sliced."""

    def __init__(self, path: Path, number: int, series: TiffPageSeries) -> None:
        check_piece(path.name, (series.sizes["height"], series.sizes["width"]), series.nbytes)
        self.name, self.shape, self.dtype, self.size = path.name, series.shape, series.dtype, series.nbytes
        self.decode, self.decoded = partial(imread, path, series=number), Decoded()

    def __getitem__(self, key: Any) -> np.ndarray:
        with decoding(self.name):
            return self.decoded.get(0, self.size, self.decode)[key]


def _own_mask(name: str, tiff: TiffFile, shapes: Sequence[tuple[int, int]]) -> Source | None:
    """The mask page of the first of ``shapes`` that has one."""
    pages = [level.keyframe for series in tiff.series for level in series.levels if level.keyframe.is_mask]
    page = next((page for shape in shapes for page in pages if page.shaped[2:4] == shape), None)
    return None if page is None else _from_pages(name, page, [_stored(page)])


def _open_series(path: Path, tiff: TiffFile, number: int, reading: "Reading") -> Source:
    name, levels = path.name, tiff.series[number].levels
    check_level(name, reading.pyramid_level, len(levels))
    series, full = levels[reading.pyramid_level], levels[0].keyframe
    page = series.keyframe
    if axes := _axes_across_pages(series, reading):
        source = array_source(name, _WholeSeries(path, number, series), axes, reading)
        return replace(source, grid=pixel_grid(tiff, full, number))
    check_size(name, (page.imagelength, page.imagewidth))
    if page.dtype is None:
        raise InputError(
            f"{name} has {page.bitspersample}-bit samples of an unusual type. Export it as 16-bit."
        )
    stored = _pages(name, series, reading)
    jpeg_gives_rgb = (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression in JPEG and page.planarconfig == 1
    )
    if page.photometric in DIRECT or jpeg_gives_rgb or tiff.is_svs:
        source = _from_pages(name, page, stored)
    else:
        source = _through_libtiff(path, page, stored)
    full_shape = full.imagelength, full.imagewidth
    return replace(
        source,
        alpha=None if series.kind == "shaped" and "C" in series.axes else source.alpha,  # named as a channel
        mask=_own_mask(name, tiff, [source.shape, full_shape]),
        orientation=int(full.tags.valueof(ORIENTATION, 1)),
        grid=pixel_grid(tiff, full, number),
        full_shape=full_shape,
    )


def open_tiff(path: Path, reading: "Reading") -> tuple[Source, bool]:
    """The image, and whether its tags place it on a map."""
    with decoding(path.name) as logged, TiffFile(path) as tiff:
        _check_plane_count(path.name, tiff)
        if not tiff.series or any(sign in line for line in logged for sign in LOST_PAGES):
            raise damaged(path.name, "some of its pages are missing")
        source = _open_series(path, tiff, _main_series(path.name, tiff, reading), reading)
        return source, any(tag in tiff.pages.first.tags for tag in GEO_TAGS)
