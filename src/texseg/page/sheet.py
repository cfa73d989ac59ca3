"""A table of clicks that is edited a row at a time, so that all else in it stays as it was typed."""

import csv
import io
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from texseg.io.classes import ClassKey
from texseg.io.labels import label_table
from texseg.io.labels.clicks import Clicks, click_columns
from texseg.io.labels.coordinates import Coordinates
from texseg.io.tables import Table, table_text

EMPTY = "x,y,label\n"


def _records(text: str, delimiter: str) -> list[str]:
    """The text of each row. A quoted cell may run over several lines."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    if '"' not in text:
        return lines
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ["".join(lines[start:stop]) for start, stop in pairwise([0, *(reader.line_num for _ in reader)])]


@dataclass(frozen=True)
class Sheet:
    """``clicks`` is always what reading ``text`` would give, without the cost of reading it again."""

    table: Table
    records: list[str]
    clicks: Clicks

    @classmethod
    def parse(cls, text: str, name: str) -> "Sheet":
        table = label_table(text if text.strip() else EMPTY, name)
        return cls(table, _records(table.text, table.delimiter), Clicks.parse(table))

    @property
    def text(self) -> str:
        return "".join(self.records)

    def _with(self, records: list[str], rows: np.ndarray, xy: np.ndarray, clicks: Clicks) -> "Sheet":
        points = Coordinates(self.table.name, rows, xy, np.zeros(xy.shape, bool))
        return Sheet(self.table, records, replace(clicks, points=points))

    def without(self, removed: np.ndarray) -> "Sheet":
        """``removed`` has a flag for each click."""
        points, kept = self.clicks.points, np.ones(len(self.records), bool)
        kept[points.rows[removed] - 1] = False
        used, classes = np.unique(self.clicks.classes[~removed], return_inverse=True)
        clicks = replace(self.clicks, keys=[self.clicks.keys[index] for index in used], classes=classes)
        rows = np.cumsum(kept)[points.rows[~removed] - 1]
        return self._with(list(compress(self.records, kept)), rows, points.xy[~removed], clicks)

    def adding(self, xy: np.ndarray, key: ClassKey) -> "Sheet":
        """Rows at the end for whole coordinates ``xy``, in the table's own columns and delimiter."""
        columns: list[list] = [[None] * len(xy)] * len(self.table.header)
        x, y, label = click_columns(self.table)
        columns[x], columns[y], columns[label] = xy[:, 0].tolist(), xy[:, 1].tolist(), [key] * len(xy)
        added = _records(
            table_text(None, zip(*columns, strict=True), self.table.delimiter), self.table.delimiter
        )
        old = self.clicks
        keys = old.keys if key in old.keys else [*old.keys, key]
        clicks = replace(old, keys=keys, classes=np.append(old.classes, np.full(len(xy), keys.index(key))))
        rows = np.append(old.points.rows, len(self.records) + 1 + np.arange(len(xy)))
        return self._with(self.records + added, rows, np.concatenate([old.points.xy, xy]), clicks)

    def renaming(self, renamed: np.ndarray, name: str) -> "Sheet":
        """``renamed`` has a flag for each of the clicks' ``keys``."""
        records, delimiter = list(self.records), self.table.delimiter
        column = click_columns(self.table)[2]
        cell = next(csv.reader([table_text(None, [[name]])]))[0]
        for row in self.clicks.points.rows[renamed[self.clicks.classes]].tolist():
            cells = next(csv.reader([records[row - 1]], delimiter=delimiter, skipinitialspace=True))
            cells[column] = cell
            line = io.StringIO()
            csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(cells)
            records[row - 1] = line.getvalue()
        return Sheet.parse("".join(records), self.table.name)
