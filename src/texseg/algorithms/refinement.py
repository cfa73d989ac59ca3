"""From coarse class probabilities to exact boundaries.

A small network learns each class's fine texture from the coarse result itself, and a Potts model joins what
the two say. All of it works on cells of 2 x 2 pixels.
"""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.grids import cell_means, enlarge, one_hot, winners
from texseg.algorithms.lane_routines import log
from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, sqrt, store
from texseg.algorithms.network import network_probabilities, softmax, train_network
from texseg.algorithms.patches import Patches
from texseg.algorithms.slow_features import thin
from texseg.algorithms.smoothing import boundary_weights, colour_steps, smooth_regions, thickness
from texseg.parallel import row_bands, thread_map, together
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
OUTLINE_REACH = 3  # cells that this blur and the interpolation look around
BAND_CELLS = 1 << 15  # that are enlarged at a time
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
        scores = enlarge(scores, stride // 2, (-(-shape[0] // 2), -(-shape[1] // 2)))
    if logits:
        return softmax(scores)
    regions = one_hot(winners(scores), len(scores))
    return 0.1 * regions + 0.9 * blur(regions, DOUBT_SIGMA)


def _sure_cells(coarse: np.ndarray, cells: np.ndarray, inset: int, count: int) -> np.ndarray:
    """``count`` of the ``cells``, most of them ``inset`` deep where one class's ``coarse`` plane is sure."""
    inner = cv2.erode(coarse, np.ones((2 * inset + 1,) * 2, np.uint8))
    running = np.square(np.square(cv2.scaleAdd(coarse, 0.05, inner).take(cells), dtype=float)).cumsum()
    return cells[running.searchsorted((np.arange(count) + 0.5) / max(count, 1) * running[-1])]


def _training_set(
    images: Sequence[Callable[[], Patches]],
    coarse: Sequence[np.ndarray],
    valid: Sequence[np.ndarray],
    inset: int,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Inputs and classes of about as many cells for each class, and the mean squared step of colour."""
    mass = np.ones((1, len(coarse[0])))
    if len(images) > 1:
        mass = np.array(
            [np.einsum("cyx,cyx,yx->c", own, own, usable) for own, usable in zip(coarse, valid, strict=True)]
        )
    quotas = np.ceil(mass / (mass.sum(axis=0) + 1e-30) * TRAINING_CELLS / mass.shape[1]).astype(int)

    def draw(index: int) -> tuple[list[np.ndarray], tuple[float, int]]:
        patches, cells = images[index](), thin(np.flatnonzero(valid[index]), CANDIDATES)

        def steps() -> tuple[float, int]:
            own = colour_steps(patches.halved).reshape(4, -1).take(cells, axis=1)
            own = own[np.isfinite(own)]
            return own.sum(), len(own)

        def inputs(label: int) -> np.ndarray:
            return patches.at(_sure_cells(coarse[index][label], cells, inset, quotas[index, label]))

        found = together(steps, *(partial(inputs, label) for label in range(mass.shape[1])))
        return found[1:], found[0]

    taught = np.flatnonzero(quotas.any(axis=1))
    inputs, steps = zip(*thread_map(draw, taught.tolist()), strict=True)
    labels = np.tile(np.arange(mass.shape[1]), len(taught)).repeat(quotas[taught].ravel())
    total, count = np.sum(steps, axis=0)
    return np.concatenate([own for image in inputs for own in image]), labels, total / max(count, 1) + 1e-3


def fit_refiner(
    images: Sequence[Callable[[], Patches]],
    coarse: Sequence[np.ndarray],
    valid: Sequence[np.ndarray],
    portable: bool = False,
) -> Arrays:
    """Learn from ``images``, which are prepared one at a time, their `cell_probabilities` and valid cells."""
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


@compiled
def _to_costs(
    blurred: np.ndarray, say: float, coarse: np.ndarray, further: np.ndarray, fine: np.ndarray, top: int
) -> None:
    """Turn rows of ``blurred`` probabilities into costs, with the network's tiles from ``top`` on."""
    classes, height, width = blurred.shape
    tiles = -(-width // WIDTH)
    for tile in range(len(fine)):
        y, x = top + tile // tiles, tile % tiles * WIDTH
        for label in range(classes):
            at, own = (label * height + y) * width + x, load(fine, (tile * classes + label) * WIDTH, WIDTH)
            cost = -say * log(load(blurred, at, width - x) + PROBABILITY_FLOOR) - log(own + PROBABILITY_FLOOR)
            if further.size:
                sure = own * load(coarse, at, width - x)
                cost += (1 - sure * sure) * load(further, at, width - x)
            store(blurred, at, width - x, cost)


def decide_cells(
    refiner: Arrays,
    patches: Patches,
    coarse: np.ndarray,
    marked: np.ndarray,
    smoothing: float,
    extra: Callable[[], np.ndarray] | None,
) -> np.ndarray:
    """The class of each cell, from 0. ``marked`` holds a cell's known class from 1, or 0.

    ``extra`` computes further costs (class, y, x). They lapse where both the network and ``coarse`` are sure
    of the class, as in a speck.
    """
    cost = np.empty_like(coarse)
    further, weights, *_ = together(
        extra or partial(np.empty, (0, 0, 0), np.float32),
        partial(boundary_weights, patches.halved, float(refiner["contrast"])),
        *(partial(blur, own, float(refiner["blur"]), out) for own, out in zip(coarse, cost, strict=True)),
    )

    def price(band: tuple[int, int]) -> None:
        fine = network_probabilities(patches.rows(*band), refiner["first_layer"], refiner["second_layer"])
        _to_costs(cost, float(refiner["say"]), coarse, further, fine, band[0])

    thread_map(price, row_bands(cost.shape[1], 1 + PIECE // cost.shape[2]))
    y, x = np.divmod(np.flatnonzero(marked > 0), marked.shape[1])
    cost[:, y, x] = MARK_COST * (np.arange(1, len(cost) + 1)[:, None] != marked[y, x])
    return smooth_regions(cost, weights, float(refiner["thickness"]), smoothing)


@compiled
def _grade(coarse: np.ndarray, top: int, chosen: np.ndarray, out: np.ndarray) -> None:
    """Probabilities for the rows of ``coarse`` from ``top`` on, with the ``chosen`` class in the lead."""
    (classes, height, width), size = coarse.shape, chosen.size // len(chosen)
    for at in range(0, size, WIDTH):
        largest = total = repeat(0)
        for label in range(classes):  # tempered, which brings the mean probability close to the accuracy
            odds = sqrt(load(coarse, (label * height + top) * width + at, size - at))
            store(out, label * size + at, size - at, odds)
            largest, total = max(largest, odds), total + odds
        bonus = CHOSEN_BONUS * largest
        for own in range(at, out.size, size):
            odds = load(out, own, size - at) + bonus * load(chosen, own, size - at)
            store(out, own, size - at, odds * (1 / (total + bonus)))


def pixel_classes(
    decided: np.ndarray, coarse: np.ndarray, stride: int, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Labels (y, x; uint16 from 1) and probabilities (class, y, x; uint8) from cells of ``stride`` pixels.

    A pixel's label leads every other class, but by little where it overrules the ``coarse`` probabilities.
    """
    labels, probabilities = np.empty(shape, np.uint16), np.empty((len(coarse), *shape), np.uint8)

    def fill(band: tuple[int, int]) -> None:
        rows, top = slice(band[0] * stride, band[1] * stride), max(0, band[0] - OUTLINE_REACH)
        around, size = slice(top, band[1] + OUTLINE_REACH), labels[rows].shape
        chosen = one_hot(decided[around], len(coarse))
        planes = np.empty((2, *chosen.shape), np.float32)
        blur(chosen, OUTLINE_SIGMA, planes[0])
        _grade(coarse, top, chosen, planes[1])
        levels = cv2.convertScaleAbs(planes.reshape(-1, planes.shape[-1]), alpha=255).reshape(planes.shape)
        both = enlarge(levels, stride, size, rows.start - top * stride)
        (own, likeliest), shares = winners(both.swapaxes(0, 1)), both[1]
        # Along boundaries the two can differ. There the classes trade probabilities; the label breaks a tie.
        y, x = np.divmod(np.flatnonzero(own != likeliest), shape[1])
        taken, rival = (own[y, x], y, x), (likeliest[y, x], y, x)
        higher, lower = shares[rival], shares[taken]
        shares[taken], shares[rival] = np.minimum(higher, 254) + 1, np.maximum(lower, 1) - 1
        probabilities[:, rows] = shares
        np.add(own, 1, out=labels[rows], dtype=np.uint16)

    thread_map(fill, row_bands(len(decided), max(4 * OUTLINE_REACH, BAND_CELLS // decided.shape[1])))
    return labels, probabilities
