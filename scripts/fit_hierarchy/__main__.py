"""Fit the two networks of `hierarchy`, from the project's root: python -m scripts.fit_hierarchy DATA

DATA holds the sets named in benchmarks/splits.py, each with images/ and truth/. Only their training parts
are read. The weights replace those in src/texseg/algorithms/. Needs the `fit` extra.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.fit_hierarchy.contours import fit_contours
from scripts.fit_hierarchy.examples import Example, drawings, mosaics, photographs
from scripts.fit_hierarchy.merging import fit_merging, puzzle
from texseg.algorithms import agglomeration, contour_network

SCIENTIFIC = ("alloy", "dubai", "glas")
CONTOUR_STEPS = 4400
MERGING_ROUNDS, MERGING_STEPS = 3, 4000


def contour_examples(data: Path) -> Iterator[Example]:
    for source in ("bsds", "rwtd"):
        yield from photographs(data, source, 0) + photographs(data, source, 1)
    yield from mosaics(data, 300, 0) + drawings(200, 0)
    for source in SCIENTIFIC:
        yield from photographs(data, source, 1) + photographs(data, source, 2)


def merging_examples(data: Path) -> Iterator[Example]:
    """Copies and mosaics that the contour network has not seen, so that its errors are realistic."""
    for source in ("bsds", "rwtd", *SCIENTIFIC):
        yield from photographs(data, source, 3)
    yield from photographs(data, "bsds", 4)
    yield from mosaics(data, 120, 1) + drawings(120, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--merging-only", action="store_true", help="keep the present contour network")
    options = parser.parse_args()
    if not options.merging_only:
        weights = fit_contours(list(contour_examples(options.data)), CONTOUR_STEPS)
        np.savez(Path(contour_network.__file__).with_suffix(".npz"), **weights)
    puzzles = [
        puzzle(example, contour_network.fitted_weights()) for example in merging_examples(options.data)
    ]
    weights = fit_merging(puzzles, MERGING_ROUNDS, MERGING_STEPS)
    np.savez(Path(agglomeration.__file__).with_suffix(".npz"), **weights)


if __name__ == "__main__":
    main()
