"""From coarse class scores to exact boundaries: a network learns from the scores, and a Potts model decides."""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.grids import blur, cell_means, enlarge
from texseg.algorithms.network import network_probabilities, softmax, train_network
from texseg.algorithms.patches import Patches
from texseg.algorithms.potts import NEIGHBOURS, potts_beliefs, squared_steps
from texseg.parallel import row_bands, thread_map
from texseg.scene import Arrays, Marks

TRAINING_PIXELS = 24_000
STEPS = 500
MARGIN = 64


def winners(scores: np.ndarray) -> np.ndarray:
    """``scores.argmax(axis=0)`` as uint8 or, past 255 classes, uint16; several times faster on planes."""
    best, labels = scores[0].copy(), np.zeros(scores.shape[1:], np.min_scalar_type(len(scores)))
    for label, plane in enumerate(scores[1:], 1):
        np.maximum(labels, (plane > best) * labels.dtype.type(label), out=labels)
        np.maximum(best, plane, out=best)
    return labels


def _coarse_labels(scores: np.ndarray, stride: int, shape: tuple[int, ...]) -> np.ndarray:
    if stride % 2:
        return winners(np.stack([cell_means(enlarge(plane, stride, shape), 2) for plane in scores]))
    halved = -(-shape[0] // 2), -(-shape[1] // 2)
    return winners(np.stack([enlarge(plane, stride // 2, halved) for plane in scores]))


def fit_refiner(
    planes: Sequence[np.ndarray], scores: Sequence[np.ndarray], stride: int, valid: Sequence[np.ndarray]
) -> Arrays:
    """Learn each class's fine texture from the inner parts of its coarse regions, in one image or several."""
    random, classes = np.random.default_rng(0), len(scores[0])
    inputs, targets, contrasts = [], [], []
    for own, coarse, usable in zip(planes, scores, valid, strict=True):
        patches, labels = Patches(own), _coarse_labels(coarse, stride, usable.shape)
        steps = squared_steps(patches.halved)
        contrasts.append(steps[np.isfinite(steps)].sum() / steps.size)
        for label in range(classes):
            region = ((labels == label) & usable[::2, ::2]).view(np.uint8)
            depth = cv2.distanceTransform(region, cv2.DIST_L2, 3)
            cells = np.flatnonzero(depth > min(2.5, depth.max() / 2))
            if len(cells):
                y, x = np.divmod(
                    random.choice(cells, TRAINING_PIXELS // classes // len(planes) + 1), labels.shape[1]
                )
                y, x = (
                    np.minimum(2 * at + random.integers(0, 2, len(at)), size - 1)
                    for at, size in zip((y, x), usable.shape, strict=True)
                )
                inputs.append(patches.at(y, x))
                targets.append(np.full(len(y), label))
    order = random.permutation(sum(map(len, targets)))
    first, second = train_network(
        np.concatenate(inputs)[order], np.eye(classes)[np.concatenate(targets)[order]], STEPS
    )
    return {"first_layer": first, "second_layer": second, "contrast": np.array(np.mean(contrasts) + 1e-6)}


def apply_refiner(
    refiner: Arrays, planes: np.ndarray, scores: np.ndarray, stride: int, marks: Marks, smoothing: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Labels (y, x; uint16 from 1) and probabilities (class, y, x; uint8)."""
    shape = planes.shape[1:]
    patches, labels = Patches(planes), _coarse_labels(scores, stride, shape)

    def band_cost(band: tuple[int, int]) -> np.ndarray:
        y, x = 2 * np.mgrid[band[0] : band[1], : labels.shape[1]].reshape(2, -1)
        odds = 1.0
        for shift in (0, 1):
            inputs = patches.at(np.minimum(y + shift, shape[0] - 1), np.minimum(x + shift, shape[1] - 1))
            odds = odds * (
                network_probabilities(inputs, refiner["first_layer"], refiner["second_layer"]) + 0.02
            )
        return -0.5 * np.log(odds).reshape(len(scores), -1, labels.shape[1])

    cost = np.concatenate(thread_map(band_cost, row_bands(len(labels), 8)), axis=1)
    for label, plane in enumerate(cost):
        near = enlarge(blur(cell_means((labels == label).astype(np.float32), 4), 1.7), 4, labels.shape)
        plane -= 0.2 * np.log(0.02 + near)
    cost[:, marks.y // 2, marks.x // 2] = 1000 * (np.arange(1, len(cost) + 1)[:, None] != marks.label)
    steps = squared_steps(patches.halved)
    lengths = np.hypot(*np.array(NEIGHBOURS, np.float32).T)[:, None, None]
    weights = (
        (0.3 + 0.7 * np.exp(steps * np.float32(-0.5 / refiner["contrast"])))
        * np.isfinite(steps)
        * (3 * smoothing / lengths)
    )
    decided = winners(-potts_beliefs(cost, weights))
    soft = np.stack(
        [enlarge(blur((decided == label) * np.float32(255), 0.8), 2, shape) for label in range(len(cost))]
    )
    return winners(soft).astype(np.uint16) + 1, np.rint(soft).astype(np.uint8)


def refine_regions(
    planes: np.ndarray, scores: np.ndarray, stride: int, valid: np.ndarray, smoothing: float = 1.0
) -> np.ndarray:
    """Labels (y, x; uint16 from 1) of the image ``planes`` from its coarse ``scores`` (class, cell_y, cell_x)."""
    refiner = fit_refiner([planes], [scores], stride, [valid])
    return apply_refiner(refiner, planes, scores, stride, Marks(), smoothing)[0]
