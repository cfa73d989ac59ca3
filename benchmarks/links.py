"""Accuracy from links alone, beside that from the clicks: python benchmarks/links.py DATA

Links carry no class ids, so the ids found are matched one to one with those of the truth.
"""

import argparse
from pathlib import Path

import numpy as np
from datasets import Case, cases
from scipy.optimize import linear_sum_assignment

import texseg

RANDOM_PAIRS = (100, 300, 1000)


def links_between(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows of x1, y1, x2, y2 and link, for pixels given by their flat index."""
    (y1, x1), (y2, x2) = np.unravel_index(first, truth.shape), np.unravel_index(second, truth.shape)
    return np.stack([x1, y1, x2, y2, truth[y1, x1] == truth[y2, x2]], axis=1)


def link_sets(case: Case, seed: int) -> dict[str, np.ndarray]:
    clicks = np.flatnonzero(case.labels)
    sets = {
        "every pair of clicks": links_between(case.labels, *clicks[np.array(np.triu_indices(len(clicks), 1))])
    }
    random = np.random.default_rng(seed)
    for count in RANDOM_PAIRS:
        pixels = random.choice(np.flatnonzero(case.truth), (2, count), replace=False)
        sets[f"{count} random pairs"] = links_between(case.truth, *pixels)
    return sets


def matched_accuracy(labels: np.ndarray, truth: np.ndarray) -> float:
    table = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1))
    np.add.at(table, (labels[truth > 0], truth[truth > 0]), 1)
    return 100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="outex")
    parser.add_argument("--method", default="cfs-sc")
    parser.add_argument("--every", type=int, default=1, help="use one image in so many")
    arguments = parser.parse_args()
    accuracies: dict[str, list[float]] = {}
    for seed, case in enumerate(list(cases(arguments.data, arguments.set))[:: arguments.every]):
        classes = len(np.unique(case.labels[case.labels > 0]))
        results = {"clicks": texseg.segment(case.image, case.labels, arguments.method)}
        for name, links in link_sets(case, seed).items():
            results[name] = texseg.segment(case.image, links, arguments.method, classes=classes)
        for name, labels in results.items():
            accuracies.setdefault(name, []).append(matched_accuracy(labels, case.truth))
    print(f"| given | accuracy on {arguments.set}, % |\n|---|---|")
    for name, values in accuracies.items():
        print(f"| {name} | {np.mean(values):.1f} |")


if __name__ == "__main__":
    main()
