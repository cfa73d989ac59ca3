"""A classifier with one hidden layer, small enough to train on an image in a few hundredths of a second."""

import numpy as np
from numba import njit

from texseg.parallel import thread_map

MEMBERS = 2  # networks trained side by side, whose logits are averaged
HIDDEN = 24  # units of each
BATCH = 96
RATE = 0.02  # falls to nothing over the second half of the steps
DECAY = 0.05  # AdamW's decoupled weight decay
SMALLEST_SPREAD = 0.01  # of an input; one that varies less is rounding noise
MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(layer: np.ndarray, rate: float, step: int) -> None:
    """One AdamW step on a layer's rows: weights, their gradient, and its two running moments."""
    keep = np.float32(1 - rate * DECAY)
    size = np.float32(rate * (1 - SECOND_MOMENTUM ** float(step)) ** 0.5 / (1 - MOMENTUM ** float(step)))
    weights, gradient, mean, square = layer[0], layer[1], layer[2], layer[3]
    for i in range(len(weights)):
        mean[i] += np.float32(1 - MOMENTUM) * (gradient[i] - mean[i])
        square[i] += np.float32(1 - SECOND_MOMENTUM) * (gradient[i] * gradient[i] - square[i])
        weights[i] = keep * weights[i] - size * mean[i] / (np.sqrt(square[i]) + np.float32(1e-6))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _descend(
    inputs: np.ndarray, labels: np.ndarray, first: np.ndarray, second: np.ndarray, steps: int
) -> None:
    """Train the layers (4, input, hidden) and (4, hidden, class), each laid out as for `_adam`."""
    size, classes = min(BATCH, len(inputs)), second.shape[2]
    for step in range(steps):
        start = step * size % (len(inputs) - size + 1)
        batch = inputs[start : start + size]
        hidden = np.dot(batch, first[0])
        units = hidden.reshape(-1)
        for i in range(len(units)):
            units[i] = max(units[i], np.float32(0))
        error = np.dot(hidden, second[0])
        for i in range(size):
            largest, total = error[i, 0], np.float32(0)
            for label in range(classes):
                largest = max(largest, error[i, label])
            for label in range(classes):
                error[i, label] = np.exp(max(error[i, label] - largest, np.float32(-20)))
                total += error[i, label]
            for label in range(classes):
                error[i, label] /= total
            error[i, labels[start + i]] -= 1
        np.dot(hidden.T, error, second[1])
        back = np.dot(error, second[0].T)
        slopes = back.reshape(-1)
        for i in range(len(units)):
            slopes[i] = slopes[i] if units[i] > 0 else np.float32(0)
        np.dot(batch.T, back, first[1])
        rate = RATE * min(1.0, 2 - 2 * step / steps)
        _adam(first.reshape(4, -1), rate, step + 1)
        _adam(second.reshape(4, -1), rate, step + 1)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities along the first axis."""
    odds = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def train_network(
    inputs: np.ndarray, labels: np.ndarray, classes: int, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (input, hidden) and (class, hidden) that fit ``labels``, counted from 0, by cross-entropy.

    The last column of ``inputs`` (sample, input) is 1, which carries the biases.
    """
    some = inputs[:: len(inputs) // 2000 + 1]
    centre, spread = some.mean(axis=0), some.std(axis=0) + np.float32(SMALLEST_SPREAD)
    centre[-1], spread[-1] = 0, 1

    def train(member: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(member)
        order = random.permutation(len(inputs))
        standard = inputs.take(order, axis=0)
        standard -= centre
        standard /= spread
        first, second = (
            np.zeros((4, len(centre), HIDDEN), np.float32),
            np.zeros((4, HIDDEN, classes), np.float32),
        )
        first[0] = random.normal(0, len(centre) ** -0.5, first.shape[1:])
        second[0] = random.normal(0, 0.1 * HIDDEN**-0.5, second.shape[1:])
        _descend(standard, labels[order].astype(np.int32), first, second, steps)
        return first[0] / spread[:, None], second[0].T / MEMBERS

    first, second = map(np.hstack, zip(*thread_map(train, range(MEMBERS)), strict=True))
    first[-1] -= centre @ first
    return first, second


def network_probabilities(inputs: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Class probabilities (class, sample) of ``inputs`` (sample, input)."""
    hidden = inputs @ first
    return softmax(second @ np.maximum(hidden, 0, out=hidden).T)
