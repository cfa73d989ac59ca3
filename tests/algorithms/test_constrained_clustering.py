import numpy as np
import pytest

from texseg.algorithms.constrained_clustering import (
    cluster_count,
    constrained_kmeans,
    homogeneous_cores,
    image_complexity,
)
from texseg.algorithms.histograms import local_histograms


def test_complexity_grows_with_the_number_of_textures_and_ignores_masked_ones():
    bins, valid = np.tile(np.arange(800) // 200, (8, 1)), np.ones((8, 800), bool)
    assert image_complexity(local_histograms(0 * bins), valid) == pytest.approx(0, abs=1e-5)
    assert image_complexity(local_histograms(bins), valid) == pytest.approx(0.75, abs=0.01)
    assert image_complexity(local_histograms(bins), bins < 2) == pytest.approx(0.5, abs=0.01)


def test_the_number_of_clusters_follows_equation_5():
    assert [cluster_count(complexity, 10) for complexity in (0, 0.364, 0.661, 1)] == [2, 4, 7, 10]


def test_the_threshold_is_the_one_that_parts_the_most_cores():
    contours = np.full((20, 62), 0.12, np.float32)
    contours[:, 20], contours[:, 41] = 0.18, 0.9
    assert homogeneous_cores(contours).max() == 3
    assert homogeneous_cores(contours, 0.2).max() == 2


def test_a_core_stays_in_one_cluster():
    detextured = np.zeros((40, 60, 3), np.uint8)
    detextured[:, 30:] = 200
    cores, valid = np.zeros((40, 60), np.int32), np.ones((40, 60), bool)
    cores[:10, :40] = 1
    labels = constrained_kmeans(detextured, cores, valid, 2)
    assert (labels[:10, :40] == labels[20, 0]).all()
    assert (labels[10:, 32:] != labels[20, 0]).all()
