"""A second look: the linear mixtures of all features that best reproduce a first segmentation.

A few marks cannot say which of hundreds of features matter, but the many cells that they classify can.
"""

import numpy as np
from scipy.linalg import solve

from texseg.algorithms.cell_filters import blur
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


def pooled_mixtures(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The part (class, y, x) of the mixtures that comes from their first inputs, (y, x, feature)."""
    count = features.shape[2]
    mixed = (weights[:, :count] @ features.reshape(-1, count).T).reshape(-1, *features.shape[:2])
    return blur(mixed, POOLING_SIGMA)
