import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from texseg.algorithms.cell_filters import blur, pool
from texseg.algorithms.grids import cell_means, enlarge, sample_at, take_logarithm

SHAPES = [(1, 1), (2, 7), (9, 14), (5, 70)]


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def interpolated(plane, stride, y, x):
    return map_coordinates(plane, (np.array([y, x]) + 0.5) / stride - 0.5, order=1, mode="nearest")


@pytest.mark.parametrize("shape", SHAPES)
def test_pooling_and_blurring_equal_a_gaussian_filter(shape):
    maps, planes = noise(*shape, 3), noise(2, *shape)
    assert np.allclose(pool(maps, 1.4), gaussian_filter(maps, 1.4, radius=3, axes=(0, 1)), atol=1e-5)
    assert np.allclose(blur(planes, 1.4), gaussian_filter(planes, 1.4, radius=4, axes=(1, 2)), atol=1e-5)
    np.testing.assert_array_equal(blur(planes, 0), planes)


@pytest.mark.parametrize("shape", SHAPES)
def test_pooling_to_a_coarser_grid_weighs_from_the_centres_of_its_cells(shape):
    maps, taps = noise(*shape, 19), np.exp(-0.5 * (np.arange(6) - 2.5) ** 2)
    padded, window = (
        np.pad(maps, [(2, 3), (2, 3), (0, 0)], "symmetric"),
        np.outer(taps, taps) / taps.sum() ** 2,
    )
    found = pool(maps, 1.0, 2)
    assert found.shape[:2] == tuple(-(-size // 2) for size in shape)
    for y, x in np.ndindex(found.shape[:2]):
        assert np.allclose(found[y, x], np.tensordot(window, padded[2 * y :, 2 * x :][:6, :6]), atol=1e-5)


@pytest.mark.parametrize("stride", [1, 2, 3, 4])
def test_planes_are_reduced_and_enlarged_each_by_itself(stride):
    planes = noise(3, 13, 10)
    padded = np.pad(planes, [(0, 0), (0, -13 % stride), (0, -10 % stride)], "symmetric")
    cells = cell_means(planes, stride)
    assert np.allclose(cells, padded.reshape(3, -1, stride, cells.shape[2], stride).mean(axis=(2, 4)))
    expected = np.array([interpolated(plane, stride, *np.indices((13, 10))) for plane in cells])
    assert np.allclose(enlarge(cells, stride, (13, 10)), expected, atol=1e-5)
    assert np.allclose(enlarge(cells, stride, (4, 3), 5, 6), expected[:, 5:9, 6:9], atol=1e-5)


def test_samples_are_interpolated_linearly_and_stay_level_outside():
    maps, (y, x) = noise(5, 6, 2), 30 * noise(2, 200).astype(float) - 3
    expected = [interpolated(maps[..., feature], 4, y, x) for feature in range(2)]
    assert np.allclose(sample_at(maps, 4, y, x).T, expected, atol=1e-5)


def test_a_logarithm_has_its_floor_and_factor():
    assert np.allclose(take_logarithm(noise(3, 7), 0.1, -2), -2 * np.log(noise(3, 7) + 0.1), atol=1e-5)
