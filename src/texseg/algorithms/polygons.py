"""The outlines of a label image's regions, along pixel edges, traced a strip of rows at a time.

A sweep down the rows finds the corners of every outline and links each to the next, with the region on
the right as seen on a screen. Rings are handed over once closed, so only the unfinished ones are held.
Regions are 4-connected, and 0 is no region. Where a region touches itself at a corner, the ring is cut
there into an outline and a hole, as the rules for valid polygons demand (OGC Simple Features, 6.1.11).
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

X, Y, NEXT, PIECE, LABEL = range(5)  # the columns of the table of corners
UP, LEFT, DOWN, RIGHT = range(4)  # the pixel edges that meet at a point
# The edges by which an outline arrives and leaves. The first four turn around the pixel at the upper
# left, lower right, upper right and lower left; the last four are those of the three other pixels.
ARRIVES = (UP, DOWN, RIGHT, LEFT, LEFT, RIGHT, UP, DOWN)
LEAVES = (LEFT, RIGHT, UP, DOWN, UP, DOWN, RIGHT, LEFT)
FIRST_CAPACITY = 1 << 18  # corners; the table doubles when unfinished rings fill half of it


class Rings(NamedTuple):
    """Ring i is ``points[starts[i]:starts[i + 1]]``, rows of x and y that end where they began."""

    points: np.ndarray
    starts: np.ndarray
    area: np.ndarray  # in pixels: positive for a region's one outline, negative for its holes
    label: np.ndarray
    piece: np.ndarray  # the part of a region, as far as was known; see `Tracer.regions`


class Tracer:
    """Traces one label image of the given width."""

    def __init__(self, width: int) -> None:
        self._row_room = 4 * (width + 1)  # the most corners that one row adds
        self._corners = np.empty((max(FIRST_CAPACITY, 2 * self._row_room), 5), np.int32)
        self._loose = np.full((2, width + 1), -1, np.int32)  # corners with an edge going down, or coming up
        self._pieces = np.zeros((2, width + 2), np.int32)  # of the pixels in the even and the odd row
        self._parents = np.zeros(1, np.int32)  # joins the pieces of a region, in a union-find forest
        self._counts = np.zeros(2, np.int64)  # of corners and of pieces

    def trace(self, strips: Iterable[np.ndarray]) -> Iterator[Rings]:
        """The rings, in batches, of an image that is given as strips (y, x) from the top down."""
        above = np.zeros(self._pieces.shape[1], np.uint16)
        top = 0
        for strip in strips:
            rows = np.zeros((len(strip) + 1, len(above)), np.uint16)
            rows[0], rows[1:, 1:-1] = above, strip
            yield from self._add(rows, top)
            above, top = rows[-1].copy(), top + len(strip)
        yield from self._add(np.stack([above, np.zeros_like(above)]), top)
        yield self._harvest()

    def regions(self, pieces: np.ndarray) -> np.ndarray:
        """Once all is traced: a number for each piece that is the same for all pieces of one region."""
        while ((parents := self._parents[pieces]) != pieces).any():
            self._parents[pieces] = self._parents[parents]
            pieces = parents
        return pieces

    def _add(self, rows: np.ndarray, top: int) -> Iterator[Rings]:
        while True:
            needed = self._counts[1] + len(self._corners)  # every new piece has a corner of its own
            if needed > len(self._parents):
                self._parents = np.pad(self._parents, (0, needed // 2 + len(self._corners)))
            done = _sweep(rows, top, self._corners, self._loose, self._pieces, self._parents, self._counts)
            rows, top = rows[done:], top + done
            if len(rows) == 1:
                return
            yield self._harvest()

    def _harvest(self) -> Rings:
        """Take the closed rings out of the table of corners."""
        corners = self._corners[: self._counts[0]]
        closed, path, starts, area = _closed_rings(corners)
        first = path[starts[:-1]]
        rings = Rings(corners[:, :2].take(path, 0), starts, area, *corners[first][:, [LABEL, PIECE]].T)
        kept = corners[~closed]
        renumbered = np.append(np.cumsum(~closed, dtype=np.int32) - 1, np.int32(-1))  # -1 stays -1
        kept[:, NEXT] = renumbered[kept[:, NEXT]]
        self._loose = renumbered[self._loose]
        if 2 * len(kept) > len(self._corners):
            self._corners = np.empty((2 * len(self._corners), 5), np.int32)
        self._corners[: len(kept)], self._counts[0] = kept, len(kept)
        return rings


@njit(cache=True, nogil=True)
def _sweep(
    rows: np.ndarray,
    top: int,
    corners: np.ndarray,
    loose: np.ndarray,
    pieces: np.ndarray,
    parents: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Add the corners between each row and the next while there is room; return how many were done.

    ``rows`` has a column of zeros on either side, and its second row is row ``top`` of the image.
    """
    points = rows.shape[1] - 1
    changes = np.empty(points, np.int32)
    for done in range(len(rows) - 1):
        count, y = counts[0], top + done
        if count + 4 * points > len(corners):
            return done
        above, below = rows[done], rows[done + 1]
        upper, lower = pieces[y % 2], pieces[1 - y % 2]
        found = 0
        for x in range(points):
            if above[x] != above[x + 1] or below[x] != below[x + 1]:
                changes[found] = x
                found += 1

        # Between two changes both rows are constant, so pieces are kept at the ends of those spans alone.
        start = upper_piece = 0
        piece = -1
        for change in range(found):
            x = changes[change]
            if below[x] != below[x + 1]:
                if below[x]:
                    if piece < 0:
                        piece = counts[1]
                        parents[piece] = piece
                        counts[1] += 1
                    lower[start] = piece
                start, piece = x + 1, -1
            if above[x] != above[x + 1]:
                upper_piece = upper[x + 1]
            if below[x + 1] and below[x + 1] == above[x + 1]:
                root = upper_piece
                while parents[root] != root:
                    parents[root] = parents[parents[root]]
                    root = parents[root]
                if piece >= 0:
                    parents[max(root, piece)] = min(root, piece)
                    root = min(root, piece)
                piece = root

        eastward = westward = -1
        piece_a = piece_b = piece_c = piece_d = 0
        for change in range(found):
            x = changes[change]
            a, b, c, d = above[x], above[x + 1], below[x], below[x + 1]
            piece_a, piece_b = piece_b, upper[x + 1] if a != b else piece_b
            piece_c, piece_d = piece_d, lower[x + 1] if c != d else piece_d
            if a == c and b == d:
                continue
            turns = (
                a != b and a != c,
                d != b and d != c,
                b != a and b != d,
                c != a and c != d,
                b == d and c == d,
                a == b and a == c,
                a == c and c == d,
                a == b and b == d,
            )
            labels = (a, d, b, c, d, a, a, a)
            owners = (piece_a, piece_d, piece_b, piece_c, piece_d, piece_a, piece_a, piece_a)
            before, after = (np.int64(loose[0, x]), eastward), (np.int64(loose[1, x]), westward)
            for turn in range(8):
                if not turns[turn] or not labels[turn]:
                    continue
                corners[count, X], corners[count, Y], corners[count, NEXT] = x, y, -1
                corners[count, PIECE], corners[count, LABEL] = owners[turn], labels[turn]
                if ARRIVES[turn] == DOWN:
                    loose[1, x] = count
                elif ARRIVES[turn] == RIGHT:
                    westward = count
                else:
                    corners[before[ARRIVES[turn]], NEXT] = count
                if LEAVES[turn] == DOWN:
                    loose[0, x] = count
                elif LEAVES[turn] == RIGHT:
                    eastward = count
                else:
                    corners[count, NEXT] = after[LEAVES[turn]]
                count += 1
        counts[0] = count
    return len(rows) - 1


@njit(cache=True, nogil=True)
def _closed_rings(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Which corners are on closed rings; those in the order of the rings; and each ring's start and area."""
    count = len(corners)
    chain = np.empty(count, np.int32)
    closed = np.empty(count, np.bool_)
    for corner in range(count):
        chain[corner] = -1
    for first in range(count):
        if chain[first] >= 0:
            closed[first] = closed[chain[first]]
            continue
        corner = first
        while corner >= 0 and chain[corner] < 0:
            chain[corner] = first
            corner = corners[corner, NEXT]
        closed[first] = corner == first

    # A ring that passes a point twice has the two corners side by side in the table.
    for corner in range(count - 1):
        one, other = corners[corner], corners[corner + 1]
        if (
            closed[corner]
            and chain[corner] == chain[corner + 1]
            and one[X] == other[X]
            and one[Y] == other[Y]
        ):
            one[NEXT], other[NEXT] = other[NEXT], one[NEXT]

    path = np.empty(count + count // 4, np.int32)  # a ring has at least four corners, and repeats one
    starts = np.empty(count // 4 + 1, np.int64)
    areas = np.empty(count // 4, np.int64)
    rings = length = 0
    for first in range(count):
        if not closed[first] or chain[first] < 0:
            continue
        starts[rings], areas[rings] = length, 0
        corner = first
        while chain[corner] >= 0:
            chain[corner], path[length] = -1, corner
            following = corners[corner, NEXT]
            areas[rings] += np.int64(corners[corner, X]) * (corners[following, Y] - corners[corner, Y])
            corner, length = following, length + 1
        path[length] = first
        rings, length = rings + 1, length + 1
    starts[rings] = length
    return closed, path[:length], starts[: rings + 1], areas[:rings]
