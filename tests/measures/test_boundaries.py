import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import morphology

from texseg.measures.boundaries import BoundaryJudge, boundary_map, displacement_error
from texseg.measures.matching import match, thin


def lines(*columns):
    """Vertical lines on 300 x 400 pixels, where the tolerance is 3.75 pixels."""
    edges = np.zeros((300, 400), bool)
    edges[:, columns] = True
    return edges


def test_a_pixel_is_boundary_if_its_block_right_and_down_is_not_uniform():
    labels = np.array([[1, 1, 1], [1, 2, 1], [1, 1, 1]])
    assert boundary_map(labels).tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 0]]


def test_the_edge_of_a_void_is_no_boundary():
    labels = np.array([[1, 2, 2, 0, 0, 3]])
    assert boundary_map(labels, labels > 0).tolist() == [[1, 0, 0, 0, 0, 0]]


def test_displacement_is_the_mean_of_both_directions():
    assert displacement_error(lines(10, 30), lines(12)) == pytest.approx(((2 + 18) / 2 + 2) / 2)


def test_a_single_region_is_bounded_by_the_frame():
    centre = np.pad([[True]], 1)
    assert displacement_error(lines(), lines()) == 0
    assert displacement_error(centre & False, centre) == pytest.approx(((1 + 2**0.5) / 2 + 1) / 2)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_agrees_with_scikit_image(seed):
    blobs = np.pad(np.random.default_rng(seed).random((30, 40)) < 0.7, 1)
    assert thin(blobs.flatten(), 42).tolist() == np.flatnonzero(morphology.thin(blobs)).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_the_matching_is_the_largest_and_then_the_shortest(seed):
    random = np.random.default_rng(seed)
    human, output = (np.pad(random.random((14, 14)) < random.uniform(0.05, 0.4), 2) for _ in range(2))
    dy, dx = np.mgrid[-2:3, -2:3].reshape(2, -1)
    number = np.where(output.ravel(), np.cumsum(output) - 1, -1).astype(np.int32)
    matched = match(np.flatnonzero(human), number, int(output.sum()), dy * 18 + dx, np.hypot(dy, dx))

    costs = cdist(np.argwhere(human), np.argwhere(output))
    gains = np.where(costs < 2.9, 1000 - costs, 0)
    best, ours = (own[linear_sum_assignment(own, maximize=True)] for own in (gains, gains[:, matched]))
    assert matched.sum() == np.count_nonzero(best)
    assert ours.sum() == pytest.approx(best.sum())


def test_a_line_is_matched_within_the_tolerance_and_only_once():
    judge = BoundaryJudge([lines(100)])
    assert judge.counts(lines(103)) == [300, 300, 300, 300]
    assert judge.counts(lines(104)) == [0, 300, 0, 300]
    assert judge.counts(lines(98, 102)) == [300, 300, 300, 600]
    assert judge.counts(lines()) == [0, 300, 0, 0]


def test_recall_counts_every_person_and_precision_anyone():
    judge = BoundaryJudge([lines(100), lines(101, 200)])
    assert judge.counts(lines(100, 300)) == [600, 900, 300, 600]


def test_a_soft_map_is_cut_at_or_above_each_threshold():
    curve = BoundaryJudge([lines(100)]).curve(0.5 * lines(100) + 0.25 * lines(200), 3)
    assert [counts[2:] for counts in curve] == [[300, 600], [300, 300], [0, 0]]
