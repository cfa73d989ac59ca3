"""Constrained spectral clustering and its out-of-sample extension (Salmi et al. 2021).

``values`` is (sample, feature), scaled to 0..1. ``labels`` is a prototype's class from 1, or 0. Two
prototypes are a must-link pair if their classes are the same, and else a cannot-link pair (Eq. 2 and 3).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from texseg.algorithms.lane_routines import exp, multiply
from texseg.algorithms.lanes import WIDTH, compiled, load, repeat, sqrt, store
from texseg.parallel import row_bands, thread_map

LEAST_EIGENVALUE = 1e-3  # of 1 - lambda in Eq. 26, which is 0 where samples are fewer than classes in kind
PIECE = 1024  # pixels


class Embedding(NamedTuple):
    points: np.ndarray  # (sample, class): the rows of T, of unit length
    projection: np.ndarray  # (sample, class): similarities times this are Eq. 26, but for a factor a pixel


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return np.maximum((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T, 0)


def similarities(values: np.ndarray, sigma: float) -> np.ndarray:
    """The Gaussian kernel of Eq. 1."""
    return np.exp(squared_distances(values, values) / (-2 * sigma**2))


def constraints(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs of different samples are must-link, and which cannot-link."""
    both, same = np.outer(labels > 0, labels > 0), labels[:, None] == labels
    return both & same & ~np.eye(len(labels), dtype=bool), both & ~same


def nearest_prototype(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The class of each point's nearest prototype (Eq. 24). A prototype keeps its own."""
    known = labels > 0
    return np.where(known, labels, labels[known][squared_distances(points, points[known]).argmin(axis=1)])


def embed(values: np.ndarray, labels: np.ndarray, sigma: float) -> Embedding:
    """The samples on the first eigenvectors of the normalised Laplacian of Eq. 25, one a class."""
    weights = similarities(values, sigma)
    must_link, cannot_link = constraints(labels)
    weights[must_link], weights[cannot_link] = 1, 0
    scale = weights.sum(axis=1)[:, None] ** -0.5
    # The full solver: those for a subset return too few vectors when eigenvalues coincide.
    eigenvalues, vectors = eigh((scale * weights * scale.T).astype(np.float32), driver="evd")
    leading = slice(None, -1 - int(labels.max()), -1)
    eigenvalues, vectors = eigenvalues[leading], vectors[:, leading].astype(np.float64)
    vectors *= np.sign(np.take_along_axis(vectors, abs(vectors).argmax(axis=0)[None], axis=0))
    return Embedding(_unit(vectors, axis=1), scale * vectors / np.maximum(eigenvalues, LEAST_EIGENVALUE))


def _unit(vectors: np.ndarray, axis: int) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), 1e-15)


def classify_samples(values: np.ndarray, labels: np.ndarray, sigma: float) -> np.ndarray:
    """The class of each sample (section 3.4)."""
    return nearest_prototype(embed(values, labels, sigma).points, labels)


def out_of_sample_distances(
    pixels: np.ndarray, values: np.ndarray, embedding: Embedding, classes: np.ndarray, sigma: float
) -> np.ndarray:
    """(class, pixel): how far each of ``pixels`` (feature, pixel) lands from each class's nearest sample.

    This is Eq. 26 to 29. Every factor that is one pixel's alone cancels in Eq. 29, and is left out.
    """
    order = np.argsort(classes, kind="stable")
    edges = np.searchsorted(classes[order], np.arange(embedding.points.shape[1] + 1), "right")
    samples = values[order].astype(np.float32)
    slopes = np.column_stack([samples, (samples**2).sum(axis=1) / -2]) / sigma**2
    matrices = slopes, embedding.projection[order].T, embedding.points[order], pixels
    arrays = [np.ascontiguousarray(own, np.float32) for own in matrices]
    distances = np.empty((len(edges) - 1, pixels.shape[1]), np.float32)
    thread_map(lambda piece: _distances(*arrays, edges, *piece, distances), row_bands(pixels.shape[1], PIECE))
    return distances


@compiled
def _distances(
    slopes: np.ndarray,
    projection: np.ndarray,
    points: np.ndarray,
    pixels: np.ndarray,
    edges: np.ndarray,
    start: int,
    stop: int,
    out: np.ndarray,
) -> None:
    """``slopes`` times a pixel's features and 1 is its log similarity to each sample, but for a constant."""
    features, count = pixels.shape
    block, weights = np.ones((features + 1, WIDTH), np.float32), np.empty((len(slopes), WIDTH), np.float32)
    embedded = np.empty((len(projection), WIDTH), np.float32)
    for first in range(start, stop, WIDTH):
        for feature in range(features):
            store(block, feature * WIDTH, WIDTH, load(pixels, feature * count + first, stop - first))
        multiply(weights, slopes, block)
        largest, length = repeat(-np.inf), repeat(0)
        for at in range(0, weights.size, WIDTH):
            largest = max(largest, load(weights, at, WIDTH))
        for at in range(0, weights.size, WIDTH):
            store(weights, at, WIDTH, exp(load(weights, at, WIDTH) - largest))
        multiply(embedded, projection, weights)
        for at in range(0, embedded.size, WIDTH):
            length += load(embedded, at, WIDTH) * load(embedded, at, WIDTH)
        multiply(weights, points, embedded)
        for label in range(len(out)):
            product = repeat(-np.inf)
            for sample in range(edges[label], edges[label + 1]):
                product = max(product, load(weights, sample * WIDTH, WIDTH))
            cosine = max(product / max(sqrt(length), 1e-15), -1)
            store(out, label * count + first, stop - first, sqrt(max(2 - 2 * cosine, 0)))
