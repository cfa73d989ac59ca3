"""The final grouping of regions, which Mignotte (2012) proposes but leaves out.

The two neighbours that are cheapest to join are joined, until the cost reaches `HIGHEST_COST`. The cost is
a weighted mean of two contour maps along their border and of the Hellinger distances between their
histograms, lowered for a small region. The constants were tuned on 100 Berkeley training photographs.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.partitions import border_sums, joined, tally

CONTOUR_WEIGHT, SLOPE_WEIGHT, HISTOGRAM_WEIGHT = 0.37, 0.19, 0.22  # with two histograms, they sum to 1
HIGHEST_COST = 0.47
FULL_SHARE, SIZE_POWER = 0.05, 0.1  # a smaller share s of the image scales the cost by (s / full)^power
SLOPE_SIGMAS = (1.0, 2.5)  # pixels
CHROMA_WEIGHT = 2  # of a squared change in chroma, beside one in lightness
FULL_CONTRAST = 25  # Lab units: a step of this height has a slope of about 1 at any blur
STEP_EDGES = (2, 4, 8, 14, 22, 36, 60)  # grey levels; whole regions fill wider bins than 7 x 7 windows do


def colour_slopes(lab: np.ndarray) -> np.ndarray:
    """The root of the gradient's length in ``lab`` (channel, y, x), averaged over two blurs.

    Unlike the edge potential it is not stretched, so it tells a faint border from a strong one.
    """
    total = np.zeros(lab.shape[1:], np.float32)
    for sigma in SLOPE_SIGMAS:
        squares = np.zeros_like(total)
        for channel, plane in enumerate(lab):
            smooth, scale = blur(plane, sigma), (CHROMA_WEIGHT if channel else 1) ** 0.5 / 8
            for order in ((0, 1), (1, 0)):
                cv2.accumulateSquare(cv2.Sobel(smooth, -1, *order, scale=scale), squares)
        total += np.sqrt(np.sqrt(squares) * (sigma * (2 * np.pi) ** 0.5 / FULL_CONTRAST))
    return total / len(SLOPE_SIGMAS)


def step_bins(steps: np.ndarray) -> np.ndarray:
    """Each pixel's bin in a joint histogram of its two uint8 `grey_steps`."""
    across, down = np.digitize(np.arange(256), STEP_EDGES).astype(np.uint8).take(steps)
    return across * (len(STEP_EDGES) + 1) + down


def group_regions(
    regions: np.ndarray,
    valid: np.ndarray,
    contours: np.ndarray,
    slopes: np.ndarray,
    bins: Sequence[np.ndarray],
) -> np.ndarray:
    """The coarser partition. ``bins`` give each pixel's place in each histogram.

    Every region holds a valid pixel. The tables are dense, so there should be at most about a thousand.
    """
    lengths, strengths = border_sums(regions, CONTOUR_WEIGHT * contours + SLOPE_WEIGHT * slopes)
    counted, owners = regions[valid], np.arange(len(lengths))
    histograms = [tally(places[valid], counted, len(lengths)) / len(counted) for places in bins]
    shares = histograms[0].sum(axis=1)

    def price(one: np.ndarray | int, other: np.ndarray) -> np.ndarray:
        cost = strengths[one, other] / lengths[one, other]
        for table in histograms:
            overlap = np.sqrt(table[one] * table[other]).sum(axis=1) / np.sqrt(shares[one] * shares[other])
            cost += HISTOGRAM_WEIGHT * np.sqrt(np.maximum(1 - overlap, 0))
        return cost * np.minimum(np.minimum(shares[one], shares[other]) / FULL_SHARE, 1) ** SIZE_POWER

    costs = np.full(lengths.shape, np.inf)
    costs[lengths > 0] = price(*lengths.nonzero())
    while costs.flat[cheapest := int(costs.argmin())] < HIGHEST_COST:
        kept, gone = divmod(cheapest, len(costs))
        owners[owners == gone] = kept
        for table in (shares, *histograms, lengths, strengths):
            table[kept] += table[gone]
        for table in (lengths, strengths):
            table[kept, kept] = 0
            table[:, kept], table[:, gone] = table[kept], 0
        costs[gone] = costs[:, gone] = np.inf
        neighbours = np.flatnonzero(lengths[kept])
        costs[kept, neighbours] = costs[neighbours, kept] = price(kept, neighbours)
    return joined(regions, owners)
