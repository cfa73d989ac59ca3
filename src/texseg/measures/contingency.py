"""The contingency table of two label images, from which every region measure follows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texseg.raster import Plane
from texseg.scene import Window

TILE_SIDE = 2048  # a multiple of the tiles of label files, and a few tens of megabytes to work on
DENSE_CELLS = 1 << 18  # up to this many possible pairs of ids, counting them is quicker than sorting

Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # truth id, output id and pixels of each pair that occurs


@dataclass(frozen=True)
class Contingency:
    """The cells that are not empty: ``count`` pixels lie in truth region ``row`` and output ``column``."""

    row: np.ndarray
    column: np.ndarray
    count: np.ndarray  # float64: exact up to 2 ** 53 pixels, and its squares cannot wrap round
    truth_ids: np.ndarray  # of each row, ascending
    output_ids: np.ndarray
    truth_areas: np.ndarray  # the row sums
    output_areas: np.ndarray

    @classmethod
    def of_cells(cls, truth: np.ndarray, output: np.ndarray, count: np.ndarray) -> "Contingency":
        truth_ids, row = np.unique(truth, return_inverse=True)
        output_ids, column = np.unique(output, return_inverse=True)
        areas = np.bincount(row, count), np.bincount(column, count)
        return cls(row, column, count, truth_ids, output_ids, *areas)

    @property
    def total(self) -> float:
        return float(self.count.sum())

    def row_maxima(self, values: np.ndarray) -> np.ndarray:
        """The largest of ``values``, which has one entry a cell, in each truth region."""
        return _maxima(self.row, values, len(self.truth_ids))

    def column_maxima(self, values: np.ndarray) -> np.ndarray:
        return _maxima(self.column, values, len(self.output_ids))


def _maxima(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    largest = np.zeros(groups)
    np.maximum.at(largest, group, values)
    return largest


def sum_cells(truth: np.ndarray, output: np.ndarray, count: np.ndarray) -> Cells:
    """One cell for each distinct pair of ids, in ascending order."""
    truth, output = truth.astype(np.int64), output.astype(np.int64)
    width = int(output.max()) + 1
    if min(truth.min(), output.min()) >= 0 and (int(truth.max()) + 1) * width <= DENSE_CELLS:
        sums = np.bincount(truth * width + output, count)
        pairs = np.flatnonzero(sums)
        return pairs // width, pairs % width, sums[pairs]
    order = np.lexsort((output, truth))
    truth, output = truth[order], output[order]
    starts = _run_starts(truth, output)
    return truth[starts], output[starts], np.add.reduceat(count[order].astype(np.float64), starts)


def _run_starts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    starts = np.ones(len(first), bool)
    np.logical_or(first[1:] != first[:-1], second[1:] != second[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def _tile_cells(truth: np.ndarray, output: np.ndarray) -> Cells:
    """Label images are long runs of one pair of ids, so the runs are counted and not the pixels."""
    starts = _run_starts(truth, output)
    return sum_cells(truth[starts], output[starts], np.diff(starts, append=len(truth)))


def contingencies(labels: Plane, truths: Sequence[Plane], *, masked: bool = False) -> list[Contingency]:
    """A table for each truth, without its void (0) pixels; with ``masked``, nor those where labels are 0.

    Each tile of ``labels`` is read once, so memory follows the number of regions and not of pixels.
    """
    found: list[list[Cells]] = [[] for _ in truths]
    for tile in Window.whole(labels.shape).tiles(TILE_SIDE):
        output = labels[..., *tile.slices].ravel()
        for cells, truth in zip(found, truths, strict=True):
            cells.append(_tile_cells(truth[..., *tile.slices].ravel(), output))
    tables = []
    for cells in found:
        truth_id, output_id, count = sum_cells(*map(np.concatenate, zip(*cells, strict=True)))
        keep = (truth_id != 0) & ((output_id != 0) | (not masked))
        tables.append(Contingency.of_cells(truth_id[keep], output_id[keep], count[keep]))
    return tables
