"""The last step of a search."""

import numpy as np
import pytest

import gpubmf
from gpubmf.engine.method import Goal
from gpubmf.search.polish import polished
from gpubmf.search.problem import Problem


def before_and_after(X, A, B, objective):
    problem = Problem(X, objective, Goal(k=len(B)), 1)
    f = gpubmf.Factorization.from_matrices(A, B)
    before = problem.scored(*(M.beside(X.words).rows for M in (f.packed_A.T, f.packed_B)))
    return before, polished(problem, before[1])


def test_a_row_trades_one_factor_for_another(backend):
    """The last row needs either factor for their shared part, and gains by neither on top."""
    B = np.array([[1, 1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 0, 0, 1]], dtype=bool)
    A = np.array([[1, 0]] * 3 + [[0, 1]] * 3 + [[1, 0]], dtype=bool)
    X = A @ B
    X[-1, 4:] = False
    before, after = before_and_after(gpubmf.as_matrix(backend(X)), A, B, gpubmf.Objective())
    assert (before[1].error, after[1].error) == (2, 1)


@pytest.mark.parametrize("seed", range(20))
def test_the_cost_never_rises_and_is_that_of_the_factors(seed):
    rng = np.random.default_rng(seed)
    n, m, k = rng.integers(1, (80, 80, 6))
    cells, unknown = rng.random((n, m)) < 0.6, rng.random((n, m)) < seed % 2 / 5
    A, B = rng.random((n, k)) < 0.4, rng.random((k, m)) < 0.4
    X = gpubmf.as_matrix(cells, missing=unknown)
    before, (cost, solution) = before_and_after(X, A, B, gpubmf.Objective(w_plus=2, w_minus=3))
    found = gpubmf.Factorization.of(X, solution.extents, solution.intents)
    wrong = (cells != found.A @ found.B) & ~unknown
    assert cost == 2 * (wrong & cells).sum() + 3 * (wrong & ~cells).sum() <= before[0]
