"""Knowledge discovery, description, MDL and the talk's measure."""

import dataclasses

import numpy as np
import pytest

import gpubmf
from tests.cases import X5, random_matrices, rectangles


def taxa(*factors):
    A, B = np.zeros((50, len(factors)), dtype=bool), np.zeros((len(factors), 20), dtype=bool)
    for index, (rows, columns) in enumerate(factors):
        A[rows, index] = B[index, columns] = True
    return A, B


NATURAL = taxa(np.s_[:, :10], np.s_[25:, :15])
EXAMPLE = NATURAL[0] @ NATURAL[1]


@pytest.mark.parametrize(
    ("factors", "length", "maximal"),
    [
        (NATURAL, 100, [True, True]),
        (taxa(np.s_[:, :10], np.s_[25:, 10:15]), 90, [True, False]),
        (taxa(np.s_[:25, :10], np.s_[25:, :15]), 75, [False, True]),
    ],
)
def test_example_1_of_the_paper(backend, factors, length, maximal):
    view = gpubmf.interpret(backend(EXAMPLE), factors)
    assert (view.description_length, view.maximal.tolist()) == (length, maximal)
    assert view.maximal_share == np.mean(maximal)
    enlarged = gpubmf.enlarge(backend(EXAMPLE), factors)
    assert rectangles(enlarged) == rectangles(gpubmf.Factorization.from_matrices(*NATURAL))


def test_views_equal_their_definitions(backend):
    rng = np.random.default_rng(0)
    for X in random_matrices(12):
        A, B = rng.random((len(X), 4)) < 0.4, rng.random((4, X.shape[1])) < 0.4
        cells = [np.outer(a, b) for a, b in zip(A.T, B, strict=True)]
        frame = gpubmf.interpret(backend(X), (A, B)).to_frame()
        errors = [(A[:, :size] @ B[:size] != X).sum() for size in range(5)]
        assert frame["gain"].tolist() == (-np.diff(errors)).tolist()
        assert frame["area"].tolist() == [c.sum() for c in cells]
        assert frame["zeros"].tolist() == [(c & ~X).sum() for c in cells]
        assert frame["own"].tolist() == [(c & X & (sum(cells) == 1)).sum() for c in cells]

        uncovered, overcovered = gpubmf.residuals(backend(X), (A, B))
        assert uncovered == gpubmf.as_matrix(X & ~(A @ B))
        assert overcovered == gpubmf.as_matrix(~X & (A @ B))

        order = []
        while waiting := [f for f in range(4) if f not in order]:
            order.append(
                min(waiting, key=lambda f: (A[:, [*order, f]] @ B[[*order, f]] != X).sum())
            )
        expected = gpubmf.Factorization.from_matrices(A[:, order], B[order])
        assert rectangles(gpubmf.reorder(backend(X), (A, B))) == rectangles(expected)

        enlarged = gpubmf.interpret(X, gpubmf.enlarge(backend(X), (A, B)))
        grows = (frame["zeros"] == 0) & (frame["area"] > 0)
        assert enlarged.maximal[grows].all()
        assert (enlarged.area == frame["area"])[~grows].all()


def test_describe(backend):
    for X in random_matrices(10):
        overlaps, supports = X.T.astype(int) @ X, X.sum(axis=0)
        confidences = overlaps / np.maximum(supports, 1)[:, None]
        expected = X.mean(), confidences.mean(), np.median(supports) / len(X)
        assert gpubmf.describe(backend(X))[3:] == pytest.approx(expected)
    assert gpubmf.describe(np.zeros((0, 3))).density == 0


@pytest.mark.parametrize(
    ("code", "lengths"),
    [("entropy", [29.3835, 36.1191, 44.7601]), ("enumerative", [26.7316, 30.9704, 36.1090])],
)
def test_mdl_of_the_small_case(code, lengths):
    A, B = np.array([[1, 1, 1, 1, 0], [0, 0, 1, 1, 1]]).T, [[0, 1, 1, 0, 0], [0, 0, 0, 1, 1]]
    assert gpubmf.mdl_curve(X5, (A, B), code=code) == pytest.approx(lengths, abs=1e-4)
    assert gpubmf.choose_k(X5, (A, B), code=code) == 0


@pytest.mark.parametrize(
    ("name", "by_entropy", "length", "enumerative"),
    [("mushroom", 71, 420058.0, 71), ("paleo", 1, 20167.9, 3), ("zoo", 6, 1714.1, 9)],
)
def test_mdl_of_asso(shared, name, by_entropy, length, enumerative):
    X = shared.matrix(name)
    found = gpubmf.factorize(X, "asso")
    assert gpubmf.choose_k(X, found) == by_entropy
    assert gpubmf.mdl_curve(X, found).min() == pytest.approx(length, abs=0.05)
    assert gpubmf.choose_k(X, found, code="enumerative") == enumerative


def test_the_talks_measure_by_hand():
    scores = gpubmf.assess(X5, gpubmf.factorize(X5))
    assert gpubmf.slides_measure(scores, factors=2) == pytest.approx(1 - (6 + 14 * 2) / 14 / 15)
    with pytest.raises(gpubmf.InputError, match="factors=, coverage= or both"):
        gpubmf.slides_measure(scores)


def test_reorder_weighs_errors_as_the_fit_did():
    X = [[1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0]]
    found = gpubmf.Factorization.from_matrices(np.eye(2), [X[0], [0, 1, 1, 1, 1, 1]])
    assert gpubmf.reorder(X, found).factors[0].rows == (0,)
    weighted = dataclasses.replace(found, objective=gpubmf.Objective(w_plus=10))
    assert gpubmf.reorder(X, weighted).factors[0].rows == (1,)
