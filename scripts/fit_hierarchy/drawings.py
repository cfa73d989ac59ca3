"""Plain synthetic pictures: flat colours, gratings, checks and noise, which no photograph resembles."""

import cv2
import numpy as np
from numpy.random import Generator

from scripts.fit_hierarchy.mosaics import layout

SIDES = (256, 256, 320, 384)
ZOOMS = (1, 1, 1, 2, 4)  # a small picture is enlarged before it is analysed


def _regions(side: int, random: Generator) -> np.ndarray:
    """A mosaic's layout, a grid of blocks, or discs and boxes on a ground."""
    kind = random.integers(3)
    if kind == 0:
        return layout(side, random)
    regions = np.ones((side, side), np.uint8)
    if kind == 1:
        for weight in (1, 4):
            count = random.integers(1, 5)
            edges = (np.arange(1, count) + random.choice([0, 0.2]) * random.uniform(-1, 1, count - 1)) / count
            regions = regions.T + (weight * np.searchsorted(edges * side, np.arange(side))).astype(np.uint8)
        return regions
    for label in range(2, random.integers(3, 12)):
        centre, radii = random.integers(side, size=2), (side * random.uniform(0.03, 0.2, 2)).astype(int)
        if random.random() < 0.6:
            cv2.circle(regions, centre.tolist(), int(radii[0]), label, -1)
        else:
            cv2.rectangle(regions, (centre - radii).tolist(), (centre + radii).tolist(), label, -1)
    return regions


def _pattern(side: int, longest_period: float, random: Generator) -> np.ndarray:
    """Noise, a grating or checks (side, side), from about -1 to 1."""
    kind = random.choice(3, p=(0.3, 0.55, 0.15))
    if kind == 0:
        noise = cv2.GaussianBlur(random.normal(size=(side, side)), (0, 0), random.choice([0.1, 0.1, 1, 2]))
        return noise / (2 * noise.std())
    y, x = np.mgrid[:side, :side] * 2 * np.pi / np.exp(random.uniform(np.log(3), np.log(longest_period)))
    angle = np.pi * (random.integers(4) / 4 if random.random() < 0.6 else random.random())
    wave = np.sin(x * np.cos(angle) + y * np.sin(angle) + 0.3)
    if kind == 2:
        wave = wave * np.sin(y * np.cos(angle) - x * np.sin(angle) + 0.3)
    return np.sign(wave) if random.random() < 0.4 else wave


def drawing(random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """An 8-bit image and its regions."""
    side, zoom = int(random.choice(SIDES)), int(random.choice(ZOOMS))
    small, regions = side // zoom, _regions(side, random)[::zoom, ::zoom]
    bands, patterned = random.choice([1, 3]), random.choice([0, 0, 0.5, 1, 1])
    level = patterned == 1 and random.random() < 0.6  # only the patterns tell the regions apart
    shades = random.permutation(np.linspace(0.1, 0.9, regions.max()))
    image, depth = np.zeros((small, small, bands)), random.uniform(0.1, 0.5)
    for label, shade in enumerate(shades, 1):
        colour = 0.5 if level else shade if bands == 1 else random.beta(0.6, 0.6, 3)
        pattern = _pattern(small, 24 / zoom, random) * (random.random() < patterned)
        inside = regions == label
        image[inside] = colour + pattern[inside, None] * (depth if level else random.uniform(0.05, 0.4))
    image += random.normal(0, random.choice([0, 0, 0, 0.01, 0.03, 0.08]), image.shape)
    pixels = (image.clip(0, 1) * 255).round().astype(np.uint8)
    return (
        cv2.resize(pixels, (side, side), interpolation=cv2.INTER_CUBIC),
        regions.repeat(zoom, axis=0).repeat(zoom, axis=1),
    )
