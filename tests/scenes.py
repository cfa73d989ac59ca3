"""Small images with known regions, for tests of the engine and the workflow."""

import numpy as np


def two_textures(seed=0, shape=(96, 128), bands=3):
    """Dark stripes left of a slanted border and bright noise right of it, and the truth (1 and 2)."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: shape[0], : shape[1]]
    truth = np.where(x < shape[1] * 0.45 + 0.15 * y * shape[1] / shape[0], 1, 2).astype(np.uint8)
    stripes = 80 + 45 * np.sin(x * 1.3)
    image = np.where(truth == 1, stripes, 170)[..., None] + rng.normal(0, 14, (*shape, bands))
    image[..., 0] += 20 * (truth == 1)
    return image.clip(0, 255).astype(np.uint8).squeeze(), truth


def clicks(shape=(96, 128), classes=(1, 2)):
    """Rows of x, y and label: three in each class of `two_textures`."""
    places = [(0.1, 0.2), (0.3, 0.5), (0.15, 0.85)]
    return [
        (int((x if side == 0 else 1 - x) * shape[1]), int(y * shape[0]), label)
        for side, label in enumerate(classes)
        for x, y in places
    ]
