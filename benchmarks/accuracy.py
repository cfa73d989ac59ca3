"""Accuracy from a few clicks, beside the peers: python benchmarks/accuracy.py DATA --methods guided forest

Prints a Markdown table. A cell holds pixel accuracy and mean IoU in percent, then CPU seconds an image.
Set OMP_NUM_THREADS=1 for the times of one thread.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from datasets import Case, cases
from peers import PEERS, SMOOTHINGS, pooled_forest, smoothed
from splits import is_training

import texseg

SETS = ("outex", "prague-colour", "prague-grey", "rwtd", "glas", "dubai", "alloy", "scribbles")
VARIANTS = {"no-contours": ("guided", {"contours": False})}
TEACHING_STEP = 4  # with --pooled, every fourth image teaches and the others are scored
BUNCH_SHARE = 0.1  # of a class's pixels, the nearest to a random one, that bunched clicks fall on


@dataclass
class Trial:
    image: np.ndarray
    labels: np.ndarray
    truth: np.ndarray


def draw_clicks(
    truth: np.ndarray, count: int, random: np.random.Generator, bunched: bool = False
) -> np.ndarray:
    """A label image with ``count`` pixels of each class."""
    labels = np.zeros_like(truth)
    for label in np.unique(truth[truth > 0]):
        pixels = np.argwhere(truth == label)
        if bunched:
            distances = np.hypot(*(pixels - random.choice(pixels)).T)
            pixels = pixels[distances <= np.quantile(distances, BUNCH_SHARE)]
        labels[tuple(random.choice(pixels, min(count, len(pixels)), replace=False).T)] = label
    return labels


def rescaled(trial: Trial, scale: float) -> Trial:
    """The image at another size, with each mark moved to the pixel under its centre."""
    kind = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
    image = cv2.resize(trial.image, None, fx=scale, fy=scale, interpolation=kind)
    truth = cv2.resize(trial.truth, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    labels, marked = np.zeros_like(truth), np.argwhere(trial.labels)
    moved = ((marked + 0.5) * np.divide(truth.shape, trial.truth.shape)).astype(int)
    labels[tuple(moved.T)] = trial.labels[tuple(marked.T)]
    return Trial(image, labels, truth)


def prepare(case: Case, index: int, options: argparse.Namespace) -> Trial:
    random = np.random.default_rng([options.seed or 0, index])
    labels = case.labels.copy()
    if options.seed is not None and not case.beside("strokes"):
        labels = draw_clicks(case.truth, options.clicks, random, options.bunched)
    if options.wrong:
        where = tuple(random.choice(np.argwhere((case.truth > 0) & (labels == 0))))
        labels[where] = random.choice(np.setdiff1d(labels, (0, case.truth[where])))
    trial = Trial(case.image, labels, case.truth)
    return trial if options.scale == 1 else rescaled(trial, options.scale)


def score(labels: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """Accuracy, mean IoU over the true classes, and the recall of the rarest, in percent."""
    size = int(max(labels.max(), truth.max())) + 1
    pairs = truth[truth > 0].astype(int) * size + labels[truth > 0]
    table = np.bincount(pairs, minlength=size * size).reshape(size, size)
    present = table.sum(axis=1) > 0
    right, true, found = table.diagonal()[present], table.sum(axis=1)[present], table.sum(axis=0)[present]
    iou = right / (true + found - right)
    return 100 * right.sum() / true.sum(), 100 * iou.mean(), 100 * (right / true)[true.argmin()]


def segmenter(method: str, teachers: list[Trial]) -> Callable[[Trial], np.ndarray]:
    """A function from a trial to a peer's scores, or to texseg's labels."""
    if not teachers:
        name, settings = VARIANTS.get(method, (method, {}))
        run = PEERS.get(method, lambda image, labels: texseg.segment(image, labels, name, **settings))
        return lambda trial: run(trial.image, trial.labels)
    images, labels = [trial.image for trial in teachers], [trial.labels for trial in teachers]
    predict = (
        pooled_forest(images, labels) if method == "forest" else texseg.fit(images, labels, method).predict
    )
    return lambda trial: predict(trial.image)


def measure(method: str, trials: list[Trial], pooled: bool) -> tuple[np.ndarray, float]:
    """The means of `score`, and the median CPU seconds, which leaves out the first call's loading."""
    teachers = trials[::TEACHING_STEP] if pooled else []
    run, rows, seconds = segmenter(method, teachers), [], []
    for trial in (trial for index, trial in enumerate(trials) if not pooled or index % TEACHING_STEP):
        start = time.process_time()
        result = run(trial)
        seconds.append(time.process_time() - start)
        if method in PEERS:
            ids = np.unique(np.concatenate([own.labels[own.labels > 0] for own in teachers or [trial]]))
            rows.append([score(ids[smoothed(result, s).argmax(axis=0)], trial.truth) for s in SMOOTHINGS])
        else:
            rows.append([score(result, trial.truth)])
    means = np.mean(rows, axis=0)
    return means[means[:, 0].argmax()], float(np.median(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument(
        "--methods", nargs="+", default=["guided"], help=f"guided, cfs-sc, {', '.join([*VARIANTS, *PEERS])}"
    )
    parser.add_argument("--seed", type=int, help="draw new clicks from the truth, in place of the set's own")
    parser.add_argument("--clicks", type=int, default=5, help="a class, with --seed")
    parser.add_argument(
        "--bunched", action="store_true", help="each class's clicks lie together, with --seed"
    )
    parser.add_argument("--wrong", action="store_true", help="add one click with a wrong class")
    parser.add_argument("--scale", type=float, default=1, help="enlarge or reduce the images")
    parser.add_argument("--pooled", action="store_true", help="teach on every fourth image; score the others")
    parser.add_argument("--rarest", action="store_true", help="also give the recall of the rarest class")
    parser.add_argument("--held-out", action="store_true", help="skip images that contours were fitted on")
    parser.add_argument("--limit", type=int, help="images a set")
    options = parser.parse_args()
    if options.pooled and set(options.methods) & PEERS.keys() - {"forest"}:
        parser.error("the forest is the only peer that can be pooled")
    cv2.setNumThreads(1)
    print("| method |", " | ".join(options.sets), "|\n" + "|---" * (len(options.sets) + 1) + "|")
    for method in options.methods:
        print(f"| {method} |", end="")
        for name in options.sets:
            chosen = list(enumerate(cases(options.data, name)))
            chosen = [own for own in chosen if not (options.held_out and is_training(name, own[0]))]
            trials = [prepare(case, index, options) for index, case in chosen[: options.limit]]
            scores, seconds = measure(method, trials, options.pooled)
            figures = " / ".join(f"{value:.1f}" for value in scores[: 3 if options.rarest else 2])
            print(f" {figures}, {seconds:.2f} s |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
