"""A classifier with one hidden layer, small enough to train on an image in a few hundredths of a second."""

import numpy as np
from numba import njit

HIDDEN = 48
BATCH = 128
RATE = 0.02  # falls to nothing over the second half of the steps
DECAY = 0.05  # AdamW's decoupled weight decay
MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, step: int) -> None:
    keep = np.float32(1 - rate * DECAY)
    size = np.float32(rate * np.sqrt(1 - SECOND_MOMENTUM**step) / (1 - MOMENTUM**step))
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        mean[i] += np.float32(1 - MOMENTUM) * (gradient[i] - mean[i])
        square[i] += np.float32(1 - SECOND_MOMENTUM) * (gradient[i] * gradient[i] - square[i])
        weights[i] = keep * weights[i] - size * mean[i] / (np.sqrt(square[i]) + np.float32(1e-6))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities along the first axis."""
    odds = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def train_network(inputs: np.ndarray, targets: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (input, hidden) and (class, hidden) that fit ``targets`` (sample, class) by cross-entropy.

    ``inputs`` (sample, input) come in random order, and their last column is 1, which carries the biases.
    """
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + np.float32(1e-3)
    centre[-1], spread[-1] = 0, 1
    standard = (inputs - centre) / spread
    columns, classes = inputs.shape[1], targets.shape[1]
    split = columns * HIDDEN
    weights = np.random.default_rng(0).standard_normal(split + classes * HIDDEN, np.float32)
    gradient, moments = np.empty_like(weights), np.zeros((2, len(weights)), np.float32)
    first, second = weights[:split].reshape(columns, HIDDEN), weights[split:].reshape(classes, HIDDEN)
    first_gradient, second_gradient = (
        gradient[:split].reshape(first.shape),
        gradient[split:].reshape(second.shape),
    )
    first *= columns**-0.5
    second *= 0.1 * HIDDEN**-0.5
    wanted = np.ascontiguousarray(targets.T, np.float32)
    for step in range(steps):
        start = step * BATCH % max(1, len(inputs) - BATCH)
        batch = standard[start : start + BATCH]
        hidden = batch @ first
        active = hidden > 0
        hidden *= active
        error = softmax(second @ hidden.T)
        error -= wanted[:, start : start + BATCH]
        np.matmul(error, hidden, out=second_gradient)
        back = error.T @ second
        back *= active
        np.matmul(batch.T, back, out=first_gradient)
        _adam(weights, gradient, moments, RATE * min(1.0, 2 - 2 * step / steps), step + 1)
    first = first / spread[:, None]
    first[-1] -= centre @ first
    return first, second.copy()


def network_probabilities(inputs: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Class probabilities (class, sample) of ``inputs`` (sample, input)."""
    hidden = inputs @ first
    return softmax(second @ np.maximum(hidden, 0, out=hidden).T)
