"""Whether an image looks like those that a model was taught on."""

from collections.abc import Sequence

import numpy as np

BLOCK = 32  # pixels: large enough to average a texture, small enough to lie mostly in one class
MOST_BLOCKS = 1000  # kept in a model
USUAL_QUANTILE = 0.95  # of the distances between training blocks and their nearest other one
UNUSUAL_FACTOR = 2.5  # times that distance makes a block unlike any
SMALLEST_SPREAD = 0.04  # of a descriptor, so that one which hardly varied in training does not dominate
FLAGGED_SHARE = 0.5  # of an image's blocks


def describe_blocks(pixels: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Each mostly valid block's mean in every band, and its contrast at steps of 1 and 4 pixels."""
    import cv2

    size = max(1, valid.shape[1] // BLOCK), max(1, valid.shape[0] // BLOCK)

    def pooled(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, size, interpolation=cv2.INTER_AREA).ravel()

    bands = cv2.split(pixels)
    grey = sum(bands[1:], bands[0]) / len(bands)
    columns = [pooled(band) for band in bands]
    for step in (1, 4):
        contrast = cv2.absdiff(grey, cv2.blur(grey, (2 * step + 1, 2 * step + 1)))
        columns.append(0.2 * np.log(pooled(contrast) + 0.005))  # doubling counts as 0.14 of the range
    return np.stack(columns, axis=1)[pooled(valid.astype(np.float32)) > 0.5]


def reference_blocks(patches: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    blocks = np.concatenate([describe_blocks(*patch) for patch in patches])
    return blocks[np.linspace(0, len(blocks) - 1, min(len(blocks), MOST_BLOCKS)).astype(int)]


def count_unfamiliar(reference: np.ndarray, pixels: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """How many blocks are far from every reference block, and how many there are."""
    from scipy.spatial import KDTree

    blocks = describe_blocks(pixels, valid)
    if len(reference) < 2 or not len(blocks):
        return np.zeros(2, np.int64)
    spread = np.maximum(reference.std(axis=0), SMALLEST_SPREAD)
    tree = KDTree(reference / spread)
    usual = max(np.quantile(tree.query(tree.data, k=2)[0][:, 1], USUAL_QUANTILE), 0.5)
    return np.array([(tree.query(blocks / spread)[0] > UNUSUAL_FACTOR * usual).sum(), len(blocks)])


def is_unfamiliar(counts: Sequence[np.ndarray]) -> bool:
    """The verdict on an image, from `count_unfamiliar` of each of its tiles."""
    unusual, blocks = np.sum(counts, axis=0)
    return bool(unusual > FLAGGED_SHARE * blocks)
