"""Windows of a TIFF, from just the strips or tiles that they touch.

No file stays open between reads, so a thousand images can be open at once and threads share no position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tifffile import COMPRESSION, TIFF, TiffPage

from texseg import limits
from texseg.errors import InputError
from texseg.io.images.decoded import Decoded
from texseg.io.images.faults import cannot_hold, damaged, decoding
from texseg.io.images.source import check_piece, take_samples
from texseg.parallel import thread_map
from texseg.scene import Window

JPEG_END = b"\xff\xd9"
# The most that each scheme can shrink anything.
BEST_RATIO: dict[int, int] = {
    COMPRESSION.NONE: 1,
    COMPRESSION.PACKBITS: 64,
    COMPRESSION.ADOBE_DEFLATE: 1032,
    COMPRESSION.DEFLATE: 1032,
    COMPRESSION.JPEG: 2048,
    COMPRESSION.LZW: 2731,
    COMPRESSION.LZMA: 8192,
    COMPRESSION.ZSTD: 32768,
}
BLOCK_BYTES = 2_000_000  # decoded by a thread in one turn, or read at once from an uncompressed strip


@dataclass(frozen=True)
class Stored:
    """Where one page keeps its segments. Those that are empty are left out of a sparse file."""

    path: Path
    offsets: np.ndarray
    counts: np.ndarray


class Segments:
    """Pages that are laid out like ``page``, as one image with the samples of each in turn."""

    def __init__(self, name: str, page: TiffPage, stored: Sequence[Stored], fill: float) -> None:
        self.name, self.stored, self.fill = name, stored, fill
        self.planes, _, height, width, self.samples = page.shaped
        self.shape, self.dtype = (height, width), np.dtype(page.dtype)
        self.rows = page.tilelength if page.is_tiled else min(page.rowsperstrip, height)
        self.columns = page.tilewidth if page.is_tiled else width
        self.down, self.across = -(-height // self.rows), -(-width // self.columns)
        self.row_bytes = self.columns * self.samples * self.dtype.itemsize
        self.has_jpeg_end = page.compression == COMPRESSION.JPEG and not page.jpegheader
        plain = page.compression == page.predictor == page.fillorder == 1 and not page.is_tiled
        self.is_raw = plain and page.bitspersample == 8 * self.dtype.itemsize
        self.raw_dtype = self.dtype.newbyteorder(page.parent.byteorder)
        self._check(page)
        self._decode: Any = partial(page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader)
        self._decoded = Decoded()

    def _check(self, page: TiffPage) -> None:
        """Refuse from the header alone whatever cannot be decoded in full."""
        if page.compression != COMPRESSION.NONE and page.compression not in TIFF.DECOMPRESSORS:
            scheme = getattr(page.compression, "name", page.compression)
            raise InputError(
                f"{self.name} uses the TIFF compression {scheme}, which texseg cannot decode. "
                "Export it with deflate, LZW or JPEG."
            )
        if not self.is_raw:
            check_piece(self.name, (self.rows, self.columns), self.rows * self.row_bytes)
        samples = 1 if page.is_subsampled else self.samples  # at the least
        total = self.planes * self.down * self.across
        for stored in self.stored:
            if min(len(stored.offsets), len(stored.counts)) < total:
                raise cannot_hold(self.name, self.shape)
            offsets, counts = stored.offsets[:total], stored.counts[:total]
            if (offsets + counts).max() > stored.path.stat().st_size:
                raise damaged(self.name, "its pixels run past the end of the file")
            row, column = np.divmod(np.arange(total) % (self.down * self.across), self.across)
            rows = np.minimum(self.rows, self.shape[0] - row * self.rows)
            columns = np.minimum(self.columns, self.shape[1] - column * self.columns)
            needed = rows * (columns * samples * np.min(page.bitspersample) // 8)
            present = counts > 0
            short = present & (counts < needed / BEST_RATIO.get(page.compression, np.inf))
            if short.any() or not present.any():
                raise cannot_hold(self.name, self.shape)
            is_large = needed.sum() > limits.MAX_DECODED_BYTES
            if is_large and len(np.unique(offsets[present])) < limits.MIN_STORED_SHARE * total:
                raise cannot_hold(self.name, self.shape)

    def _segment(self, file: BinaryIO, stored: Stored, index: int) -> np.ndarray:
        file.seek(stored.offsets[index])
        data = file.read(stored.counts[index])
        # libjpeg would paint the rest of a short segment grey.
        if len(data) < stored.counts[index] or (self.has_jpeg_end and JPEG_END not in data):
            raise damaged(self.name, f"its strip or tile {index} is cut short")
        return self._decode(data, index)[0][0]

    def _raw_rows(self, file: BinaryIO, offset: int, rows: int) -> np.ndarray:
        file.seek(offset)
        values = np.frombuffer(file.read(rows * self.row_bytes), self.raw_dtype)
        return values.reshape(rows, self.columns, self.samples)

    def _paste(
        self, file: BinaryIO, page: int, index: int, window: Window, samples: Sequence[int], out: np.ndarray
    ) -> None:
        """Copy the part of one segment that lies in ``window`` to its place in ``out``."""
        stored = self.stored[page]
        row, column = divmod(index % (self.down * self.across), self.across)
        top, left = row * self.rows, column * self.columns
        area = Window(top, left, min(top + self.rows, self.shape[0]), min(left + self.columns, self.shape[1]))
        part = area.clip(window)
        target = out[part.relative_to(window).slices]
        if not stored.counts[index]:
            target[:] = self.fill
        elif self.is_raw:
            step = max(1, BLOCK_BYTES // self.row_bytes)
            for start in range(0, len(target), step):
                block = target[start : start + step]
                offset = stored.offsets[index] + (part.top - top + start) * self.row_bytes
                values = self._raw_rows(file, offset, len(block))
                block[:] = take_samples(values[:, part.left : part.right], samples)
        else:
            decode = partial(self._segment, file, stored, index)
            size = self.rows * self.row_bytes
            values = decode() if part == area else self._decoded.get((page, index), size, decode)
            target[:] = take_samples(values[part.relative_to(area).slices], samples)

    def fetch(self, window: Window, samples: Sequence[int]) -> np.ndarray:
        out = np.empty((*window.shape, len(samples)), self.dtype)
        rows = range(window.top // self.rows, -(-window.bottom // self.rows))
        columns = range(window.left // self.columns, -(-window.right // self.columns))
        touched = [row * self.across + column for row in rows for column in columns]
        turn = max(1, BLOCK_BYTES // (self.rows * self.row_bytes))
        layers = [sample // self.samples for sample in samples]  # a layer is one plane of one page
        starts = [place for place, layer in enumerate(layers) if not place or layer != layers[place - 1]]

        def fill(job: tuple[int, int, int]) -> None:
            start, stop, first = job
            page, plane = divmod(layers[start], self.planes)
            own = [sample % self.samples for sample in samples[start:stop]]
            with decoding(self.name), self.stored[page].path.open("rb") as file:
                for index in touched[first : first + turn]:
                    index += plane * self.down * self.across
                    self._paste(file, page, index, window, own, out[..., start:stop])

        runs = zip(starts, [*starts[1:], len(samples)], strict=True)
        thread_map(fill, [(*run, first) for run in runs for first in range(0, len(touched), turn)])
        return out
