"""Mosaics with many small regions, from the textures of other mosaics: python benchmarks/mosaics.py DATA OUT

Writes the set OUT/patchwork, for ``accuracy.py OUT --sets patchwork``. Its layouts take turns: Voronoi cells,
winding blobs, and discs scattered on a ground.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from accuracy import draw_clicks
from datasets import Case, cases
from PIL import Image

SIDE = 512
SOURCES = {"outex": 6, "prague-colour": 3, "prague-grey": 3}  # mosaics made from each set


def textures(case: Case, count: int) -> list[np.ndarray]:
    """The largest square inside each of the ``count`` roomiest regions, mirrored to the mosaic's size."""
    squares = []
    for label in np.unique(case.truth[case.truth > 0]):
        depth = cv2.distanceTransform(np.pad(case.truth == label, 1).view(np.uint8), cv2.DIST_C, 3)[
            1:-1, 1:-1
        ]
        (y, x), half = np.unravel_index(depth.argmax(), depth.shape), int(depth.max()) - 1
        squares.append(np.atleast_3d(case.image)[y - half : y + half, x - half : x + half])
    squares.sort(key=len, reverse=True)
    return [np.pad(own, [(0, SIDE)] * 2 + [(0, 0)], "reflect")[:SIDE, :SIDE] for own in squares[:count]]


def cells(classes: int, random: np.random.Generator) -> np.ndarray:
    centres = random.uniform(0, SIDE, (10 * classes, 2, 1, 1))
    return np.square(np.indices((SIDE, SIDE)) - centres).sum(axis=1).argmin(axis=0) % classes


def blobs(classes: int, random: np.random.Generator) -> np.ndarray:
    fields = [cv2.GaussianBlur(random.normal(size=(SIDE, SIDE)), (0, 0), 28) for _ in range(classes)]
    return np.argmax(fields, axis=0)


def discs(classes: int, random: np.random.Generator) -> np.ndarray:
    layout = np.zeros((SIDE, SIDE), np.uint8)
    for index in range(30):
        centre, radius = random.integers(0, SIDE, 2).tolist(), int(random.integers(12, 45))
        cv2.circle(layout, centre, radius, 1 + index % (classes - 1), cv2.FILLED)
    return layout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    folder, random = options.out / "patchwork", np.random.default_rng(0)
    for kind in ("images", "truth", "clicks"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for name, count in SOURCES.items():
        for index, case in enumerate(list(cases(options.data, name))[:count]):
            fills, lay_out = textures(case, 3 + index // 2), (cells, blobs, discs)[index % 3]
            layout = lay_out(len(fills), random).astype(np.uint8)
            stem, clicks = f"{name}-{index}-{lay_out.__name__}", draw_clicks(layout + 1, 5, random)
            Image.fromarray(np.choose(layout[..., None], fills).squeeze()).save(
                folder / "images" / f"{stem}.png"
            )
            Image.fromarray(layout + 1).save(folder / "truth" / f"{stem}.png")
            rows = [(x, y, clicks[y, x]) for y, x in np.argwhere(clicks)]
            np.savetxt(folder / "clicks" / f"{stem}.csv", rows, "%d", ",", header="x,y,label", comments="")


if __name__ == "__main__":
    main()
