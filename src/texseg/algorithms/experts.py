"""Four notions of similarity between cells, and the say that the clicks give each.

A cell is a point whose coordinates come in families. An expert is the kernel ``exp(-distance)``, where the
distance weighs each family, scaled to unit variance, in the expert's own way.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from texseg.algorithms.network import softmax
from texseg.scene import Arrays

# Fitted to drawn clicks on mosaics, photographs, tissue, aerial scenes and micrographs together.
EXPERTS = {
    "oriented texture": {"oriented": 0.192, "oriented-wide": 0.081, "isotropic": 0.071},
    "isotropic texture and shape": {
        "isotropic": 0.25,
        "isotropic-wide": 0.101,
        "relative": 0.178,
        "spot": 0.096,
        "tophat": 0.073,
        "envelope": 0.067,
        "grain": 0.057,
    },
    "local colour": {"flat": 0.28, "envelope": 0.232, "grain": 0.25, "tophat": 0.204, "relative": 0.136},
    "mix of details": {"words": 0.25, "relative": 0.1, "tophat": 0.05},
}
PRIOR_LOGITS = (0.5, 0.55, -0.6, 0.0)  # of each expert's share, before the clicks are seen
PORTABLE_LOGITS = (-1.0, 0.55, -1.23, -np.inf)  # for other images, where a texture may lie another way
LEAST_SHARE = 0.03  # an expert with less is dropped, which saves its time
SECOND_LOOK_SHARE, SECOND_LOOK_WEIGHT = 0.35, 0.25  # of the expert that `with_second_look` adds
EVIDENCE = 12.4  # logits for a unit of alignment
NEARNESS_LOGIT, NEARNESS_EVIDENCE = -2.7, 4.5  # the same for the share that depends on position
STROKE_LOGITS = (0, 0, 0.7, 0)  # more for each e-fold past five marks a class: strokes flatter wide pooling
NEARNESS_RANGE = 0.42  # of the image's side
DRIFT_PENALTY = 10
SMALLEST_VARIANCE = 1e-3  # of a family; one that varies less is rounding noise


def expert_metrics(families: np.ndarray, points: np.ndarray, alike: Sequence[np.ndarray]) -> np.ndarray:
    """Squared weights (expert, coordinate), from each coordinate's family and typical (coordinate, cell).

    ``alike`` holds such points of each image that shows the same things. What drifts among them counts less.
    """
    drift = np.var([own.mean(axis=1) for own in alike], axis=0) if alike else 0
    variance = (families[:, None] == families) @ (
        points.var(axis=1) + DRIFT_PENALTY * drift
    ) + SMALLEST_VARIANCE
    weights = np.array([[expert.get(family, 0) for family in families] for expert in EXPERTS.values()])
    return (weights**2 / variance).astype(np.float32)


def similarity(anchors: np.ndarray, points: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """``exp(-distance)`` (anchor, point) of arrays (coordinate, ...) under the squared weights ``metric``."""
    used = np.flatnonzero(metric)
    weights = np.sqrt(metric[used])[:, None]
    centre = anchors[used].mean(axis=1, keepdims=True)
    left, right = (anchors[used] - centre) * weights, (points[used] - centre) * weights
    squares = (-2 * left.T) @ right
    squares += np.einsum("cp,cp->p", right, right)
    squares += np.einsum("ca,ca->a", left, left)[:, None]
    np.sqrt(np.abs(squares, out=squares), out=squares)
    return np.exp(np.negative(squares, out=squares), out=squares)


def _centred(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def alignment(kernel: np.ndarray, labels: np.ndarray) -> float:
    """How well a kernel meets the must-link and cannot-link constraints of ``labels``, from 0 to 1.

    This is the correlation of the two centred matrices, so unlike their distance it ignores the kernel's width.
    """
    first, second = _centred(kernel.astype(float)), _centred(np.equal.outer(labels, labels).astype(float))
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def weigh_experts(
    points: np.ndarray, places: np.ndarray, labels: np.ndarray, metrics: np.ndarray, side: float | None
) -> Arrays:
    """The arrays that define `kernel`, and the experts by share with the misalignment as each joins.

    With no image ``side``, position has no say."""
    kernels = np.array([similarity(points, points, metric) for metric in metrics])
    evidence = np.array([alignment(own, labels) for own in kernels])
    plenty = max(0, np.log(len(labels) / len(np.unique(labels)) / 5))
    prior = PRIOR_LOGITS + plenty * np.array(STROKE_LOGITS) if side else PORTABLE_LOGITS
    shares = softmax(prior + EVIDENCE * evidence)
    shares[shares < LEAST_SHARE] = 0
    shares /= shares.sum()
    decay = np.full(2, (NEARNESS_RANGE * (side or 1)) ** -2, np.float32)
    lead = alignment(similarity(places, places, decay), labels) - evidence.mean()
    nearness = 1 / (1 + np.exp(-NEARNESS_LOGIT - NEARNESS_EVIDENCE * lead)) if side else 0.0
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    sums = np.cumsum(shares[order, None, None] * kernels[order], axis=0)
    return {
        "metrics": metrics,
        "shares": shares,
        "decay": decay,
        "nearness": np.array(nearness),
        "selected_names": np.array(
            [f"{name} ({share:.0%})" for name, share in zip(EXPERTS, shares, strict=True)]
        )[order],
        "score_curve": np.array([1 - alignment(own, labels) for own in sums]),
    }


def with_second_look(mixture: Arrays, points: np.ndarray) -> Arrays:
    """``mixture`` with one more expert, on further coordinates with the typical values (coordinate, cell)."""
    weights = np.full(
        (1, len(points)), SECOND_LOOK_WEIGHT**2 / (points.var(axis=1).sum() + SMALLEST_VARIANCE)
    )
    return mixture | {
        "metrics": block_diag(mixture["metrics"], weights).astype(np.float32),
        "shares": np.append((1 - SECOND_LOOK_SHARE) * mixture["shares"], SECOND_LOOK_SHARE),
    }


def kernel(
    mixture: Arrays, anchors: np.ndarray, anchor_places: np.ndarray, points: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """The experts' weighted sum (anchor, point), lowered between distant places (axis, ...)."""
    total = np.zeros((anchors.shape[1], points.shape[1]), np.float32)
    for metric, share in zip(mixture["metrics"], mixture["shares"].tolist(), strict=True):
        if share:
            total += share * similarity(anchors, points, metric)
    if nearness := float(mixture["nearness"]):
        total *= 1 - nearness + nearness * similarity(anchor_places, places, mixture["decay"])
    return total
