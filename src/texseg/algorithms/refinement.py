"""From coarse class probabilities to exact boundaries.

A small network learns each class's fine texture from the coarse result itself, and a Potts model joins what
the two say. All of it works on cells of 2 x 2 pixels.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.grids import blur, cell_means, enlarge, winners
from texseg.algorithms.network import network_probabilities, softmax, train_network
from texseg.algorithms.patches import Patches
from texseg.algorithms.slow_features import thin
from texseg.algorithms.smoothing import boundary_weights, colour_steps, smooth_regions, thickness
from texseg.parallel import row_bands, thread_map
from texseg.scene import Arrays

TRAINING_CELLS = 12_000
CANDIDATES = 30_000  # cells of an image that those are drawn from
PIECE = 2048  # cells whose inputs stay in the cache
STEPS = 300
# In cells, as shares of the thinnest class's thickness, up to a limit:
INSET_SHARE, MOST_INSET = 0.15, 3  # the network learns from this far inside the regions
BLUR_SHARE, MOST_BLUR = 0.3, 7  # the coarse probabilities are blurred, as it knows the boundaries better
DOUBT_SIGMA = 2.0  # cells; uncalibrated scores are taken as certain but for a blur of their boundaries
COARSE_SAY, LEAST_SAY, MOST_SAY = 4.0, 0.15, 0.7  # against the network's 1: the first over the thickness
PORTABLE_SAY, PORTABLE_BLUR = 2.5, 2  # on other images, the network is the more easily misled
PORTABLE_TEMPER = 0.15  # on its logits there, so that it counts only where it is very sure
PROBABILITY_FLOOR = 0.02  # added before a logarithm, so that no cell is beyond persuasion
MARK_COST = 400.0  # nats for denying a mark: more than its boundary costs, even in a block
CHOSEN_BONUS = 1.2  # times the largest probability, added to the odds of the decided class
OUTLINE_SIGMA = 0.7  # cells; rounds off the staircase of a boundary
MARGIN = 32  # pixels


def cell_probabilities(
    scores: np.ndarray, stride: int, shape: tuple[int, ...], logits: bool = False
) -> np.ndarray:
    """Probabilities (class, y, x) of the 2 x 2 cells of an image of ``shape``, from ``scores`` at ``stride``.

    Unless the scores are ``logits``, only which of them is largest counts.
    """
    if stride % 2:
        scores = np.stack([cell_means(enlarge(plane, stride, shape), 2) for plane in scores])
    else:
        scores = np.stack(
            [enlarge(plane, stride // 2, (-(-shape[0] // 2), -(-shape[1] // 2))) for plane in scores]
        )
    if logits:
        return softmax(scores)
    labels = winners(scores)
    regions = [(labels == label).astype(np.float32) for label in range(len(scores))]
    return np.stack([0.1 * region + 0.9 * blur(region, DOUBT_SIGMA) for region in regions])


def _sureness(coarse: np.ndarray, valid: np.ndarray, inset: int) -> tuple[np.ndarray, np.ndarray]:
    """Some valid cells, and weights (class, cell) that favour those ``inset`` deep in a sure region."""
    cells, square = thin(np.flatnonzero(valid), CANDIDATES), np.ones((2 * inset + 1,) * 2, np.uint8)
    inner = np.stack([cv2.erode(plane, square).take(cells) + 0.05 * plane.take(cells) for plane in coarse])
    return cells, np.square(np.square(inner, dtype=float))


def _training_set(
    images: Sequence[np.ndarray], coarse: Sequence[np.ndarray], valid: Sequence[np.ndarray], inset: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Inputs and classes of about as many cells for each class, and the mean squared step of colour."""
    mass = np.array(
        [np.einsum("cyx,cyx,yx->c", own, own, usable) for own, usable in zip(coarse, valid, strict=True)]
    )
    quotas = np.ceil(mass / (mass.sum(axis=0) + 1e-30) * TRAINING_CELLS / mass.shape[1]).astype(int)

    def draw(index: int) -> tuple[np.ndarray, np.ndarray, list[float]]:
        patches, (cells, weights) = Patches(images[index]), _sureness(coarse[index], valid[index], inset)
        chosen = [
            np.searchsorted(running, (np.arange(quota) + 0.5) / max(quota, 1) * running[-1])
            for running, quota in zip(weights.cumsum(axis=1), quotas[index], strict=True)
        ]
        steps = colour_steps(patches.halved).reshape(4, -1).take(cells, axis=1)
        steps = steps[np.isfinite(steps)]
        labels = np.repeat(np.arange(len(chosen)), quotas[index])
        return patches.at(cells[np.concatenate(chosen)]), labels, [steps.sum(), len(steps)]

    inputs, labels, steps = zip(*thread_map(draw, np.flatnonzero(quotas.any(axis=1)).tolist()), strict=True)
    total, count = np.sum(steps, axis=0)
    return np.concatenate(inputs), np.concatenate(labels), total / max(count, 1) + 1e-3


def fit_refiner(
    images: Sequence[np.ndarray],
    coarse: Sequence[np.ndarray],
    valid: Sequence[np.ndarray],
    portable: bool = False,
) -> Arrays:
    """Learn from the planes (channel, y, x) of ``images``, their `cell_probabilities` and valid cells."""
    classes = len(coarse[0])
    thinnest = thickness([winners(own) for own in coarse], valid, classes)
    inputs, labels, contrast = _training_set(
        images, coarse, valid, min(int(INSET_SHARE * thinnest), MOST_INSET)
    )
    first, second = train_network(inputs, labels, classes, STEPS)
    return {
        "first_layer": first,
        "second_layer": PORTABLE_TEMPER * second if portable else second,
        "contrast": np.array(contrast),
        "thickness": np.array(thinnest),
        "blur": np.array(min(BLUR_SHARE * thinnest, PORTABLE_BLUR if portable else MOST_BLUR), float),
        "say": np.array(PORTABLE_SAY if portable else np.clip(COARSE_SAY / thinnest, LEAST_SAY, MOST_SAY)),
    }


def _costs(refiner: Arrays, patches: Patches, coarse: np.ndarray) -> np.ndarray:
    cost, floor = np.empty_like(coarse), np.float32(PROBABILITY_FLOOR)
    sigma = float(refiner["blur"])

    def coarse_cost(label: int) -> None:
        cost[label] = -float(refiner["say"]) * np.log(blur(coarse[label], sigma) + floor)

    def network_cost(piece: tuple[int, int]) -> None:
        fine = network_probabilities(
            patches.at(np.arange(*piece)), refiner["first_layer"], refiner["second_layer"]
        )
        cost.reshape(len(cost), -1)[:, slice(*piece)] -= np.log(fine + floor)

    thread_map(coarse_cost, range(len(cost)))
    thread_map(network_cost, row_bands(cost[0].size, PIECE))
    return cost


def decide_cells(
    refiner: Arrays, planes: np.ndarray, coarse: np.ndarray, marked: np.ndarray, smoothing: float
) -> np.ndarray:
    """The class of each cell, from 0. ``marked`` holds a cell's known class from 1, or 0."""
    patches = Patches(planes)
    cost = _costs(refiner, patches, coarse)
    y, x = np.nonzero(marked)
    cost[:, y, x] = MARK_COST * (np.arange(1, len(cost) + 1)[:, None] != marked[y, x])
    weights = boundary_weights(patches.halved, float(refiner["contrast"]))
    return smooth_regions(cost, weights, float(refiner["thickness"]), smoothing)


def pixel_classes(
    decided: np.ndarray, coarse: np.ndarray, stride: int, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Labels (y, x; uint16 from 1) and probabilities (class, y, x; uint8) from cells of ``stride`` pixels.

    A pixel's label leads every other class, but by little where it overrules the ``coarse`` probabilities.
    """
    chosen = decided == np.arange(len(coarse), dtype=decided.dtype)[:, None, None]
    odds = np.sqrt(coarse)  # tempered, which brings the mean probability close to the accuracy
    odds += chosen * (CHOSEN_BONUS * odds.max(axis=0))
    odds *= 255 / odds.sum(axis=0)
    outlines, probabilities = (np.empty((len(odds), *shape), np.uint8) for _ in range(2))

    def interpolate(label: int) -> None:
        outline = blur(chosen[label] * np.float32(255), OUTLINE_SIGMA)
        outlines[label] = enlarge(cv2.convertScaleAbs(outline), stride, shape)
        probabilities[label] = enlarge(cv2.convertScaleAbs(odds[label]), stride, shape)

    thread_map(interpolate, range(len(odds)))
    labels, likeliest = winners(outlines), winners(probabilities)
    # Along boundaries the two can differ. There the classes trade probabilities, and the label breaks a tie.
    y, x = np.nonzero(labels != likeliest)
    own, rival = (labels[y, x], y, x), (likeliest[y, x], y, x)
    higher, lower = probabilities[rival], probabilities[own]
    probabilities[own], probabilities[rival] = np.minimum(higher, 254) + 1, np.maximum(lower, 1) - 1
    return labels.astype(np.uint16) + 1, probabilities
