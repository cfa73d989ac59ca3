import cv2
import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax

from texseg.algorithms import experts, kernel_ridge, patches
from texseg.algorithms.edge_pooling import pool_within_edges
from texseg.algorithms.eigenvectors import leading_directions
from texseg.algorithms.islands import doubt_islands
from texseg.algorithms.lanes import WIDTH
from texseg.algorithms.native_scale import native_reduction
from texseg.algorithms.network import network_probabilities, train_network
from texseg.algorithms.slow_features import fit_slow_features
from texseg.algorithms.smoothing import thickness
from texseg.algorithms.suggestions import next_clicks


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def tiled(rows):
    return rows.reshape(-1, WIDTH, rows.shape[1]).swapaxes(1, 2).copy()


@pytest.mark.parametrize(("size", "count"), [(1, 3), (9, 9), (70, 4)])
def test_leading_directions_are_those_of_scipy(size, count):
    total, within = (own.T @ own for own in noise(2, 200, size))
    expected = eigh(total, within)[1][:, ::-1][:, :count]
    assert np.allclose(np.abs(leading_directions(total, within, count)), np.abs(expected), atol=1e-4)


def test_pooling_removes_noise_and_keeps_an_edge():
    step = np.where(np.arange(40) < 17, 0, 50).astype(np.float32)
    planes = step + noise(1, 30, 40)
    error = pool_within_edges(planes, planes, 2.0, 8) - step
    assert error.std() < 0.4
    assert np.abs(error.mean(axis=1)).max() < 0.5


def test_the_slowest_mixture_finds_the_regions_among_louder_noise():
    regions, grain = np.arange(60) // 30 * np.ones((50, 1), np.float32), noise(50, 60, 3)
    features = np.dstack([regions + grain[..., 0] / 8, grain[..., 2], 9 * grain[..., 1]]).astype(np.float32)
    centre, projection = fit_slow_features([features], [np.ones((50, 60), bool)], 2)
    slowest = (features - centre) @ projection[:, 0]
    assert abs(np.corrcoef(slowest.ravel(), regions.ravel())[0, 1]) > 0.9


def test_similarity_is_the_exponential_of_a_weighted_distance():
    points, metric = 100 + noise(4, 30), np.array([0.5, 0, 2, 1], np.float32)
    expected = np.exp(-cdist(points.T[:5], points.T, "euclidean", w=metric))
    assert np.allclose(experts.similarity(points[:, :5], points, metric), expected, atol=1e-4)


def test_the_kernel_is_the_sum_of_the_experts_lowered_with_distance():
    points, places = noise(3, 21), 9 * noise(2, 21)
    metrics, decay = np.float32([[1, 0, 2], [0, 3, 0]]), np.float32([0.01, 0.01])
    mixture = {"metrics": metrics, "shares": np.array([0.7, 0.3]), "decay": decay, "nearness": np.array(0.4)}
    one, other = (np.exp(-cdist(points.T[:6], points.T, w=metric)) for metric in metrics)
    expected = (0.7 * one + 0.3 * other) * (0.6 + 0.4 * np.exp(-cdist(places.T[:6], places.T) / 10))
    assert np.allclose(
        experts.kernel(mixture, points[:, :6], places[:, :6], points, places), expected, atol=1e-5
    )


def test_the_expert_that_meets_the_constraints_gets_the_largest_share():
    labels, points = np.arange(20) % 2, noise(4, 20)
    points[2] = labels + points[2] / 20
    mixture = experts.weigh_experts(points, noise(2, 20), labels, np.eye(4, dtype=np.float32), 100, 1)
    assert mixture["shares"][2] > 0.9
    assert mixture["selected_names"][0].startswith("local colour")


def test_with_every_mark_an_anchor_the_fit_is_kernel_ridge_regression():
    points, labels = noise(3, 12), np.arange(12) % 3
    gram = np.exp(-cdist(points.T, points.T))
    expected = np.linalg.solve(gram + kernel_ridge.RIDGE * np.eye(12), np.eye(3)[labels] - 1 / 3)
    assert np.allclose(kernel_ridge.fit_ridge(gram, gram, labels, 3), expected.T, atol=5e-3)


def test_the_offsets_favour_the_class_that_covers_more():
    scores = np.eye(3, dtype=np.float32)[np.repeat([0, 1, 2], [80, 15, 5])].T - 1 / 3
    assert (np.diff(kernel_ridge.calibrate(scores)[1][:, 0]) < 0).all()


def test_the_network_learns_what_no_line_separates():
    inputs = noise(3200, 3) * np.float32([1, 50, 0]) + np.float32([0, 200, 1])
    labels = ((inputs[:, 0] > 0) ^ (inputs[:, 1] > 200)).astype(int)
    probabilities = network_probabilities(tiled(inputs), *train_network(inputs, labels, 2, 300))
    assert (probabilities.argmax(axis=1).ravel() == labels).mean() > 0.97


def test_the_network_equals_its_plain_form():
    inputs, first, second = noise(48, 7), noise(7, 9), noise(5, 9)
    expected = softmax(np.maximum(inputs @ first, 0) @ second.T, axis=1)
    assert np.allclose(network_probabilities(tiled(inputs), first, second), tiled(expected), atol=1e-5)


def test_differences_equal_their_plain_form():
    padded = noise(10, 12)
    found = np.empty((8, 3, 4), np.float32)
    patches._differences(np.array([padded[:, ::2], padded[:, 1::2]]), found)
    for own, shift in zip(found.reshape(4, 2, 3, 4), [(0, 1), (1, -1), (1, 0), (1, 1)], strict=True):
        before, after = (np.roll(padded, np.multiply(shift, sign), (0, 1)) for sign in (1, -1))
        plain = np.abs([after - before, (after + before) / 2 - padded])[:, 2:-2, 2:-2]
        assert np.allclose(own, plain.reshape(2, 3, 2, 4, 2).mean(axis=(2, 4)), atol=1e-5)


def test_a_patch_is_the_normalised_square_around_a_cell():
    planes = 10 * noise(1, 11, 13)
    inputs = patches.Patches(planes).at(np.array([2 * 7 + 3]))[0]
    assert np.corrcoef(inputs[:25], planes[0, 2:7, 4:9].ravel())[0, 1] == pytest.approx(1)
    assert inputs[-1] == 1


def test_whole_rows_of_patches_equal_single_ones():
    prepared = patches.Patches(10 * noise(4, 9, 41))
    rows = prepared.rows(1, 5).swapaxes(1, 2).reshape(4, 2 * WIDTH, -1)[:, :21]
    np.testing.assert_array_equal(rows.reshape(4 * 21, -1), prepared.at(np.arange(21, 5 * 21)))


@pytest.mark.parametrize("kind", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
def test_an_enlargement_is_recognised(kind):
    image = cv2.GaussianBlur(noise(210, 210), (0, 0), 0.7)
    for scale in (1, 3):
        large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=kind)
        assert native_reduction([large[..., None]], [np.ones(large.shape, bool)]) == scale


def test_slow_stripes_and_flat_blocks_are_not_taken_for_an_enlargement():
    stripes = np.sin(np.arange(400, dtype=np.float32) * 0.7) * np.ones((400, 1), np.float32)
    for image in stripes, np.kron(noise(4, 4), np.ones((100, 100), np.float32)):
        assert native_reduction([image[..., None]], [np.ones(image.shape, bool)]) == 1


def test_an_unmarked_island_stays_only_if_it_is_sure():
    logits = np.zeros((2, 40, 40), np.float32)
    logits[0], logits[1, :, :15], logits[1, 5:9, 25:29], logits[1, 25:29, 25:29] = 1, 9, 3, 9
    labels = doubt_islands(logits, np.array([20, 20]), np.array([35, 5]), np.array([0, 1])).argmax(axis=0)
    assert (labels[6, 26], labels[26, 26]) == (0, 1)


def test_thickness_is_a_stripes_width_and_specks_lower_it():
    labels, valid = np.zeros((100, 100), np.uint8), np.ones((100, 100), bool)
    assert thickness([labels], [valid], 2) == 40
    labels[:, 30:42] = 1
    assert thickness([labels], [valid], 2) == pytest.approx(12)
    labels[2::4, 70] = labels[2::4, 80] = 1  # as much boundary again, around regions of thickness 0.5
    assert thickness([labels], [valid], 2) == pytest.approx((2 / (12**-0.5 + 0.5**-0.5)) ** 2)
    assert thickness([labels], [valid & (np.arange(100) < 65)], 2) == pytest.approx(12)


def test_suggestions_are_the_doubtful_areas_in_order_and_never_masked():
    confidence, labels = np.full((300, 400), 255, np.uint8), np.ones((300, 400), np.uint16)
    confidence[20:40, 300:320], confidence[200:220, 50:70], confidence[250:, 350:] = 10, 120, 0
    labels[250:, 350:] = 0
    assert [confidence[y, x] for x, y in next_clicks(confidence, labels)] == [10, 120]
