import numpy as np
import pytest
from scipy.spatial import KDTree

from texseg.algorithms.sampling import hexagonal_grid, thin_evenly


def test_a_point_of_the_grid_has_six_nearly_equidistant_neighbours():
    points = np.transpose(hexagonal_grid(np.ones((512, 512), bool), 275))
    distances = np.median(KDTree(points).query(points, 8)[0], axis=0)
    assert distances[6] < 1.1 * distances[1]
    assert distances[7] > 1.5 * distances[1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (8, 5000), (5000, 1), (90, 70)])
@pytest.mark.parametrize("share", [1, 0.3, 0.002])
def test_the_grid_has_as_many_distinct_valid_points_as_asked(shape, share):
    valid = np.random.default_rng(0).random(shape) < share
    y, x = hexagonal_grid(valid, 100)
    assert valid[y, x].all()
    assert len(set(zip(y, x, strict=True))) == len(y) == min(100, valid.sum())


def test_thinning_covers_a_patch_evenly():
    y, x = np.indices((300, 400)).reshape(2, -1)
    kept = thin_evenly(np.zeros_like(y), y, x, 30)
    gaps = KDTree(np.c_[y, x][kept]).query(np.c_[y, x][::97])[0]
    assert len(kept) == 30
    assert gaps.max() < 1.6 * np.sqrt(300 * 400 / 30)


def test_thinning_takes_from_every_view():
    view, x = np.indices((4, 50)).reshape(2, -1)
    assert np.bincount(view[thin_evenly(view, np.zeros_like(x), x, 20)]).tolist() == [5] * 4
