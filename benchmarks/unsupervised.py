"""Segmentation with no labels, beside scikit-image: python benchmarks/unsupervised.py DATA

Prints a Markdown table for each set. Only images that `hierarchy` was not fitted on are used, unless --all
is given. Seconds are the median CPU time of an image; set OMP_NUM_THREADS=1 for the times of one thread.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from datasets import Case, cases
from skimage import graph, segmentation
from splits import is_training

from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.io.truth import read_truth
from texseg.measures import evaluate, pool
from texseg.scene import Marks
from texseg.settings import resolve

REGIONS = {"bsds": None, "outex": 5, "prague-colour": None, "prague-grey": None, "rwtd": 2}  # for `hierarchy`
PHOTOGRAPH_COLUMNS = {
    "pri": "PRI",
    "voi": "VoI",
    "covering": "covering",
    "gce": "GCE %",
    "bde": "BDE",
    "boundary_f": "F of the cut",
    "boundary_ods": "F at ODS",
    "boundary_ois": "F at OIS",
}
TEXTURE_COLUMNS = {"co": "CO %", "cs": "CS %", "pri": "PRI", "voi": "VoI"}


def felzenszwalb(image: np.ndarray) -> np.ndarray:
    """With the best PRI of six settings on Berkeley training images."""
    return segmentation.felzenszwalb(image, scale=300, sigma=0.8, min_size=image[..., 0].size // 100)


def normalised_cut(image: np.ndarray) -> np.ndarray:
    superpixels = segmentation.slic(image, n_segments=400, compactness=30)
    return graph.cut_normalized(
        superpixels, graph.rag_mean_color(image, superpixels, mode="similarity"), rng=0
    )


PEERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "felzenszwalb": felzenszwalb,
    "slic-ncut": normalised_cut,
}


def run(method: str, image: np.ndarray, regions: int | None) -> tuple[np.ndarray, np.ndarray | None, float]:
    """The labels, the soft boundary map if there is one, and the CPU seconds that the labels took."""
    start = time.process_time()
    if method in PEERS:
        labels = PEERS[method](image if image.ndim == 3 else np.dstack([image] * 3))
        return labels + 1, None, time.process_time() - start
    (recipe,) = resolve([method], {"regions": regions} if method == "hierarchy" else {})
    course = Course(recipe, [Example(from_array(image, recipe.reading), Marks())])
    labels = course.outputs()["labels"][..., :, :]
    seconds = time.process_time() - start
    soft = course.result(recipe.method.pictures["boundaries"]).maps[0]["boundaries"]
    return labels, cv2.resize(soft, labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), seconds


def measure(method: str, chosen: list[Case], name: str, scale: float, soft: bool) -> dict[str, float]:
    results, seconds, counts = [], [], []
    for case in chosen:
        kind = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
        image = cv2.resize(case.image, None, fx=scale, fy=scale, interpolation=kind)
        labels, boundaries, spent = run(method, image, REGIONS[name])
        labels = cv2.resize(
            labels.astype(np.uint16), case.image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT
        )
        truths = read_truth(Path(str(case.beside("truth"))))
        boundaries = boundaries if soft and name == "bsds" and scale == 1 else None
        results.append(evaluate(labels, truths, match_ids=False, boundaries=boundaries))
        seconds.append(spent)
        counts.append(len(np.unique(labels)))
    return pool(*zip(*results, strict=True)) | {"regions": np.mean(counts), "seconds": np.median(seconds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(REGIONS), choices=list(REGIONS))
    parser.add_argument("--methods", nargs="+", default=["hierarchy", "mdscct", *PEERS])
    parser.add_argument(
        "--all", action="store_true", help="include the images that `hierarchy` was fitted on"
    )
    parser.add_argument("--quick", action="store_true", help="leave out ODS and OIS, which are slow to score")
    parser.add_argument("--scale", type=float, default=1, help="enlarge or reduce the images")
    parser.add_argument("--limit", type=int, help="images a set")
    options = parser.parse_args()
    for name in options.sets:
        numbered = enumerate(cases(options.data, name))
        chosen = [case for index, case in numbered if options.all or not is_training(name, index)][
            : options.limit
        ]
        columns = (PHOTOGRAPH_COLUMNS if name == "bsds" else TEXTURE_COLUMNS) | {
            "regions": "regions",
            "seconds": "s",
        }
        told = f"; `hierarchy` alone is told `regions={REGIONS[name]}`" if REGIONS[name] else ""
        print(f"\n`{name}`, {len(chosen)} images{told}:\n")
        print("| method |", " | ".join(columns.values()), "|\n" + "|---" * (len(columns) + 1) + "|")
        for method in options.methods:
            figures = measure(method, chosen, name, options.scale, not options.quick)
            cells = (f"{figures[key]:#.3g}".rstrip(".") if key in figures else "" for key in columns)
            print(f"| {method} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
