from itertools import combinations

import numpy as np
import pytest

from texseg.algorithms import grouping
from texseg.algorithms.partitions import border_sums, joined


def group_from_scratch(regions, valid, contours, slopes, bins):
    """Every cost is worked out again from the pixels after every merge."""
    while True:
        maps = grouping.CONTOUR_WEIGHT * contours + grouping.SLOPE_WEIGHT * slopes
        (lengths, sums), costs = border_sums(regions, maps), [(np.inf, 0, 0)]
        for a, b in combinations(range(len(lengths)), 2):
            if lengths[a, b]:
                cost, inside = sums[a, b] / lengths[a, b], [valid & (regions == r) for r in (a, b)]
                for places in bins:
                    p, q = (np.bincount(places[mask], minlength=8) / mask.sum() for mask in inside)
                    cost += grouping.HISTOGRAM_WEIGHT * np.sqrt(1 - np.sqrt(p * q).sum())
                share = min(mask.sum() for mask in inside) / valid.sum()
                costs.append((cost * min(1, share / grouping.FULL_SHARE) ** grouping.SIZE_POWER, a, b))
        cost, a, b = min(costs)
        if cost >= grouping.HIGHEST_COST:
            return regions
        regions = joined(regions, np.where(np.arange(len(lengths)) == b, a, np.arange(len(lengths))))


@pytest.mark.parametrize("seed", range(3))
def test_grouping_agrees_with_costs_worked_out_from_scratch(seed):
    random = np.random.default_rng(seed)
    regions = np.kron(np.arange(30).reshape(5, 6), np.ones((5, 5), int))
    bins = [random.integers(0, 4, 30)[regions] + random.integers(0, 5, regions.shape) for _ in range(2)]
    arguments = regions, random.random(regions.shape) < 0.9, *1.1 * random.random((2, *regions.shape)), bins
    grouped = grouping.group_regions(*arguments)
    assert 1 < grouped.max() < 25
    np.testing.assert_array_equal(grouped, group_from_scratch(*arguments))


def test_a_step_of_full_contrast_has_a_slope_near_one():
    lab = np.zeros((1, 20, 40), np.float32)
    lab[..., 20:] = grouping.FULL_CONTRAST
    assert grouping.colour_slopes(lab).max() == pytest.approx(1, abs=0.1)
