"""The figures of a whole set of images."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

INTERPOLATION_STEPS = 100  # between two neighbouring thresholds, as in the Berkeley benchmark


def recall_and_precision(counts: Any) -> tuple[np.ndarray, np.ndarray]:
    """From counts (..., 4) as `BoundaryJudge.counts` gives them. With nothing to find, all is found."""
    found, human, right, output = np.moveaxis(np.asarray(counts, float), -1, 0)
    return found / np.maximum(human, 1) + (human == 0), right / np.maximum(output, 1) + (output == 0)


def _harmonic_mean(recall: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return 2 * recall * precision / np.maximum(recall + precision, np.finfo(float).tiny)


def f_measure(counts: Any) -> np.ndarray:
    return _harmonic_mean(*recall_and_precision(counts))


def best_f(curve: Any) -> float:
    """The largest F on a curve of counts (threshold, 4), interpolating between neighbouring thresholds."""
    places = np.arange(len(curve))
    between = np.linspace(0, places[-1], places[-1] * (INTERPOLATION_STEPS - 1) + 1)
    recall, precision = (np.interp(between, places, values) for values in recall_and_precision(curve))
    return float(_harmonic_mean(recall, precision).max())


def pool(measures: Sequence[Mapping[str, float]], details: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Each column's mean over the images that have it. Covering and boundary F are pooled instead.

    With soft boundary maps, ``boundary_ods`` takes one threshold for the set, and ``boundary_ois`` each
    image's best.
    """
    names = dict.fromkeys(name for own in measures for name in own)
    pooled = {name: fmean(own[name] for own in measures if name in own) for name in names}

    def gathered(key: str) -> np.ndarray:
        return np.array([own[key] for own in details if key in own], float)

    if len(areas := gathered("covering_areas")):
        pooled["covering"] = float(areas[:, 0].sum() / areas[:, 1].sum())
    if len(counts := gathered("boundary_counts")):
        pooled["boundary_f"] = float(f_measure(counts.sum(axis=0)))
    if len(curves := gathered("boundary_curve")):
        best = curves[np.arange(len(curves)), f_measure(curves).argmax(axis=1)]
        pooled["boundary_ois"] = float(f_measure(best.sum(axis=0)))
        pooled["boundary_ods"] = best_f(curves.sum(axis=0))
    return pooled
