"""Decoded pixels that the next window will want again, within one budget for the whole process."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from texseg.io.images.faults import decoding
from texseg.io.images.source import Fetch, take_samples
from texseg.scene import Window

BUDGET = 128_000_000  # bytes: the strips under a row of 2,500-pixel windows of a 16,384-pixel RGB image
ALWAYS_KEPT = 4  # pieces, however large: three colour planes and a mask must not evict one another


@dataclass
class _Piece:
    size: int
    values: np.ndarray | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Recent:
    """The pieces of all files, least recently used first."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pieces: OrderedDict[tuple[object, Hashable], _Piece] = OrderedDict()
        self.size = 0

    def claim(self, key: tuple[object, Hashable], size: int) -> _Piece:
        with self.lock:
            if key not in self.pieces:
                self.pieces[key] = _Piece(size)
                self.size += size
            self.pieces.move_to_end(key)
            while self.size > BUDGET and len(self.pieces) > ALWAYS_KEPT:
                self.size -= self.pieces.popitem(last=False)[1].size
            return self.pieces[key]


_recent = _Recent()


def _release(pieces: "weakref.WeakValueDictionary[Hashable, _Piece]") -> None:
    """Runs during garbage collection, where taking a lock could deadlock, so the empty entries stay."""
    for piece in list(pieces.values()):
        piece.values = None


class Decoded:
    """One file's pieces. They are freed with it, and two threads never decode the same one."""

    def __init__(self) -> None:
        self._file = object()
        self._pieces: weakref.WeakValueDictionary[Hashable, _Piece] = weakref.WeakValueDictionary()
        weakref.finalize(self, _release, self._pieces)

    def get(self, key: Hashable, size: int, decode: Callable[[], np.ndarray]) -> np.ndarray:
        piece = _recent.claim((self._file, key), size)
        with piece.lock:
            if piece.values is None:
                piece.values = decode()
                self._pieces[key] = piece
            return piece.values


def decoded_whole(name: str, size: int, decode: Callable[[], np.ndarray]) -> Fetch:
    """Windows of an image of ``size`` bytes that can only be decoded whole."""
    decoded = Decoded()

    def fetch(window: Window, samples: Sequence[int]) -> np.ndarray:
        with decoding(name):
            return take_samples(np.atleast_3d(decoded.get(0, size, decode))[window.slices], samples)

    return fetch
