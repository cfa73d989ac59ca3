"""From a kernel and a few marks to class probabilities that allow for each class's area."""

import numpy as np

from texseg.algorithms.network import softmax

RIDGE = 0.2
PORTABLE_RIDGE = 0.6  # for other images, which stray further from the marks
MOST_WEIGHT = 30  # marks a class; the pixels of a stroke are not independent witnesses
# Fitted with the experts' weights: the logits are scores x SHARPNESS x (classes / 2)^0.17 x their own size.
SHARPNESS, SHARPNESS_POWER = 20.5, 0.17
PRIOR_POWER, PRIOR_ROUNDS, PRIOR_FLOOR = 0.4, 3, 4e-4  # areas count as (share + floor)^power


def fit_ridge(
    to_marks: np.ndarray, between: np.ndarray, labels: np.ndarray, classes: int, portable: bool = False
) -> np.ndarray:
    """Weights (class, anchor) whose product with a kernel (anchor, point) gives class scores.

    ``to_marks`` is the kernel (anchor, mark), ``between`` that among the anchors, and ``labels`` count from
    0. If every mark is an anchor, this is kernel ridge regression, in which each class weighs the same.
    """
    counts = np.bincount(labels)
    weighted = to_marks * (min(np.median(counts[counts > 0]), MOST_WEIGHT) / counts[labels])
    normal = weighted @ to_marks.T + (PORTABLE_RIDGE if portable else RIDGE) * between
    normal += 1e-4 * np.eye(len(normal))  # anchors coincide in a flat image
    return np.linalg.solve(normal, weighted @ (np.eye(classes)[labels] - 1 / classes)).T.astype(np.float32)


def calibrate(scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The ``gain`` and ``offsets`` (class, 1) that turn ``scores`` (class, cell) into logits.

    Every class gets about as many clicks whatever its area, so raw scores favour small classes. Their areas
    are estimated by expectation maximisation (Saerens et al. 2002, doi:10.1162/089976602753284446), tempered
    so that a rare class survives.
    """
    classes = len(scores)
    gain = float(SHARPNESS * (classes / 2) ** SHARPNESS_POWER * np.sqrt(classes * np.square(scores).mean()))
    power = PRIOR_POWER * min(classes - 1, 2)  # with two classes, the estimate more easily runs away
    offsets = np.zeros((classes, 1), np.float32)
    for _ in range(PRIOR_ROUNDS):
        offsets = power * np.log(softmax(gain * scores + offsets).mean(axis=1, keepdims=True) + PRIOR_FLOOR)
    return gain, offsets
