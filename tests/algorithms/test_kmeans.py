import numpy as np
import pytest
from scipy.spatial.distance import cdist

from texseg.algorithms.kmeans import assign_kmeans, cluster_means, fit_kmeans, nearest_centres
from texseg.parallel import use_threads


@pytest.mark.parametrize(("manhattan", "metric"), [(False, "sqeuclidean"), (True, "cityblock")])
def test_nearest_centres_agree_with_all_pairwise_distances(manhattan, metric):
    random = np.random.default_rng(0)
    points, centres = random.random((1300, 7)), random.random((9, 7))
    labels, distances = nearest_centres(points, centres, manhattan=manhattan)
    table = cdist(points, centres, metric)
    np.testing.assert_array_equal(labels, table.argmin(axis=1))
    np.testing.assert_allclose(distances, table.min(axis=1), rtol=1e-5)


def test_separate_blobs_of_unequal_size_are_recovered():
    random = np.random.default_rng(1)
    truth = np.repeat(np.arange(4), [500, 200, 30, 10])
    points = 10 * np.eye(4)[truth] + random.normal(0, 0.3, (len(truth), 4))
    centres = fit_kmeans(points, 4, restarts=3)
    np.testing.assert_array_equal(centres.argmax(axis=1)[assign_kmeans(points, centres)], truth)


def test_fewer_distinct_points_than_clusters_give_one_centre_each():
    points = np.repeat([[0.0, 1.0], [2.0, 3.0]], 20, axis=0)
    assert sorted(fit_kmeans(points, 5).tolist()) == [[0, 1], [2, 3]]
    assert fit_kmeans(points[:1], 5).tolist() == [[0, 1]]


def test_an_empty_cluster_keeps_its_centre():
    means = cluster_means(np.array([[1.0], [3.0]]), np.array([0, 0]), np.array([[0.0], [9.0]]))
    assert means.tolist() == [[2], [9]]


def test_centres_do_not_depend_on_threads():
    points = np.random.default_rng(2).random((20_000, 40))
    with use_threads(1):
        one = fit_kmeans(points, 6, iterations=4)
    with use_threads(2):
        np.testing.assert_array_equal(fit_kmeans(points, 6, iterations=4), one)
