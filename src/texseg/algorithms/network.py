"""A classifier with one hidden layer, small enough to train on an image in a hundredth of a second."""

import numpy as np

from texseg.algorithms.lane_routines import exp, multiply
from texseg.algorithms.lanes import WIDTH, compiled, if_less, load, repeat, sqrt, store
from texseg.parallel import thread_map

MEMBERS = 2  # networks trained side by side, whose logits are averaged
HIDDEN = 24  # units of each
BATCH = 6 * WIDTH
RATE = 0.02  # falls to nothing over the second half of the steps
DECAY = 0.05  # AdamW's decoupled weight decay
SMALLEST_SPREAD = 0.01  # of an input; one that varies less is rounding noise
MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99


@compiled
def _softmax(scores: np.ndarray, out: np.ndarray) -> None:
    classes, count = scores.shape
    for first in range(0, count, WIDTH):
        left, largest, total = count - first, repeat(-np.inf), repeat(0)
        for label in range(classes):
            largest = max(largest, load(scores, label * count + first, left))
        for label in range(classes):
            odds = exp(load(scores, label * count + first, left) - largest)
            store(out, label * count + first, left, odds)
            total += odds
        share = 1 / total
        for label in range(classes):
            store(out, label * count + first, left, share * load(out, label * count + first, left))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities along the first axis, as float32."""
    scores = np.ascontiguousarray(scores, np.float32)
    out = np.empty_like(scores)
    _softmax(scores.reshape(len(scores), -1), out.reshape(len(scores), -1))
    return out


@compiled
def _forward(
    inputs: np.ndarray, first: np.ndarray, second: np.ndarray, hidden: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``hidden`` and the probabilities ``out``. Samples are columns, and the layers are (to, from)."""
    multiply(hidden, first, inputs)
    for at in range(0, hidden.size, WIDTH):
        store(hidden, at, WIDTH, max(load(hidden, at, WIDTH), 0))
    multiply(out, second, hidden)
    _softmax(out, out)


@compiled
def _adam(layer: np.ndarray, rate: float, step: int) -> None:
    """One AdamW step on a layer: its weights, their gradient, and that one's two running moments."""
    size = layer.size // 4
    stride = rate * (1 - SECOND_MOMENTUM ** float(step)) ** 0.5 / (1 - MOMENTUM ** float(step))
    for at in range(0, size, WIDTH):
        weights, gradient = load(layer, at, WIDTH), load(layer, size + at, WIDTH)
        mean, square = load(layer, 2 * size + at, WIDTH), load(layer, 3 * size + at, WIDTH)
        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - SECOND_MOMENTUM) * (gradient * gradient - square)
        store(layer, at, WIDTH, (1 - rate * DECAY) * weights - stride * mean / (sqrt(square) + 1e-6))
        store(layer, 2 * size + at, WIDTH, mean)
        store(layer, 3 * size + at, WIDTH, square)


@compiled
def _transpose(out: np.ndarray, matrix: np.ndarray) -> None:
    for row in range(min(len(out), matrix.shape[1])):
        for column in range(min(out.shape[1], len(matrix))):
            out[row, column] = matrix[column, row]


@compiled
def _descend(
    inputs: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    scaling: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    steps: int,
) -> None:
    """Train the layers (4, hidden, input) and (4, class, hidden), laid out for `_adam` in whole lanes."""
    count, classes, units = inputs.shape[1], second.shape[1], first.shape[1]
    batch, by_input = np.zeros((BATCH, first.shape[2]), np.float32), np.zeros((count, BATCH), np.float32)
    hidden, by_sample = np.zeros((units, BATCH), np.float32), np.zeros((BATCH, second.shape[2]), np.float32)
    error, back = np.zeros((classes, BATCH), np.float32), np.zeros((units, BATCH), np.float32)
    backwards = np.zeros((units, classes), np.float32)
    for step in range(steps):
        start = step * BATCH % max(1, len(order) - BATCH + 1)
        for sample in range(BATCH):
            source = order[(start + sample) % len(order)] * count
            for at in range(0, count, WIDTH):
                values = load(inputs, source + at, count - at) - load(scaling, at, count - at)
                store(
                    batch, sample * batch.shape[1] + at, WIDTH, values * load(scaling, count + at, count - at)
                )
        _transpose(by_input, batch)
        _forward(by_input, first[0], second[0], hidden, error)
        for sample in range(BATCH):
            error[labels[order[(start + sample) % len(order)]], sample] -= 1
        _transpose(by_sample, hidden)
        multiply(second[1], error, by_sample)
        _transpose(backwards, second[0])
        multiply(back, backwards, error)
        for at in range(0, back.size, WIDTH):
            store(back, at, WIDTH, if_less(0, load(hidden, at, WIDTH), load(back, at, WIDTH), 0))
        multiply(first[1], back, batch)
        rate = RATE * min(1.0, 2 - 2 * step / steps)
        _adam(first, rate, step + 1)
        _adam(second, rate, step + 1)


def train_network(
    inputs: np.ndarray, labels: np.ndarray, classes: int, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (input, hidden) and (class, hidden) that fit ``labels``, counted from 0, by cross-entropy.

    The last column of ``inputs`` (sample, input) is 1, which carries the biases.
    """
    some, count = inputs[:: len(inputs) // 2000 + 1], inputs.shape[1]
    centre, spread = some.mean(axis=0), some.std(axis=0) + np.float32(SMALLEST_SPREAD)
    centre[-1], spread[-1] = 0, 1

    def train(member: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(member)
        order = random.permutation(len(inputs))
        first = np.zeros((4, HIDDEN, count + -count % WIDTH), np.float32)
        second = np.zeros((4, classes, HIDDEN + -HIDDEN % WIDTH), np.float32)
        first[0, :, :count] = random.normal(0, count**-0.5, (count, HIDDEN)).T
        second[0, :, :HIDDEN] = random.normal(0, 0.1 * HIDDEN**-0.5, (HIDDEN, classes)).T
        _descend(inputs, labels, order, np.stack([centre, 1 / spread]), first, second, steps)
        return (first[0, :, :count] / spread).T, second[0, :, :HIDDEN] / MEMBERS

    first, second = map(np.hstack, zip(*thread_map(train, range(MEMBERS)), strict=True))
    first[-1] -= centre @ first
    return first, second


@compiled
def _classify(tiles: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    hidden = np.empty((len(first), WIDTH), np.float32)
    for tile in range(len(tiles)):
        _forward(tiles[tile], first, second, hidden, out[tile])


def network_probabilities(tiles: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Probabilities (tile, class, sample) of inputs (tile, input, sample) with `WIDTH` samples a tile."""
    out = np.empty((len(tiles), len(second), WIDTH), np.float32)
    _classify(tiles, np.ascontiguousarray(first.T), second, out)
    return out
