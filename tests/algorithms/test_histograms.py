import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from texseg.algorithms.histograms import EDGE_OFFSETS, histogram_edges, joint_bins, local_histograms, stretch
from texseg.algorithms.texture_edges import soft_edges

SHAPES = [(1, 1), (3, 5), (2, 70), (31, 23)]


def random_bins(shape):
    """Two common bins, and rare ones that the kernels visit in part of the image only."""
    return np.random.default_rng(0).choice([0, 3, 7, 300], shape, p=[0.6, 0.39, 0.005, 0.005])


def count_windows(bins, margin):
    padded = np.pad(bins, 3 + margin, "symmetric")
    windows = sliding_window_view(padded, (7, 7))
    return np.stack([(windows == value).sum(axis=(2, 3)) for value in np.unique(bins)])


@pytest.mark.parametrize("shape", SHAPES)
def test_local_histograms_equal_a_count_of_each_window(shape):
    bins = random_bins(shape)
    np.testing.assert_array_equal(local_histograms(bins), count_windows(bins, 0))


@pytest.mark.parametrize("shape", SHAPES)
def test_histogram_edges_equal_the_l1_distances_of_opposite_windows(shape):
    bins = random_bins(shape)
    counts = count_windows(bins, 3)

    def at(dy, dx):
        return counts[:, 3 + dy :, 3 + dx :][:, : shape[0], : shape[1]]

    expected = sum(np.abs(at(dy, dx) - at(-dy, -dx)).sum(axis=0) for dy, dx in EDGE_OFFSETS) / (4 * 98)
    np.testing.assert_allclose(histogram_edges(bins), expected, atol=1e-6)


def test_the_top_of_a_channel_falls_in_its_last_bin():
    channels = np.array([[[0, 0.4, 1]], [[0, 0.5, 1]]])
    assert joint_bins(channels, (3, 4)).tolist() == [[0, 6, 11]]


def test_a_narrow_range_is_not_stretched_to_fill_the_scale():
    np.testing.assert_allclose(stretch(np.array([5, 7]), 8), [0, 0.25])
    np.testing.assert_allclose(stretch(np.array([5, 13, 21]), 8), [0, 0.5, 1])


def test_soft_edges_lie_between_textures_and_not_within_them():
    channels = np.tile(np.indices((40, 60)).sum(axis=0) % 2, (3, 1, 1)).astype(np.float32)
    channels[:, :, 30:] = 0.5
    profile = soft_edges(channels)[20]
    assert profile.argmax() in (29, 30)
    assert profile[:23].max() < 0.1 and profile[37:].max() == 0
