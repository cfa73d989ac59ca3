"""Reading CSV as people type and export it, and writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from pathlib import Path

from texseg.errors import InputError
from texseg.limits import MAX_LABEL_ROWS

DELIMITERS = ",;\t| "
TITLE_ROWS = 50  # the header is looked for among this many first rows
MAX_TEXT_BYTES = 200_000_000  # a hundred bytes for each row allowed
# What a spreadsheet would evaluate, or reading would take for a remark, behind any apostrophes.
FORMULA = re.compile(r"'*([=+\-@\t\r]|# )")


def read_text(path: Path) -> str:
    """The text of a table or a JSON file."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8' in a spreadsheet)."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def column_name(cell: str) -> str:
    """A header cell in lower case, with ``_`` between its words: ``Class ID`` gives ``class_id``."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


@dataclass(frozen=True)
class Table:
    """Iterating gives each row's number, as a spreadsheet shows it, and one stripped cell a column."""

    name: str  # of the file, for messages
    header: list[str]  # as typed
    header_row: int
    delimiter: str
    text: str

    @property
    def columns(self) -> list[str]:
        return [column_name(cell) for cell in self.header]

    def column(self, *names: str) -> int | None:
        """The position of the first of ``names`` that the table has."""
        columns = self.columns
        name = next((name for name in names if name in columns), None)
        if name is not None and columns.count(name) > 1:
            raise InputError(f"{self.name} has two columns named '{name}'. Rename or remove one.")
        return None if name is None else columns.index(name)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {problem}")

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self.header)
        for row, cells in islice(_split(self.text, self.delimiter, self.name), self.header_row, None):
            if not any(cells) or cells == self.header or cells[0].startswith("# "):
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    raise self.error(
                        row,
                        f"it has {len(cells)} cells and the header has {width}. "
                        f"Put quotes around a value that holds '{self.delimiter}'.",
                    )
                cells = (cells + [""] * width)[:width]
            yield row, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]


def _reader(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    row, quotes_to_check = 0, '"' in text
    try:
        for row, cells in enumerate(_reader(text, delimiter), 1):
            if quotes_to_check and any("\n" in cell for cell in cells):  # a stray quote swallows rows
                deque(_reader(text, delimiter, strict=True), maxlen=0)
                quotes_to_check = False
            yield row, [cell.strip() for cell in cells]
    except csv.Error:
        raise InputError(
            f"{name}, near row {max(row, 1)}: a quote is not closed, or this is not CSV."
        ) from None


def read_rows(path: Path, expected: Collection[str] = ()) -> Table:
    """The table in a CSV file. See `parse_rows`."""
    return parse_rows(read_text(path), path.name, expected)


def parse_rows(text: str, name: str, expected: Collection[str] = ()) -> Table:
    """The header, and with it the delimiter, is the row that holds the most ``expected`` column names.

    If no row holds any, it is the first row. An empty text gives a table with no columns.
    """
    if text.count("\n") > MAX_LABEL_ROWS + TITLE_ROWS:
        raise InputError(f"{name} has more rows than the limit of {MAX_LABEL_ROWS:,}. Keep a sample of them.")
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8' in a spreadsheet).")
    best, best_rank = Table(name, [], 0, ",", ""), (-1, False, 0, 0)
    start = text[:100_000].lstrip("\n")
    skipped = len(text[:100_000]) - len(start)
    for delimiter in DELIMITERS:
        lines = start.split("\n")[:TITLE_ROWS]
        for row, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
            cells = [cell.strip() for cell in cells]
            known = len({column_name(cell) for cell in cells}.intersection(expected))
            if delimiter == " " and known < len(cells):  # a title may well mention the columns
                continue
            rank = (known, delimiter != " ", -row, len(cells))
            if any(cells) and rank > best_rank:
                best, best_rank = Table(name, cells, row + skipped, delimiter, text), rank
    return best


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        return f"{float(value):.6g}"
    return f"'{value}" if FORMULA.match(str(value)) else str(value)


def table_text(header: Sequence[str] | None, rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """CSV text. Text that a spreadsheet would evaluate gets a leading apostrophe, which reading removes."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    if header is not None:
        writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()
