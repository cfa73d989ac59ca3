import json
import subprocess
import sys

import numpy as np
import pytest

from texseg import InputError
from texseg.measures import evaluate, evaluation, pool
from texseg.measures.classes import class_scores
from texseg.measures.pooling import best_f

TRUTH = np.array([[2, 2, 2, 2, 7, 7, 0]])
LABELS = np.array([[2, 2, 2, 7, 7, 9, 9]])


def halves(column):
    return np.tile(1 + (np.arange(60) >= column), (40, 1))


def test_class_measures_of_a_case_worked_by_hand():
    measures, details = evaluate(LABELS, [TRUTH], match_ids=True)
    assert measures["accuracy"] == pytest.approx(100 * 4 / 6)
    assert measures["miou"] == pytest.approx(100 * (3 / 4 + 1 / 3) / 2)
    assert details["confusion"] == [[2, 2, 3], [2, 7, 1], [7, 7, 1], [7, 9, 1]]
    assert class_scores(details["confusion"]) == {
        2: (4, 3, 3, 100, 75, 75),
        7: (2, 2, 1, 50, 50, pytest.approx(100 / 3)),
        9: (0, 1, 0, 0, None, 0),
    }


def test_ids_are_compared_only_where_they_are_classes():
    swapped = 3 - halves(30)
    classes, _ = evaluate(swapped, [halves(30)], match_ids=True)
    regions, _ = evaluate(swapped, [halves(30)], match_ids=False)
    assert (classes["accuracy"], classes["co"]) == (0, 100)
    assert classes.keys() ^ regions.keys() == {"accuracy", "miou", "boundary_f"}


def test_a_label_of_zero_is_wrong_unless_it_means_masked():
    labels, truth = np.array([[0, 1, 2, 2]]), [np.array([[1, 1, 2, 2]])]
    assert evaluate(labels, truth, match_ids=True)[0]["accuracy"] == 75
    measures, _ = evaluate(labels, truth, match_ids=True, masked=True)
    assert (measures["accuracy"], measures["bde"]) == (100, 0)


def test_measures_are_averaged_over_the_people():
    measures, _ = evaluate(halves(30), [halves(30), halves(36)], match_ids=False)
    assert [measures[name] for name in ("co", "bde", "boundary_f")] == pytest.approx([95, 3, 2 / 3])


def test_results_are_plain_data():
    soft = np.full((40, 60), 128, np.uint8)
    scores = evaluate(halves(30), [halves(31)] * 2, match_ids=True, boundaries=soft)
    assert tuple(json.loads(json.dumps(scores, allow_nan=False))) == scores


def test_a_huge_plane_is_never_read_whole(monkeypatch):
    class Stripes:
        shape = (3000, 2500)

        def __getitem__(self, key):
            tile = np.broadcast_to((1 + np.arange(2500) // 1000).astype(np.uint8), self.shape)[key]
            assert tile.size < 5_000_000
            return tile

    monkeypatch.setattr(evaluation, "MAX_BDE_PIXELS", 1_000_000)
    measures, details = evaluate(Stripes(), [Stripes()], match_ids=True)
    assert details["confusion"] == [[1, 1, 3_000_000], [2, 2, 3_000_000], [3, 3, 1_500_000]]
    assert "bde" not in measures


@pytest.mark.parametrize(("truth", "cause"), [(TRUTH.T, "1 x 7 pixels, not 7 x 1"), (0 * TRUTH, "void")])
def test_truth_that_cannot_be_used_is_refused(truth, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(LABELS, [truth], match_ids=True)


def test_covering_and_f_are_pooled_and_the_rest_averaged():
    pooled = pool(
        [{"pri": 1, "covering": 1, "boundary_f": 1}, {"pri": 0, "covering": 0, "boundary_f": 0, "bde": 4}],
        [
            {"covering_areas": [30, 30], "boundary_counts": [9, 9, 9, 9]},
            {"covering_areas": [0, 10], "boundary_counts": [0, 1, 0, 1]},
        ],
    )
    assert pooled == pytest.approx({"pri": 0.5, "covering": 0.75, "boundary_f": 0.9, "bde": 4})
    assert pool([], []) == {}


def test_ods_takes_one_threshold_and_ois_the_best_of_each_image():
    perfect, half = [10, 10, 10, 10], [5, 10, 5, 10]
    pooled = pool([{}, {}], [{"boundary_curve": [perfect, half]}, {"boundary_curve": [half, perfect]}])
    assert pooled == pytest.approx({"boundary_ods": 0.75, "boundary_ois": 1})


def test_ods_interpolates_between_thresholds():
    assert best_f([[10, 10, 2, 10], [2, 10, 10, 10]]) == pytest.approx(0.6, abs=1e-4)


def test_scoring_classes_needs_neither_numba_nor_scipy():
    code = (
        "import sys, numpy; from texseg.measures import evaluate; a = numpy.array([[1, 2]]);"
        "evaluate(a, [a], match_ids=True); sys.exit(bool({'numba', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_boundaries_as_dense_as_noise_are_not_matched():
    labels, truth = np.random.default_rng(0).integers(1, 3, (2, 1100, 1100), np.uint8)
    measures, _ = evaluate(labels, [truth], match_ids=False)
    assert "boundary_f" not in measures
    assert measures["pri"] == pytest.approx(0.5, abs=0.01)
