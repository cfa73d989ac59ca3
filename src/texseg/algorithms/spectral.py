"""Constrained spectral clustering and its out-of-sample extension (Salmi et al. 2021).

``values`` is (sample, feature), scaled to 0..1. ``labels`` is a prototype's class from 1, or 0. Two
prototypes are a must-link pair if their classes are the same, and else a cannot-link pair (Eq. 2 and 3).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from texseg.parallel import row_bands, thread_map

LEAST_EIGENVALUE = 1e-3  # of 1 - lambda in Eq. 26, which is 0 where samples are fewer than classes in kind
LEAST_EXPONENT = -40  # against the nearest sample's; smaller similarities would be denormal, and slow
PIECE_VALUES = 1 << 17  # of pixels x samples at a time, to stay in the processor's cache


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
    slopes, heights = samples / sigma**2, (samples**2).sum(axis=1, keepdims=True) / (2 * sigma**2)
    projection, points = (part[order].astype(np.float32) for part in (embedding.projection, embedding.points))
    cosines = np.empty((len(edges) - 1, pixels.shape[1]), np.float32)

    def fill(piece: tuple[int, int]) -> None:
        own = slice(*piece)
        weights = slopes @ pixels[:, own]
        weights -= heights
        weights -= weights.max(axis=0)
        np.exp(np.maximum(weights, LEAST_EXPONENT, out=weights), out=weights)
        products = np.matmul(points, _unit(projection.T @ weights, axis=0), out=weights)
        for index in range(len(cosines)):
            cosines[index, own] = products[edges[index] : edges[index + 1]].max(axis=0, initial=-1)

    thread_map(fill, row_bands(pixels.shape[1], max(256, PIECE_VALUES // len(samples))))
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))
