from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from texseg.measures import contingency
from texseg.measures.contingency import contingencies
from texseg.measures.regions import region_measures


def measured(output, truth):
    (table,) = contingencies(np.atleast_2d(output), [np.atleast_2d(truth)])
    return region_measures(table)


def from_table(table):
    """One row of pixels with the given contingency table."""
    rows, columns = np.indices(np.shape(table)).reshape(2, -1) + 1
    return measured(np.repeat(columns, np.ravel(table)), np.repeat(rows, np.ravel(table)))


def random_pair(seed):
    random = np.random.default_rng(seed)
    return [random.integers(1, random.integers(2, 8), (6, 7)) for _ in range(2)]


def entropy(*areas):
    shares = np.array(areas) / sum(areas)
    return -(shares * np.log(shares)).sum()


def test_every_measure_of_a_case_worked_by_hand():
    # Truth regions of 6 and 4 pixels, outputs of 5 and 5: one pixel has gone to the wrong side.
    variation = 2 * entropy(5, 1, 4) - entropy(6, 4) - entropy(5, 5)
    covering = (6 * 5 / 6 + 4 * 4 / 5) / 10
    fractions = {
        **{"cs": 0.9, "os": 0, "us": 0, "me": 0, "ne": 0},
        **{"o": 1 / 12, "c": 0.1, "ca": 0.82, "co": 0.9, "cc": 0.92, "i": 0.1, "ii": 4 / 60},
        **{"ea": (60 / 11 + 32 / 9) / 10, "ms": 0.85, "rm": 0.1, "ci": (5 * 1.2**0.5 + 4 * 0.8**0.5) / 10},
        **{"gce": 0.16, "lce": 0.08, "dm": 0.18, "dd": 0.1},
        **{"nvoi": 1 - variation / (2 * np.log(2)), "ssc": covering},
        **{"sdhd": 0.9, "bgm": 0.9, "vd": 0.9, "bce": (5 * 5 / 6 + 1 / 6 + 4 * 4 / 5) / 10},
    }
    others = {
        "dvi": 3 * (entropy(6, 4) + entropy(5, 5)) + 2 * entropy(5, 1, 4),
        **{"pri": 36 / 45, "voi": variation / np.log(2), "covering": covering},
    }
    expected = {name: 100 * value for name, value in fractions.items()} | others
    assert from_table([[5, 1], [0, 4]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[3, 3, 0], [0, 0, 4]], (40, 60, 0, 0, 0)),
        ([[3, 0], [3, 0], [0, 4]], (40, 0, 60, 0, 0)),
        ([[2, 2, 0], [2, 0, 0], [0, 0, 4]], (40, 0, 0, 60, 60)),
        ([[3, 1], [1, 3]], (75, 0, 0, 0, 0)),  # exactly three quarters is enough to be correct
    ],
)
def test_regions_are_correct_split_merged_or_missed(table, expected):
    measures = from_table(table)
    assert [measures[name] for name in ("cs", "os", "us", "me", "ne")] == pytest.approx(expected)


def test_omission_and_commission_are_medians_over_real_regions():
    measures = from_table([[8, 0], [0, 6], [2, 0]])
    assert measures["o"] == 0  # of 0, 0 and 1
    assert measures["c"] == pytest.approx(10)  # of 0.2 and 0; the padding is no region


def test_the_matching_is_not_greedy():
    assert from_table([[5, 4], [4, 0]])["co"] == pytest.approx(100 * 8 / 13)


@pytest.mark.parametrize("seed", range(20))
def test_matching_and_rand_index_agree_with_their_definitions(seed):
    output, truth = random_pair(seed)
    table = np.histogram2d(truth.ravel(), output.ravel(), np.arange(9))[0]
    pairs = combinations(zip(output.flat, truth.flat, strict=True), 2)
    measures = measured(output, truth)
    assert measures["co"] == pytest.approx(100 * table[linear_sum_assignment(-table)].sum() / truth.size)
    assert measures["pri"] == pytest.approx(np.mean([(a == b) == (c == d) for (a, c), (b, d) in pairs]))


@pytest.mark.parametrize("seed", range(10))
def test_exchanging_the_two_images_exchanges_the_directed_measures(seed):
    forward, backward = measured(*random_pair(seed)), measured(*random_pair(seed)[::-1])
    twins = {"os": "us", "me": "ne"} | {name: name for name in ("cs", "co", "gce", "lce", "dm", "voi", "bce")}
    assert [forward[name] for name in twins] == pytest.approx([backward[name] for name in twins.values()])


@pytest.mark.parametrize("ids", [[3, 1, 2, 4], [0, 1, 2, 3], [-5, 2**40, 70_000, 9]])
def test_ids_do_not_matter(ids):
    random = np.random.default_rng(0)
    output, truth = random.integers(0, 4, (40, 40)), random.integers(1, 6, (40, 40))
    assert measured(np.array(ids)[output], truth) == pytest.approx(measured(output + 1, truth))


@pytest.mark.parametrize("truth", [[[1]], [[4, 4, 4]], [[1, 2, 2, 3]]])
def test_a_perfect_result_has_perfect_scores(truth):
    measures = measured(truth, truth)
    assert {measures[name] for name in ("cs", "ca", "co", "cc", "ea", "ms", "ci", "nvoi", "bce")} == {100}
    assert {measures[name] for name in ("os", "us", "me", "o", "c", "ii", "rm", "gce", "dm", "voi")} == {0}
    assert measures["pri"] == measures["covering"] == 1


def test_a_refinement_is_consistent():
    output, truth = random_pair(1)
    assert measured(10 * truth + output, truth)["gce"] == 0


def test_void_pixels_are_left_out():
    assert measured([1, 1, 2, 7, 1], [1, 2, 2, 0, 0]) == measured([1, 1, 2], [1, 2, 2])


def test_tiles_change_nothing(monkeypatch):
    whole = measured(*random_pair(3))
    monkeypatch.setattr(contingency, "TILE_SIDE", 4)
    assert measured(*random_pair(3)) == whole


def test_tens_of_thousands_of_regions_need_no_dense_table():
    pixels = np.arange(200_000).reshape(400, 500)
    assert measured(pixels // 4, pixels // 2 + 1)["co"] == 50
