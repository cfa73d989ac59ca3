import numpy as np
import pytest

from texseg.algorithms import selection
from texseg.algorithms.selection import forward_selection

SIGMA = 0.5


def samples():
    """Three classes that features 2 and 5 tell apart, among noise."""
    random = np.random.default_rng(0)
    classes = np.arange(45) % 3
    values = random.random((45, 24)) * 0.4
    values[:, [2, 5]] = np.array([[0, 0], [0.9, 0], [0, 0.9]])[classes] + random.random((45, 2)) / 10
    return values.astype(np.float32), np.where(np.arange(45) < 9, classes + 1, 0)


def plain_score(values, labels, subset):
    known = np.flatnonzero(labels)
    nearest = np.array([labels[known[((values[known] - row) ** 2).sum(axis=1).argmin()]] for row in values])
    distances = ((values[:, None, subset] - values[None, :, subset]) ** 2).sum(axis=2)
    return ((np.exp(-distances / (2 * SIGMA**2)) - (nearest[:, None] == nearest)) ** 2).sum()


def test_the_order_and_the_curve_are_those_of_algorithm_2():
    values, labels = samples()
    ranking, curve = forward_selection(values, labels, SIGMA, 24)
    chosen = []
    for feature, score in zip(ranking, curve, strict=True):
        trials = {
            other: plain_score(values, labels, [*chosen, other]) for other in range(24) if other not in chosen
        }
        assert feature == min(trials, key=trials.get)
        assert score == pytest.approx(trials[feature], rel=1e-3)
        chosen.append(feature)
    assert len(chosen) == 24


def test_stopping_early_finds_the_same_minimum():
    values, labels = samples()
    ranking, curve = forward_selection(values, labels, SIGMA)
    assert len(ranking) < 24
    assert curve.argmin() == forward_selection(values, labels, SIGMA, 24)[1].argmin()
    assert set(ranking[:2]) == {2, 5}


def test_kernels_that_are_not_kept_give_the_same_result(monkeypatch):
    values, labels = samples()
    expected = forward_selection(values, labels, SIGMA)
    monkeypatch.setattr(selection, "KEPT_BYTES", 20_000)
    monkeypatch.setattr(selection, "PIECE_VALUES", 4000)
    np.testing.assert_array_equal(forward_selection(values, labels, SIGMA), expected)
