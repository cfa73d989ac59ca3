"""The de-textured image, in which each texture is one colour (Mignotte 2012, 2.1, 2.2)."""

import cv2
import numpy as np

from texseg.algorithms.cell_filters import blur
from texseg.algorithms.histograms import joint_bins, local_histograms, stretch
from texseg.algorithms.mds import embed_histograms

WORKING_SIDE = 320  # the longest side at which the paper works; every length in pixels is tuned to it
WIDEST_ASPECT = 1.5  # of the paper's photographs. A longer image keeps their area rather than their length
COLOUR_LEVELS = (3, 4, 4)  # fewer for lightness, to be less moved by shadows
GREY_LEVELS = (8, 3, 2)  # of lightness, roughness and grain; tuned on grey photographs and mosaics
GRADIENT_LEVELS = 10  # N_g and G_max: one bin a grey level of 0..255, with all larger ones in the last
LEAST_LAB_RANGE = 8  # a narrower channel holds only noise, which is not stretched to fill the bins
LEAST_TARGET = 0.1  # T_Bh of Eq. 4
LEAST_POINT_RANGE = 0.1  # likewise for a de-textured channel, where unlike textures lie about 1 apart
ROUGHNESS_SIGMA = 1.5  # pixels
ROUGHNESS_RANGE, GRAIN_RANGE = 10, 30  # put these on the scale of Lab, for `LEAST_LAB_RANGE`


def to_working_size(
    pixels: np.ndarray, valid: np.ndarray, side: int = WORKING_SIDE
) -> tuple[np.ndarray, np.ndarray]:
    """``pixels`` (y, x, band) and ``valid``, reduced by area to a longest ``side``; never enlarged."""
    height, width = valid.shape
    factor = side / min(max(height, width), np.sqrt(height * width * WIDEST_ASPECT))
    if factor >= 1:
        return pixels, valid
    size = max(1, round(width * factor)), max(1, round(height * factor))
    groups = (pixels[..., band : band + 4] for band in range(0, pixels.shape[2], 4))  # the most that it takes
    reduced = np.dstack([cv2.resize(group, size, interpolation=cv2.INTER_AREA) for group in groups])
    if valid.all():
        return reduced, np.ones(size[::-1], bool)
    return reduced, cv2.resize(valid.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0


def colour_channels(lab: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The (3, y, x) channels in 0..1 that stand for colour, from the `lab_planes` of any number of bands.

    RGB gives Lab. Other bands give their mean and the two leading principal components of their contrasts.
    Where bands are lacking, the roughness and the grain of the lightness stand in.
    """
    lightness, *others = lab
    if len(others) > 2:
        contrasts = np.stack(others, axis=-1)
        axes = np.linalg.eigh(np.cov(contrasts[valid], rowvar=False, bias=True))[1][:, :-3:-1]
        others = list(np.moveaxis(contrasts @ axes, 2, 0))
    if len(others) < 2:
        others = [*others, *_roughness_and_grain(lightness)][:2]
    return np.stack([stretch(channel, LEAST_LAB_RANGE) for channel in (lightness, *others)])


def _roughness_and_grain(lightness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of the local change, and how much more of it runs down than across.

    A median keeps the lone step between two smooth areas from passing for a strip of texture.
    """
    changes = (np.abs(cv2.Sobel(lightness, -1, *order, scale=1 / 8)) for order in ((0, 1), (1, 0)))
    down, across = (blur(cv2.medianBlur(change, 5), ROUGHNESS_SIGMA) for change in changes)
    return ROUGHNESS_RANGE * np.log1p(down + across), GRAIN_RANGE * (down - across) / (down + across + 1)


def colour_bins(channels: np.ndarray, *, grey: bool) -> np.ndarray:
    """Each pixel's bin in the joint histogram of the `colour_channels`."""
    return joint_bins(channels, GREY_LEVELS if grey else COLOUR_LEVELS)


def grey_steps(pixels: np.ndarray) -> np.ndarray:
    """The absolute central differences (2, y, x), across and down, of the bands' mean; as uint8."""
    bands = pixels.shape[2]
    grey = np.pad(pixels @ np.full(bands, 255 / bands, np.float32), 1, "edge")
    steps = np.abs([grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]])
    return (steps + 1e-3).astype(np.uint8)  # so that a whole number of grey levels is not rounded down


def gradient_histograms(steps: np.ndarray) -> np.ndarray:
    """The local histograms (bin, y, x) of the two `grey_steps`, one after the other."""
    return np.concatenate([local_histograms(np.minimum(step, GRADIENT_LEVELS - 1)) for step in steps])


def detexture(
    colour: np.ndarray,
    gradient: np.ndarray,
    edges: np.ndarray | None,
    valid: np.ndarray,
    *,
    least_target: float = LEAST_TARGET,
    neighbour_weight: float = 1.0,
) -> np.ndarray:
    """The de-textured image (y, x, 3) as uint8: two channels for colour and one for gradient."""
    points = embed_histograms(
        (colour, gradient), (2, 1), edges, valid, least_target=least_target, neighbour_weight=neighbour_weight
    )
    return cv2.merge([cv2.convertScaleAbs(stretch(plane, LEAST_POINT_RANGE), alpha=255) for plane in points])
