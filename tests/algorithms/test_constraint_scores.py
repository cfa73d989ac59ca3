"""Each score beside its equations, written out with loops and whole matrices."""

import numpy as np
import pytest

from texseg.algorithms.constraint_scores import SCORES, constraint_score

N, SIGMA = 30, 0.8
LABELS = np.array([1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3] + [0] * 18)
X = np.random.default_rng(3).random((N, 6))
X[:, 0] = 0.2 * X[:, 0] + np.where(LABELS > 0, LABELS, np.arange(N) % 3 + 1) / 4


def matrix(entry):
    return np.array([[entry(i, j) for j in range(N)] for i in range(N)], float)


DISTANCES = matrix(lambda i, j: np.linalg.norm(X[i] - X[j]))
W = np.exp(-(DISTANCES**2) / (2 * SIGMA**2))


def knn(i, j):
    return i in DISTANCES[j].argsort()[1:6] or j in DISTANCES[i].argsort()[1:6]


def must(i, j):
    return i != j and LABELS[i] == LABELS[j] != 0


def cannot(i, j):
    return 0 != LABELS[i] != LABELS[j] != 0


def unlabelled(i, j):
    return LABELS[i] == 0 or LABELS[j] == 0


def degree(weights):
    return np.diag(weights.sum(axis=1))


def laplacian(weights):
    return degree(weights) - weights


def centred(f, weights):
    return f - (f @ degree(weights)).sum() / degree(weights).sum()


def c1(f):
    knn1 = matrix(lambda i, j: 100 if must(i, j) else unlabelled(i, j) and knn(i, j))
    return f @ laplacian(knn1) @ f, f @ laplacian(matrix(cannot)) @ f


def c2(f):
    g = centred(f, W)
    return (
        (g @ laplacian(W) @ g) * (f @ laplacian(matrix(must)) @ f),
        (g @ degree(W) @ g) * (f @ laplacian(matrix(cannot)) @ f),
    )


def c3(f):
    knn2 = matrix(lambda i, j: W[i, j] if must(i, j) or knn(i, j) else 0)
    return f @ laplacian(knn2) @ f, f @ laplacian(matrix(cannot)) @ degree(knn2) @ f


def c4(f):
    def knn3(i, j):
        if cannot(i, j) and knn(i, j):
            return W[i, j] ** 2 + W[i, j]
        if must(i, j) and not knn(i, j):
            return W[i, j] ** 2
        return W[i, j] if unlabelled(i, j) and knn(i, j) else 0

    return f @ laplacian(matrix(knn3)) @ f, f @ laplacian(matrix(cannot)) @ degree(W * matrix(knn)) @ f


def c5(f):
    def knn4(i, j):
        if must(i, j):
            return 1 if knn(i, j) else 0.5
        if cannot(i, j) and knn(i, j):
            return (1 - 0.9) * W[i, j]
        return W[i, j] if unlabelled(i, j) and knn(i, j) else 0

    weights, g = matrix(knn4), centred(f, matrix(knn4))
    prototypes = matrix(lambda i, j: (LABELS[i] == LABELS[j]) / np.sum(LABELS[i] == LABELS))[:12, :12]
    p = f[:12] - f[:12].mean()
    below = g @ degree(weights) @ g + 2 * p @ laplacian(prototypes) @ p - p @ degree(prototypes) @ p
    return 2 * f @ laplacian(weights) @ f, below


@pytest.mark.parametrize("formula", [c1, c2, c3, c4, c5])
def test_a_score_equals_its_formula(formula):
    above, below = np.transpose([formula(f) for f in X.T])
    assert (below > 0).all()
    np.testing.assert_allclose(constraint_score(formula.__name__, X, LABELS, SIGMA), above / below, rtol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SCORES)
def test_the_telling_feature_comes_first_and_a_constant_one_last(name):
    scores = constraint_score(name, np.column_stack([X, np.full(N, 0.5)]), LABELS, SIGMA)
    assert scores.argmin() == 0
    assert scores[-1] == np.inf
