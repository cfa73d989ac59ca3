"""Haralick's 14 features of local co-occurrence matrices (doi:10.1109/TSMC.1973.4309314).

A window's matrix counts the ordered pairs of pixels that lie in it at one of the offsets, either way
round, by the first one's level in one band and the second one's in another, or in the same. The matrix is
never built: the features follow from sums over the histograms of the pairs, their sums, their differences
and their two ends. docs/cfs-sc.md has the formulas.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from texseg.algorithms import haralick_kernels as kernels
from texseg.algorithms import maximal_correlation
from texseg.parallel import row_bands, thread_map
from texseg.scene import Window

NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1))  # rows down and columns right; with their opposites, all 8
LARGEST_WINDOW = 127  # past it, a histogram's two sums no longer fit one integer with precision to spare
BLOCK_COLUMNS = 128  # cells: enough to vectorise over, and the histograms still fit the processor's cache
BLOCK_ROWS = 256  # pixels, halved at a stride, where the blocks are wider and must still outnumber threads
MATRICES_AT_ONCE = 1024  # for the maximal correlation, at a kilobyte each
UPDATE_COST = 4  # of following one pair in or out of a histogram, in visits of a bin

Pair = tuple[int, int]


def band_pairs(bands: int) -> list[Pair]:
    """Each band with itself, then with the next, round a ring: six for RGB, and linear in the bands."""
    ring = {(min(band, (band + 1) % bands), max(band, (band + 1) % bands)) for band in range(bands)}
    return [(band, band) for band in range(bands)] + sorted(pair for pair in ring if pair[0] != pair[1])


def band_names(bands: int) -> list[str]:
    return ["R", "G", "B"] if bands == 3 else [f"b{band + 1}" for band in range(bands)]


def pair_name(pair: Pair, bands: int) -> str:
    """What a feature's name starts with: ``RG_``, ``b1b2_``, or nothing for a grey image."""
    return "".join(band_names(bands)[band] for band in pair) + "_" if bands > 1 else ""


class _Terms(NamedTuple):
    """By count c: c log2 c in fixed point, above c squared in the low ``shift`` bits of one integer.

    One look-up then serves entropy and energy, and the sums are exact in any order. A second run of
    entries is for the diagonal of a symmetric matrix, where a pair and its reverse share an entry.
    """

    values: np.ndarray
    steps: np.ndarray
    shift: int
    scale: float


@lru_cache(maxsize=8)
def _terms(total: int) -> _Terms:
    counts = np.arange(2 * total + 1)  # a moving window takes pairs in before it lets others out
    information = counts * np.log2(np.maximum(counts, 1))
    shift = (2 * total**2).bit_length()
    scale = 2.0 ** (62 - shift - int(information[total] + total).bit_length())
    high = np.rint(np.concatenate([information, information + counts]) * scale).astype(np.int64) << shift
    values = high + np.concatenate([counts**2, 2 * counts**2])
    return _Terms(values, np.diff(values), shift, scale)


class _Histogram(NamedTuple):
    """Maps of a histogram's entropy and energy, of its bin k's mean and variance, and of 1 / (1 + k^2)."""

    entropy: np.ndarray
    energy: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    closeness: np.ndarray


class _Block:
    """The windows of a block of cells. ``pixels`` (band, y, x) starts at the first window's corner."""

    def __init__(self, pixels: np.ndarray, levels: int, window: int, stride: int, offsets: Sequence[Pair]):
        self.pixels, self.levels, self.stride, self.offsets = pixels, levels, stride, offsets
        self.shape = tuple((side - window) // stride + 1 for side in pixels.shape[1:])
        self.boxes = window - np.abs(np.array([*offsets, *offsets], np.int64))
        self._marginals: dict[int, _Histogram] = {}

    def ends(self, plane: np.ndarray, *, reverse: bool = False) -> np.ndarray:
        """(2 * offset, y, x): the levels at the start of each pair, then those at its end, or the reverse."""
        ends = np.zeros((2, len(self.offsets), *plane.shape), np.uint16)
        for index, (down, right) in enumerate(self.offsets):
            height, width = plane.shape[0] - abs(down), plane.shape[1] - abs(right)
            for end, sign in enumerate((1, -1) if reverse else (-1, 1)):
                top, left = max(0, sign * down), max(0, sign * right)
                ends[end, index, :height, :width] = plane[top : top + height, left : left + width]
        return ends.reshape(-1, *plane.shape)

    def pairs(
        self, first: np.ndarray, second: np.ndarray, *, symmetric: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The two levels of every ordered pair. If ``symmetric``, one order stands for both."""
        ends, half = self.ends(first), len(self.offsets)
        return (ends[:half], ends[half:]) if symmetric else (ends, self.ends(second, reverse=True))

    @cached_property
    def spans(self) -> np.ndarray:
        """(plane, 2, x): the first cell whose window holds a column, and the first after those."""
        x = np.arange(self.pixels.shape[2])
        starts = (x - self.boxes[:, 1:]) // self.stride + 1
        stops = np.broadcast_to(x // self.stride + 1, starts.shape)
        return np.stack([starts, stops], axis=1).clip(0, self.shape[1]).astype(np.uint32)

    def total(self, codes: np.ndarray) -> int:
        return int(self.boxes[: len(codes)].prod(axis=1).sum())

    def histogram(
        self, codes: np.ndarray, bins: int, *, moments: bool = True, diagonal: int = 0
    ) -> _Histogram:
        """With a ``diagonal`` of so many bins first, the histogram is one triangle of a symmetric matrix."""
        total = self.total(codes)
        terms = _terms(total)
        empty = np.zeros(bins, np.uint32)
        empty[:diagonal] = len(terms.values) // 2
        sums, maps = np.empty(self.shape, np.int64), np.empty((5, *self.shape), np.float32)
        updates = 2 * self.stride * self.boxes[: len(codes), 1].sum()
        if moments or bins < UPDATE_COST * updates or self.stride > self.boxes.min():
            wanted = maps[2:] if moments else maps[:0]
            kernels.scanned_sums(
                codes, self.boxes, self.spans, self.stride, empty, terms.values, total, sums, wanted
            )
        else:
            kernels.running_sums(codes, self.boxes, self.stride, empty, terms.steps, sums)
        flat, unit = terms.values[empty[0] + total], 1 / (terms.scale * total)
        kernels.unpack_sums(sums.ravel(), flat, terms.shift, unit, maps.reshape(len(maps), -1))
        return _Histogram(*maps)

    def marginal(self, band: int) -> _Histogram:
        if band not in self._marginals:
            self._marginals[band] = self.histogram(self.ends(self.pixels[band]), self.levels)
        return self._marginals[band]


class _Matrix:
    """The co-occurrences of two bands in a block. Each part is computed when a feature first needs it."""

    def __init__(self, block: _Block, pair: Pair) -> None:
        self.block, self.pair, self.symmetric = block, pair, pair[0] == pair[1]
        self.first, self.second = block.pairs(*block.pixels[list(pair)], symmetric=self.symmetric)

    @property
    def rows(self) -> _Histogram:
        return self.block.marginal(self.pair[0])

    @property
    def columns(self) -> _Histogram:
        return self.block.marginal(self.pair[1])

    @cached_property
    def gaps(self) -> np.ndarray:
        return np.abs(self.first.view(np.int16) - self.second.view(np.int16)).view(np.uint16)

    @cached_property
    def sums(self) -> _Histogram:
        return self.block.histogram(self.first + self.second, 2 * self.block.levels - 1)

    @cached_property
    def differences(self) -> _Histogram:
        return self.block.histogram(self.gaps, self.block.levels)

    @cached_property
    def joint(self) -> _Histogram:
        levels = self.block.levels
        if not self.symmetric:
            return self.block.histogram(self.first * levels + self.second, levels**2, moments=False)
        # One triangle of the matrix, diagonal by diagonal.
        codes = (self.gaps * levels - (self.gaps * (self.gaps - 1) >> 1)) + np.minimum(
            self.first, self.second
        )
        return self.block.histogram(codes, levels * (levels + 1) // 2, moments=False, diagonal=levels)

    @cached_property
    def mutual_information(self) -> np.ndarray:
        return np.maximum(self.rows.entropy + self.columns.entropy - self.joint.entropy, 0)

    def correlation(self) -> np.ndarray:
        rows, columns = self.rows.variance, self.columns.variance
        return _ratio((self.sums.variance - rows - columns) / 2, np.sqrt(rows * columns), flat=1)

    def maximal_correlation(self) -> np.ndarray:
        block, coarse = self.block, maximal_correlation.LEVELS
        pixels = block.pixels[list(self.pair)]
        if block.levels > coarse:
            pixels = pixels.astype(np.uint16) * coarse // block.levels
        first, second = block.pairs(*pixels, symmetric=self.symmetric)
        codes, bins = first * coarse + second, np.arange(coarse**2, dtype=np.uint32)
        twins = bins.reshape(coarse, coarse).T.ravel() if self.symmetric else bins
        height, width = block.shape
        changes, share = np.zeros((len(bins), width + 1), np.int32), 0.5 / block.total(codes)
        parts = []
        for top, bottom in row_bands(height, MATRICES_AT_ONCE // width):
            joint = np.empty((bottom - top, len(bins), width), np.float32)
            kernels.window_shares(
                changes, codes, block.boxes, block.spans, block.stride, top, twins, share, joint
            )
            parts.append(maximal_correlation.maximal_correlations(joint.reshape(-1, coarse, coarse, width)))
        return np.concatenate(parts)


def _ratio(above: np.ndarray, below: np.ndarray, *, flat: float) -> np.ndarray:
    return np.divide(above, below, out=np.full_like(above, flat), where=below > 0)


_FORMULAS: dict[str, Callable[[_Matrix], np.ndarray]] = {
    "angular_second_moment": lambda matrix: matrix.joint.energy,
    "contrast": lambda matrix: matrix.differences.variance + matrix.differences.mean**2,
    "correlation": _Matrix.correlation,
    "variance": lambda matrix: matrix.rows.variance,
    "inverse_difference_moment": lambda matrix: matrix.differences.closeness,
    "sum_average": lambda matrix: matrix.sums.mean,
    "sum_variance": lambda matrix: matrix.sums.variance,
    "sum_entropy": lambda matrix: matrix.sums.entropy,
    "entropy": lambda matrix: matrix.joint.entropy,
    "difference_variance": lambda matrix: matrix.differences.variance,
    "difference_entropy": lambda matrix: matrix.differences.entropy,
    "information_correlation_1": lambda matrix: _ratio(
        -matrix.mutual_information, np.maximum(matrix.rows.entropy, matrix.columns.entropy), flat=0
    ),
    "information_correlation_2": lambda matrix: np.sqrt(1 - np.exp(-2 * matrix.mutual_information)),
    "maximal_correlation": _Matrix.maximal_correlation,
}
NAMES = tuple(_FORMULAS)


def haralick_maps(
    planes: np.ndarray,
    wanted: Sequence[tuple[Pair, str]],
    *,
    levels: int,
    window: int,
    stride: int = 1,
    offsets: Sequence[Pair] = NEIGHBOURS,
) -> np.ndarray:
    """Float32 maps (wanted, cell_y, cell_x) of ``planes`` (band, y, x), whose values are below ``levels``.

    ``wanted`` holds a pair of bands and one of `NAMES`. The window of cell i is centred on pixel
    ``i * stride + stride // 2``, and the image is mirrored about its outermost pixels.
    """
    cells = Window.whole([-(-side // stride) for side in planes.shape[1:]])
    before = window // 2 - stride // 2
    padded = np.pad(planes, [(0, 0), *[(max(before, 0), window // 2 + stride)] * 2], "reflect")
    padded = padded[:, max(-before, 0) :, max(-before, 0) :]
    maps = np.empty((len(wanted), *cells.shape), np.float32)
    by_pair: dict[Pair, list[int]] = {}
    for index, (pair, _) in enumerate(wanted):
        by_pair.setdefault(pair, []).append(index)

    def fill(part: Window) -> None:
        rows, columns = (slice(run.start * stride, (run.stop - 1) * stride + window) for run in part.slices)
        block = _Block(padded[:, rows, columns], levels, window, stride, offsets)
        for pair, indices in by_pair.items():
            matrix = _Matrix(block, pair)
            for index in indices:
                maps[index, *part.slices] = _FORMULAS[wanted[index][1]](matrix)

    thread_map(fill, cells.tiles(BLOCK_ROWS if stride == 1 else BLOCK_ROWS // 2 // stride, BLOCK_COLUMNS))
    return maps
