"""Mosaics with random layouts, of textures cut from training images or drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

SIDES = (320, 384, 448, 512)
SMALLEST_SHARE = 0.008  # of the image, for a region
SEARCH_STEP = 8  # pixels between the placements of a swatch that are tried


@dataclass(frozen=True)
class Swatch:
    """One texture: float32 RGB ``pixels`` in 0..1, where ``mask`` is set."""

    pixels: np.ndarray
    mask: np.ndarray
    zoom: tuple[float, float]  # the range of enlargements at which it is used

    @classmethod
    def cut(cls, image: np.ndarray, region: np.ndarray, zoom: tuple[float, float]) -> "Swatch":
        mask = cv2.erode(region.astype(np.uint8), np.ones((9, 9), np.uint8))
        left, top, width, height = cv2.boundingRect(mask)
        window = np.s_[top : top + height, left : left + width]
        rgb = np.broadcast_to(np.atleast_3d(image[window]), (height, width, 3))
        return cls(rgb / np.float32(255), mask[window], zoom)

    def fill(self, region: np.ndarray, random: Generator) -> np.ndarray:
        """Cover ``region`` with few shifted copies of the turned swatch, and blend their seams."""
        zoom = random.uniform(*self.zoom)
        side = int(np.hypot(*self.mask.shape) * zoom)
        centre = np.array(self.mask.shape[::-1]) // 2
        angle = random.uniform(0, 360) if random.random() < 0.5 else 90 * random.integers(4)
        turn = cv2.getRotationMatrix2D(centre.tolist(), angle, zoom)
        turn[:, 2] += side // 2 - centre
        pixels = cv2.warpAffine(self.pixels, turn, (side, side), flags=cv2.INTER_CUBIC)
        mask = np.pad(cv2.warpAffine(self.mask, turn, (side, side), flags=cv2.INTER_NEAREST), 1)
        opacity = (cv2.distanceTransform(mask, cv2.DIST_L2, 3)[1:-1, 1:-1] / 6 - 0.4).clip(0, 1)
        solid = (opacity[::SEARCH_STEP, ::SEARCH_STEP] == 1).astype(np.float32)
        canvas, bare = np.zeros((*region.shape, 3), np.float32), region.astype(np.float32)
        for _ in range(20):
            gains = fftconvolve(bare[::SEARCH_STEP, ::SEARCH_STEP], solid[::-1, ::-1])
            if gains.max() < 0.2:
                break
            places = np.argwhere(gains >= 0.9 * gains.max())
            y, x = (random.choice(places) - len(solid) + 1) * SEARCH_STEP
            shift = np.array([[1.0, 0, x], [0, 1, y]])
            share = bare * cv2.warpAffine(opacity, shift, region.shape[::-1], flags=cv2.INTER_NEAREST)
            canvas += share[..., None] * cv2.warpAffine(
                pixels, shift, region.shape[::-1], flags=cv2.INTER_NEAREST
            )
            bare -= share
        return canvas + bare[..., None] * np.float32(cv2.mean(self.pixels, self.mask)[:3])


def _noise(side: int, sigmas: Sequence[float], random: Generator) -> np.ndarray:
    """Smooth noise (side, side) of unit spread, whose grain is ``sigmas`` pixels along x and y."""
    cells = [max(3, int(side / max(1, 2 * sigma))) for sigma in sigmas]
    return cv2.resize(
        random.standard_normal(cells[::-1], np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def _colours(random: Generator) -> np.ndarray:
    base = random.uniform(0.25, 0.75) + random.normal(0, 0.1, 3)
    count = random.integers(2, 5)
    shades = np.exp(random.normal(0, 0.35, (count, 1)))
    return (base * shades + random.normal(0, random.choice([0.01, 0.05, 0.18]), (count, 3))).clip(0, 1)


def _heap(side: int, random: Generator) -> np.ndarray:
    """Shaded ellipses that hide one another, like petals, pebbles, leaves or needles."""
    colours, length = _colours(random), np.exp(random.uniform(np.log(4), np.log(26)))
    width = max(1.5, length * random.choice([1, 0.7, 0.4, 0.12]))
    heading, scatter = random.uniform(0, 180), random.choice([8, 180, 180])
    shadow, variety = random.uniform(0.3, 1), random.uniform(0.03, 0.25)
    canvas = np.full((side, side, 3), colours[0] * 255 * shadow**2, np.uint8)
    count = min(6000, int(random.uniform(0.2, 0.8) * side**2 / (length * width)))
    shades = (
        colours[random.integers(len(colours), size=count)]
        * 255
        * np.exp(random.normal(0, variety, (count, 1)))
    )
    axes = (np.exp(random.normal(0, 0.25, (count, 1))) * (length, width)).astype(int)
    places, angles = random.integers(side, size=(count, 2)), random.normal(heading, scatter, count)
    for place, size, angle, shade in zip(places.tolist(), axes.tolist(), angles, shades, strict=True):
        cv2.ellipse(canvas, place, [size[0] + 1, size[1] + 1], angle, 0, 360, (shade * shadow).tolist(), -1)
        cv2.ellipse(canvas, [place[0] - 1, place[1] - 1], size, angle, 0, 360, shade.tolist(), -1)
    grain = 1 + 0.05 * _noise(side, (1, 1), random) + 0.08 * _noise(side, (length / 2, length / 2), random)
    return cv2.GaussianBlur(canvas * (grain[..., None] / np.float32(255)), (0, 0), random.uniform(0.5, 1))


def _veins(side: int, random: Generator) -> np.ndarray:
    """Noise of several scales through a colour ramp, like stone or, drawn out, like wood."""
    large, stretch = int(side * 1.42), random.choice([1, 1, 4, 30, 100])
    grain, slope = np.exp(random.uniform(0, np.log(12))), random.uniform(0.4, 1)
    field = sum(slope**k * _noise(large, (grain * stretch / 2**k, grain / 2**k), random) for k in range(4))
    turn = cv2.getRotationMatrix2D((large / 2, large / 2), random.uniform(0, 180), 1)
    turn[:, 2] -= (large - side) / 2
    field, colours = cv2.warpAffine(field / field.std(), turn, (side, side)), _colours(random)
    knots = np.linspace(-1, 1, len(colours)) * random.uniform(0.4, 2.5)
    ramp = np.dstack([np.interp(field, knots, channel) for channel in colours.T])
    return (ramp + 0.02 * _noise(side, (0.7, 0.7), random)[..., None]).astype(np.float32)


def layout(side: int, random: Generator) -> np.ndarray:
    """Connected regions from 1: cells of a stretched Voronoi diagram, some islands, and often a warp."""
    y, x = np.mgrid[:side, :side].astype(np.float32)
    for grain, depth in ((60, 25), (15, 6), (4, 2.5)):
        if random.random() < 0.35:
            y, x = (axis + depth * _noise(side, (grain, grain), random) for axis in (y, x))

    def distance(stretch: np.ndarray) -> np.ndarray:
        (row, column), (first, second) = random.uniform(0, side, 2).tolist(), stretch.tolist()
        return sum((a * (y - row) + b * (x - column)) ** 2 for a, b in (first, second))

    shared = np.eye(2) + random.normal(0, 0.35, (2, 2))
    labels = np.argmin([distance(shared) for _ in range(random.integers(2, 11))], axis=0) + 1
    for _ in range(random.choice([0, 0, 1, 1, 2])):
        island = (
            distance(np.eye(2) + random.normal(0, 0.3, (2, 2))) < (side * random.uniform(0.08, 0.22)) ** 2
        )
        labels[island] = labels.max() + 1
    regions = np.zeros(labels.shape, np.uint8)
    for label in np.unique(labels):
        _, parts, stats, _ = cv2.connectedComponentsWithStats((labels == label).astype(np.uint8))
        for part in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > SMALLEST_SHARE * side**2):
            regions[parts == part + 1] = regions.max() + 1
    while not regions.all():
        regions = np.where(regions, regions, cv2.dilate(regions, np.ones((5, 5), np.uint8)))
    return regions


def mosaic(
    fine: Sequence[Swatch], natural: Sequence[Swatch], random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """An 8-bit image and its regions: of ``fine`` grey textures alone, or of every kind."""
    side = int(random.choice(SIDES))
    regions, only_fine = layout(side, random), random.random() < 0.3
    grey = only_fine or random.random() < 0.25
    level = random.random() < (0.8 if only_fine else 0.2)  # every texture is as bright as the others
    image = np.zeros((side, side, 3), np.float32)
    unused = [iter(random.permutation(len(swatches))) for swatches in (fine, natural)]
    for label in range(1, regions.max() + 1):
        region = regions == label
        kind = 0 if only_fine else random.choice(4, p=(0.08, 0.55, 0.22, 0.15))
        left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        if kind < 2:
            texture = (fine, natural)[kind][next(unused[kind])].fill(region[window], random)
        else:
            texture = (_heap, _veins)[kind - 2](max(width, height), random)[:height, :width]
        texture = texture[region[window]]
        if not only_fine:
            texture = texture * np.exp(random.normal(0, 0.15) + random.normal(0, 0.06 if kind else 0.15, 3))
        image[region] = texture + (0.5 - texture.mean() if level else 0)
    image = (image.clip(0, 1) * 255).round().astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if grey else image, regions
