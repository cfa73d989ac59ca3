"""Four notions of similarity between cells, and the say that the clicks give each.

A cell is a point whose coordinates come in families. An expert is the kernel ``exp(-distance)``, where the
distance weighs each family, scaled to unit variance, in the expert's own way.
"""

from collections.abc import Sequence

import numpy as np

from texseg.algorithms.kmeans import nearest_centres
from texseg.algorithms.lane_routines import exp
from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, sqrt, store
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
# In other images the details shift, so their mix gives way to an expert that does without them.
PORTABLE_EXPERTS = {name: weights for name, weights in EXPERTS.items() if "words" not in weights} | {
    "isotropic texture": {"isotropic": 0.5, "isotropic-wide": 0.2}
}
PRIOR_LOGITS = (1.1, 0.55, -0.6, 0.0)  # of each expert's share, before the marks are seen
PORTABLE_LOGITS = (-1.0, 0.55, -1.23, -0.5)  # of `PORTABLE_EXPERTS`; in other images, textures turn
STROKE_LOGITS = (0, 0, 0.7, 0)  # more for each e-fold past `FEW_MARKS`, as strokes flatter wide pooling
FEW_MARKS = 5  # a class, which is what the weights were fitted with
EVIDENCE = 12.4  # logits for a unit of alignment
LEAST_SHARE = 0.03  # an expert with less is dropped, which saves its time
SECOND_LOOK_SHARE, SECOND_LOOK_WEIGHT = 0.35, 0.2  # of the expert that `with_second_look` adds
NEARNESS_LOGIT, NEARNESS_EVIDENCE = -2.2, 4.5  # of the share of the kernel that depends on position
NEARNESS_RANGE = 0.42  # of the image's side
BUNCHED_GAPS = (1.25, 1.6)  # from pixels to marks, against random marks: position's say falls from 1 to 0
DRIFT_PENALTY = 10  # on the variance between images, against that of all cells
SMALLEST_VARIANCE = 1e-3  # of a family; one that varies less is rounding noise


def expert_metrics(
    families: np.ndarray, points: np.ndarray, alike: Sequence[np.ndarray], portable: bool = False
) -> np.ndarray:
    """Squared weights (expert, coordinate), from each coordinate's family and typical (coordinate, cell).

    ``alike`` holds such points of each image that shows the same things. What drifts among them counts less.
    """
    drift = np.var([own.mean(axis=1) for own in alike], axis=0) if alike else 0
    variance = (families[:, None] == families) @ (
        points.var(axis=1) + DRIFT_PENALTY * drift
    ) + SMALLEST_VARIANCE
    experts = PORTABLE_EXPERTS if portable else EXPERTS
    weights = np.array([[expert.get(family, 0) for family in families] for expert in experts.values()])
    return (weights**2 / variance).astype(np.float32)


@compiled
def _join(
    anchors: np.ndarray, points: np.ndarray, metric: np.ndarray, share: float, lower: bool, total: np.ndarray
) -> None:
    """Add a ``share`` of `similarity` to ``total``, or ``lower`` that share of it by the similarity."""
    count, last, size = points.shape[1], anchors.shape[1] - 1, 0
    used, scaled = np.empty(len(metric), np.intp), np.empty((last + 4, len(metric)), np.float32)
    weights, block = np.empty(len(metric), np.float32), np.empty((len(metric), WIDTH), np.float32)
    for coordinate in range(len(metric)):
        if metric[coordinate]:
            used[size], weights[size] = coordinate, np.sqrt(metric[coordinate])
            for anchor in range(len(scaled)):
                scaled[anchor, size] = anchors[coordinate, min(anchor, last)] * weights[size]
            size += 1
    for first in range(0, count, WIDTH):
        for k in range(size):
            store(block, k * WIDTH, WIDTH, weights[k] * load(points, used[k] * count + first, count - first))
        for anchor in range(0, last + 1, 4):
            a = b = c = d = repeat(0)
            for k in range(size):
                own = load(block, k * WIDTH, WIDTH)
                to_a, to_b = own - scaled[anchor, k], own - scaled[anchor + 1, k]
                to_c, to_d = own - scaled[anchor + 2, k], own - scaled[anchor + 3, k]
                a, b, c, d = a + to_a * to_a, b + to_b * to_b, c + to_c * to_c, d + to_d * to_d
            for row in range(anchor, min(anchor + 4, last + 1)):
                alike, before = share * exp(0 - sqrt(a)), load(total, row * count + first, count - first)
                after = before * (1 - share + alike) if lower else before + alike
                store(total, row * count + first, count - first, after)
                a, b, c = b, c, d


def _floats(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(own, np.float32) for own in arrays]


def similarity(anchors: np.ndarray, points: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """``exp(-distance)`` (anchor, point) of arrays (coordinate, ...) under the squared weights ``metric``."""
    total = np.zeros((anchors.shape[1], points.shape[1]), np.float32)
    _join(*_floats(anchors, points, metric), 1.0, False, total)
    return total


def _centred(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def alignment(kernel: np.ndarray, labels: np.ndarray) -> float:
    """How well a kernel meets the must-link and cannot-link constraints of ``labels``, from 0 to 1.

    This is the correlation of the two centred matrices, so it hardly depends on the kernel's width.
    """
    first, second = _centred(kernel.astype(float)), _centred(np.equal.outer(labels, labels).astype(float))
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def coverage(marked: np.ndarray, others: np.ndarray, classes: int, side: float) -> float:
    """1 where the marks are spread over the image, and 0 where they are bunched. Places are (axis, pixel).

    Bunched marks are told apart by position perfectly, and yet it says nothing about the rest of the image.
    """
    gaps = np.sqrt(nearest_centres(others.T, marked.T)[1])
    even_gap = side / 2 / np.sqrt(min(marked.shape[1], FEW_MARKS * classes))  # of marks placed at random
    return float(np.interp(gaps.mean() / even_gap, BUNCHED_GAPS, (1, 0)))


def weigh_experts(
    points: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    metrics: np.ndarray,
    side: float | None,
    trust: float,
) -> Arrays:
    """The arrays that define `kernel`, and the experts by share, with the misalignment as each joins.

    ``side`` is the image's, or None for a model of other images. Position's say is multiplied by ``trust``.
    """
    kernels = np.array([similarity(points, points, metric) for metric in metrics])
    evidence = np.array([alignment(own, labels) for own in kernels])
    plenty = max(0, np.log(len(labels) / len(np.unique(labels)) / FEW_MARKS))
    prior = PRIOR_LOGITS + plenty * np.array(STROKE_LOGITS) if side else PORTABLE_LOGITS
    shares = softmax(prior + EVIDENCE * evidence)
    shares[shares < LEAST_SHARE] = 0
    shares /= shares.sum()
    decay = np.full(2, (NEARNESS_RANGE * (side or 1)) ** -2, np.float32)
    lead = alignment(similarity(places, places, decay), labels) - evidence.mean()
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    sums = np.cumsum(shares[order, None, None] * kernels[order], axis=0)
    experts = EXPERTS if side else PORTABLE_EXPERTS
    names = [f"{name} ({share:.0%})" for name, share in zip(experts, shares, strict=True)]
    return {
        "metrics": metrics,
        "shares": shares,
        "decay": decay,
        "nearness": np.array(trust / (1 + np.exp(-NEARNESS_LOGIT - NEARNESS_EVIDENCE * lead))),
        "selected_names": np.array(names)[order],
        "score_curve": np.array([1 - alignment(own, labels) for own in sums]),
    }


def with_second_look(mixture: Arrays, points: np.ndarray) -> Arrays:
    """``mixture`` with one more expert, on further coordinates with the typical values (coordinate, cell)."""
    metrics = np.pad(mixture["metrics"], [(0, 1), (0, len(points))])
    metrics[-1, -len(points) :] = SECOND_LOOK_WEIGHT**2 / (points.var(axis=1).sum() + SMALLEST_VARIANCE)
    return mixture | {
        "metrics": metrics,
        "shares": np.append((1 - SECOND_LOOK_SHARE) * mixture["shares"], SECOND_LOOK_SHARE),
    }


def kernel(
    mixture: Arrays, anchors: np.ndarray, anchor_places: np.ndarray, points: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """The experts' weighted sum (anchor, point), lowered between distant places (axis, ...)."""
    total = np.zeros((anchors.shape[1], points.shape[1]), np.float32)
    anchors, points, metrics = _floats(anchors, points, mixture["metrics"])
    for metric, share in zip(metrics, mixture["shares"].tolist(), strict=True):
        if share:
            _join(anchors, points, metric, share, False, total)
    if nearness := float(mixture["nearness"]):
        _join(*_floats(anchor_places, places, mixture["decay"]), nearness, True, total)
    return total
