"""Features that follow thin and small structure, which pooled texture statistics blur away."""

from collections.abc import Sequence

import cv2
import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.edge_pooling import pool_within_edges, typical_step
from texseg.algorithms.grids import cell_means, enlarge, take_logarithm, valid_cells
from texseg.algorithms.texture_bank import CHROMA_WEIGHT, channel_names

STRIDE = 4  # pixels between the features, which are computed at half size
SHARP_SIGMA, SPOT_SIGMA, SHADING_SIGMA, FLAT_SIGMA = 1.5, 3.0, 24.0, 30.0  # pixels
DISC_RADIUS = 8  # pixels: openings and closings remove what is narrower than this disc
GRAIN_FLOOR = 0.1  # added before the logarithm


def _sharp_colours(planes: np.ndarray) -> np.ndarray:
    colours = blur(cell_means(planes, 2), SHARP_SIGMA / 2)
    colours[1:] *= CHROMA_WEIGHT
    return colours


def typical_edge(images: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> float:
    """The ``edge`` for `describe_details`, from the planes (channel, y, x) of ``images`` and their masks."""
    return typical_step([_sharp_colours(planes) for planes in images], [valid_cells(own, 2) for own in valid])


def detail_names(channels: int) -> list[str]:
    """The names of `describe_details`' features. The first word is the family."""
    return [
        *(f"{family} {name}" for family in ("flat", "relative", "spot") for name in channel_names(channels)),
        *("envelope upper", "envelope lower", "tophat dark", "tophat bright", "grain L"),
    ]


def describe_details(planes: np.ndarray, edge: float) -> np.ndarray:
    """Features (feature, cell_y, cell_x) at `STRIDE` of the ``planes`` (channel, y, x) of `lab_planes`.

    They are colour pooled within edges; that less the wider surroundings, which shading does not change;
    a difference of Gaussians; the closing and opening of lightness, and what each removes; and fine grain.
    """
    sharp = _sharp_colours(planes)
    shading = enlarge(blur(cell_means(sharp, 4), SHADING_SIGMA / 8), 4, sharp.shape[1:])
    pooled = pool_within_edges(np.concatenate([sharp, sharp - shading]), sharp, edge, FLAT_SIGMA / 2)
    spots = sharp - blur(sharp, np.sqrt(SPOT_SIGMA**2 - SHARP_SIGMA**2) / 2)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (DISC_RADIUS + 1, DISC_RADIUS + 1))
    upper, lower = (cv2.morphologyEx(sharp[0], kind, disc) for kind in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN))
    grain = take_logarithm(blur(cell_means(cv2.absdiff(planes[0], blur(planes[0], 1)), 2), 1), GRAIN_FLOOR)
    shapes = np.stack([upper, lower, upper - sharp[0], sharp[0] - lower, grain])
    return np.concatenate([cell_means(own, STRIDE // 2) for own in (pooled, spots, shapes)])


def restore_colour(details: np.ndarray, colour: np.ndarray, stride: int) -> None:
    """Add ``colour`` (channel, y, x), on cells of ``stride`` pixels, to the flat colour among ``details``."""
    for channel, plane in enumerate(colour):
        details[channel] += (CHROMA_WEIGHT if channel else 1) * enlarge(
            plane, stride // STRIDE, details.shape[1:]
        )
