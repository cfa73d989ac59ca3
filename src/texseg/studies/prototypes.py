"""Prototypes drawn from the truth, which stand in for a user's clicks."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from texseg.errors import InputError
from texseg.limits import MAX_CLASSES
from texseg.scene import Marks

SMALLEST_REGION = 0.01  # of a photograph; people outline many specks, which nobody would make a class of


def teaching_truth(truths: Sequence[np.ndarray]) -> np.ndarray:
    """The only truth; or, of several people's, the one with the fewest large regions, the rest made void."""
    if len(truths) == 1:
        return truths[0]
    large = []
    for truth in truths:
        ids, areas = np.unique(truth[truth != 0], return_counts=True)
        large.append(ids[areas >= SMALLEST_REGION * truth.size])
    person = min(range(len(truths)), key=lambda index: (len(large[index]) < 2, len(large[index])))
    return truths[person] * np.isin(truths[person], large[person])


class Prototypes:
    """Draws depend on the seed, the image's name and the draw's number, and on nothing else."""

    def __init__(self, truth: np.ndarray, name: str, seed: int) -> None:
        ids = np.unique(truth[truth != 0])
        if len(ids) < 2:
            raise InputError("The truth holds fewer than two classes. Number them from 1, since 0 is void.")
        if len(ids) > MAX_CLASSES:
            raise InputError(f"The truth holds {len(ids)} classes, and the limit is {MAX_CLASSES}.")
        self.truth = np.where(truth != 0, ids.searchsorted(truth) + 1, 0)  # numbered as the marks are
        self._pixels = [np.flatnonzero(truth == key) for key in ids]
        self._seed = [seed, crc32(name.encode(errors="replace"))]

    def draw(self, number: int, count: int) -> Marks:
        """``count`` pixels of each class, uniformly. They include those of every smaller count."""
        chosen: list[int] = []
        for label, pixels in enumerate(self._pixels):
            random, own = np.random.default_rng([*self._seed, number, label]), set[int]()
            while len(own) < min(count, len(pixels)):
                own.add(pixels[random.integers(len(pixels))])
            chosen += own
        y, x = np.array(np.unravel_index(sorted(chosen), self.truth.shape), np.int32)
        return Marks(y, x, self.truth[y, x].astype(np.uint16))
