"""PNG, through libpng, which keeps 16-bit colour and checks that every row is there."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from texseg.io.images.decoded import decoded_whole
from texseg.io.images.faults import cannot_hold, damaged
from texseg.io.images.source import Source, check_piece, check_size, grey_palette

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
HEADER = struct.Struct(">IIBB3s")  # width, height, bits, colour type, and the methods of coding
DEFLATE_RATIO = 1032  # the most that deflate can shrink anything
EXIF_ORIENTATION = 274


def _chunks(name: str, file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The type and length of each chunk, with ``file`` at its content."""
    position, size = len(SIGNATURE), os.fstat(file.fileno()).st_size
    while position + 12 <= size:
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        position += length + 12
        if kind == b"IEND":
            return
        if position <= size:
            yield kind, length
    raise damaged(name, "it ends before its last chunk")


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def _orientation(exif: bytes) -> int:
    from PIL import Image

    tags = Image.Exif()
    with suppress(Exception):  # viewers show an image with unreadable EXIF as it is stored
        tags.load(exif)
        return int(tags[EXIF_ORIENTATION])
    return 1


def _palette(found: dict[bytes, bytes], bits: int, colour_type: int) -> np.ndarray | None:
    transparency = found.get(b"tRNS", b"")
    if colour_type == INDEXED:
        colours = np.frombuffer(found[b"PLTE"], np.uint8).reshape(-1, 3)
        opacity = np.frombuffer(transparency.ljust(len(colours), b"\xff"), np.uint8, len(colours))
        return np.column_stack([colours, opacity])
    if bits >= 8:
        return None
    palette = grey_palette(bits)
    if transparency:
        palette[int.from_bytes(transparency) % len(palette), 3] = 0
    return palette


def open_png(path: Path) -> Source:
    name, found = path.name, {}
    with path.open("rb") as file:
        for kind, length in _chunks(name, file):
            if kind in (b"IHDR", b"PLTE", b"tRNS", b"eXIf"):
                found[kind] = file.read(length)
                if kind != b"eXIf" and file.read(4) != _chunk(kind, found[kind])[-4:]:
                    raise damaged(name, f"its {kind.decode()} chunk fails its checksum")
    width, height, bits, colour_type, coding = HEADER.unpack(found[b"IHDR"])
    palette = _palette(found, bits, colour_type)
    keyed = palette is None and colour_type in (GREY, RGB) and b"tRNS" in found  # one colour is transparent
    samples, dtype = SAMPLES[colour_type] + keyed, np.dtype(np.uint16 if bits == 16 else np.uint8)
    shape, size = (height, width), height * width * samples * dtype.itemsize
    check_size(name, shape)
    if height * width * SAMPLES[colour_type] * bits // 8 > DEFLATE_RATIO * path.stat().st_size:
        raise cannot_hold(name, shape)
    check_piece(name, shape, size)

    def decode() -> np.ndarray:
        """libpng would apply the palette, so an indexed image is handed to it as a grey one."""
        import imagecodecs

        header = HEADER.pack(width, height, bits, colour_type if palette is None else GREY, coding)
        stream = bytearray(SIGNATURE + _chunk(b"IHDR", header))
        stream += _chunk(b"tRNS", found[b"tRNS"]) if keyed else b""
        with path.open("rb") as file:
            for kind, length in _chunks(name, file):
                if kind == b"IDAT":
                    stream += struct.pack(">I4s", length, kind) + file.read(length + 4)
        stream += _chunk(b"IEND", b"")
        values = imagecodecs.png_decode(stream).reshape(height, width, samples)
        return values // (255 // (2**bits - 1)) if bits < 8 else values

    return Source(
        name,
        shape,
        samples,
        dtype,
        decoded_whole(name, size, decode),
        palette=palette,
        alpha=samples - 1 if samples in (2, 4) else None,
        orientation=_orientation(found[b"eXIf"]) if b"eXIf" in found else 1,
    )
