"""A second look: the linear mixtures of all features that best reproduce a first segmentation.

A few marks cannot say which of hundreds of features matter, but the many cells that they classify can.
"""

import numpy as np
from scipy.linalg import solve

from texseg.algorithms.grids import blur, enlarge
from texseg.algorithms.network import softmax

POOLING_SIGMA = 1.5  # cells of the texture features
RIDGE = 0.4  # in units of each feature's variance
SMALLEST_SPREAD = 0.01  # of a feature or a probability; one that varies less is noise


def fit_discriminant(values: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Weights (class, feature) from ``values`` (feature, cell) to the standardised class probabilities."""

    def standardised(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = rows.std(axis=1) + np.float32(SMALLEST_SPREAD)
        return (rows - rows.mean(axis=1, keepdims=True)) / spread[:, None], spread

    inputs, spread = standardised(values)
    targets = standardised(softmax(2 * logits))[0]
    normal = inputs @ inputs.T + np.float32(RIDGE * inputs.shape[1]) * np.eye(len(inputs), dtype=np.float32)
    return solve(normal, inputs @ targets.T, assume_a="pos", check_finite=False).T / spread


def discriminant_maps(weights: np.ndarray, features: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mixtures (class, y, x) of ``features`` (y / 2, x / 2, feature), pooled, and the last of ``others``.

    ``others`` is (feature, y, x), and as many of them are used as ``weights`` has columns left.
    """
    count = features.shape[2]
    pooled = (weights[:, :count] @ features.reshape(-1, count).T).reshape(-1, *features.shape[:2])
    maps = np.tensordot(weights[:, count:], others[count - weights.shape[1] :], 1)
    return maps + np.stack([enlarge(blur(plane, POOLING_SIGMA), 2, others.shape[1:]) for plane in pooled])
