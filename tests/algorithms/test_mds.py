import numpy as np
from scipy.spatial.distance import cdist

from texseg.algorithms import mds, mds_kernels
from texseg.algorithms.histograms import local_histograms


def stripes():
    """Three textures whose histograms have squared Bhattacharyya distances 0.29, 0.29 and 1."""
    checks = np.indices((40, 112)).sum(axis=0) % 2
    return local_histograms(np.hstack([0 * checks, checks, 1 + 0 * checks]))


def distances_between_stripes(edges):
    points = mds.embed_histograms([stripes()], [2], edges, np.ones((40, 336), bool))[:, 20, 56::112].T
    return cdist(points, points, "sqeuclidean")[[0, 1, 0], [1, 2, 2]]


def test_squared_distances_match_those_of_the_histograms():
    np.testing.assert_allclose(distances_between_stripes(None), [0.293, 0.293, 1], atol=0.05)


def test_textures_with_no_edge_between_them_are_drawn_together():
    edges = np.zeros((40, 336), np.float32)
    edges[:, 222:226] = 0.5
    unparted, parted, _ = distances_between_stripes(edges)
    assert unparted < 0.15 and parted > 0.29


def test_masked_nodes_do_not_move_the_others():
    random = np.random.default_rng(0)
    places = random.random((30, 2))
    targets, pulls = cdist(places, places, "sqeuclidean").astype(np.float32), np.arange(30) < 20
    targets[20:], targets[:, 20:] = 5, 5
    points = mds.scale_nodes(targets, 2, pulls).T[:20]
    np.testing.assert_allclose(cdist(points, points, "sqeuclidean"), targets[:20, :20], atol=1e-4)


def test_link_targets_and_a_descent_step_follow_their_formulas():
    random, (height, width), links = np.random.default_rng(1), (11, 7), mds.LINKS
    roots = np.sqrt(random.dirichlet(np.ones(3), (height, width)).transpose(2, 0, 1)).astype(np.float32, "C")
    weights = 2 * random.random((len(links), height, width), np.float32)
    points, velocity = random.random((2, 2, height, width), np.float32)
    gradient, curvature = np.zeros((2, height, width)), np.zeros((height, width))
    for link, y, x in np.ndindex(weights.shape):
        v, u = (y, x) + links[link]
        if v < height and 0 <= u < width:
            target = weights[link, y, x] * (1 - roots[:, y, x] @ roots[:, v, u])
            difference = points[:, y, x] - points[:, v, u]
            residual = difference @ difference - target * (target >= 0.1)
            for pixel, sign in (((y, x), 1), ((v, u), -1)):
                gradient[:, *pixel] += sign * residual * difference
                curvature[pixel] += 2 * difference @ difference + abs(residual)
    expected = points + mds_kernels.MOMENTUM * velocity - gradient / (curvature + mds_kernels.DAMPING)

    targets, moved = np.zeros_like(weights), np.empty_like(points)
    mds_kernels.link_targets(roots, links, weights, 0.1, 0, height, targets)
    mds_kernels.descend(points, links, targets, 0, height, velocity, moved)
    np.testing.assert_allclose(moved, expected, atol=1e-5)


def test_a_pair_is_weighted_by_the_strongest_edge_on_its_segment():
    edges = np.zeros((20, 20), np.float32)
    edges[:, 10], edges[15, 2] = 0.7, 0.4
    y, x, strongest = np.array([2, 18, 9]), np.array([2, 2, 17]), np.zeros((3, 3), np.float32)
    mds_kernels.strongest_between(edges, y, x, 0, 3, strongest)
    np.testing.assert_allclose(strongest, [[0, 0.4, 0.7], [0.4, 0, 0.7], [0.7, 0.7, 0]])
