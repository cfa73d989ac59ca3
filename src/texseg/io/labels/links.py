"""Tables of links: pairs of pixels that must, or cannot, share a class."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from texseg.errors import InputError
from texseg.io.classes import ClassTable
from texseg.io.labels.coordinates import Coordinates
from texseg.io.tables import Table, column_name
from texseg.raster import Raster
from texseg.scene import Marks

END_COLUMNS = (("x1", "y1", "x2", "y2"), ("x_1", "y_1", "x_2", "y_2"), ("col1", "row1", "col2", "row2"))
KIND_COLUMNS = ("link", "constraint", "type", "label")
COLUMNS = {*KIND_COLUMNS, *(name for names in END_COLUMNS for name in names)}
MUST = {"must", "must_link", "mustlink", "ml", "same", "true", "yes", "1", "1_0", "1_00"}
CANNOT = {"cannot", "cannot_link", "cannotlink", "cl", "different", "false", "no", "0", "0_0", "0_00"}
SHOWN_ROWS = 12  # of a long chain of must-links, in a message


def holds_links(table: Table) -> bool:
    return any(set(names) <= set(table.columns) for names in END_COLUMNS)


@dataclass(frozen=True)
class Links:
    ends: Coordinates  # two a link
    must: np.ndarray
    keys = ()

    @classmethod
    def parse(cls, table: Table) -> "Links":
        names = next(names for names in END_COLUMNS if set(names) <= set(table.columns))
        columns = [column for column in map(table.column, names) if column is not None]
        if (kind := table.column(*KIND_COLUMNS)) is None:
            raise InputError(f"{table.name} has pairs but no column named link. Add one: must or cannot.")
        rows, cells_xy, must = [], [], []
        for row, cells in table:
            if (word := column_name(cells[kind])) not in MUST and word not in CANNOT:
                raise table.error(row, f"the link is '{cells[kind]}'. Write must or cannot.")
            rows.append(row)
            cells_xy += [cells[column] for column in columns]
            must.append(word in MUST and not cells[kind].startswith("-"))
        ends = Coordinates.parse(table.name, np.repeat(np.array(rows, int), 2), cells_xy, table.delimiter)
        return cls(ends, np.array(must, bool))

    def marks(self, raster: Raster, table: ClassTable) -> Marks:
        y, x = self.ends.pixels(self.ends.at_full_size(raster), raster)
        pairs = np.sort((y << 32 | x).reshape(-1, 2), axis=1)
        self._check_consistent(np.unique(pairs.ravel(), return_inverse=True)[1].reshape(-1, 2))
        first, second = pairs.T
        links = np.column_stack([*divmod(first, 1 << 32), *divmod(second, 1 << 32), self.must])
        return Marks(links=np.unique(links[first != second], axis=0).astype(np.int32))

    def _check_consistent(self, nodes: np.ndarray) -> None:
        """No cannot-link may part two pixels that a chain of must-links joins."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import breadth_first_order, connected_components

        size, joined, rows = nodes.max(initial=0) + 1, nodes[self.must], self.ends.rows[::2]
        graph = coo_array((np.ones(len(joined)), joined.T.astype(np.int32)), (size, size)).tocsr()
        groups = connected_components(graph, directed=False)[1][nodes]
        for index in np.flatnonzero(~self.must & (groups[:, 0] == groups[:, 1]))[:1]:
            start, end = nodes[index].tolist()
            place = f"{self.ends.name}, row {rows[index]}"
            if start == end:
                raise InputError(
                    f"{place}: this cannot-link has both ends on one pixel. Correct or remove it."
                )
            previous = breadth_first_order(graph, end, directed=False)[1]
            chain = [start]
            while chain[-1] != end:
                chain.append(int(previous[chain[-1]]))
            row_of = dict(zip(map(frozenset, joined.tolist()), rows[self.must].tolist(), strict=True))
            culprits = sorted(row_of[frozenset(step)] for step in pairwise(chain))
            listed = ", ".join(map(str, culprits[:SHOWN_ROWS])) + ", ..." * (len(culprits) > SHOWN_ROWS)
            others = "must-link in row" if len(culprits) == 1 else "chain of must-links in rows"
            raise InputError(f"{place}: this cannot-link contradicts the {others} {listed}. Remove one.")
