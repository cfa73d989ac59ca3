import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist

from texseg.algorithms.spectral import classify_samples, embed, out_of_sample_distances

SIGMA = 0.3


def blobs(count, seed):
    classes = np.arange(count) % 3
    return np.eye(3)[classes] * 0.6 + np.random.default_rng(seed).random((count, 3)) * 0.4, classes + 1


VALUES, CLASSES = blobs(60, 0)
LABELS = np.where(np.arange(60) < 9, CLASSES, 0)


def kernel(first, second):
    return np.exp(-cdist(first, second, "sqeuclidean") / (2 * SIGMA**2))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def plain_spectrum():
    weights = kernel(VALUES, VALUES)
    weights[:9, :9] = CLASSES[:9, None] == CLASSES[:9]
    degrees = weights.sum(axis=1)
    eigenvalues, vectors = np.linalg.eigh(laplacian(weights) / np.sqrt(np.outer(degrees, degrees)))
    return degrees, eigenvalues[:3], vectors[:, :3]


def test_the_embedding_is_that_of_the_normalised_laplacian():
    points, expected = embed(VALUES, LABELS, SIGMA).points, unit(plain_spectrum()[2])
    np.testing.assert_allclose(points @ points.T, expected @ expected.T, atol=1e-4)


def test_samples_take_the_class_of_their_blob():
    np.testing.assert_array_equal(classify_samples(VALUES, LABELS, SIGMA), CLASSES)


def test_other_pixels_land_where_equations_26_to_29_put_them():
    pixels = np.random.default_rng(1).random((200, 3), np.float32)
    degrees, eigenvalues, vectors = plain_spectrum()
    weights = kernel(pixels, VALUES)
    normalised = weights / 60 / np.sqrt(np.outer(weights.mean(axis=1), degrees / 60))
    distances = cdist(unit(normalised @ vectors / (1 - eigenvalues)), unit(vectors))
    expected = [distances[:, label == CLASSES].min(axis=1) for label in (1, 2, 3)]
    found = out_of_sample_distances(pixels.T, VALUES, embed(VALUES, LABELS, SIGMA), CLASSES, SIGMA)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_pixel_far_from_every_sample_still_gets_the_nearest_class():
    far = np.array([[0], [40], [0]], np.float32)
    assert out_of_sample_distances(far, VALUES, embed(VALUES, LABELS, SIGMA), CLASSES, SIGMA).argmin() == 1


@pytest.mark.filterwarnings("error")
def test_identical_samples_embed_and_prototypes_keep_their_classes():
    assert np.isfinite(embed(np.zeros((60, 2)), LABELS, SIGMA)).all()
    np.testing.assert_array_equal(classify_samples(np.zeros((60, 2)), LABELS, SIGMA)[:9], CLASSES[:9])
