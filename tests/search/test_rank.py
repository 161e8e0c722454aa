"""The rank search: its memory, and a solver that is bounded by work."""

import math
import tracemalloc
import types

import numpy as np
import pytest
from scipy import optimize

import gpubmf
from gpubmf.search.exact import colouring, fooling, reduction
from tests.cases import rectangles


def random(n, m, density):
    return np.random.default_rng(0).random((n, m), dtype="f4") < density


def outcome(bounds):
    return bounds.lower, bounds.witness.tolist(), rectangles(bounds.factorization)


@pytest.fixture
def free_memory(monkeypatch):
    def leave(size):
        monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(available=size))

    return leave


@pytest.fixture
def peak():
    gpubmf.boolean_rank(random(30, 30, 0.5), effort=0.002)  # Imports and compiling do not count.
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def test_memory_is_within_what_the_guard_asks_for(peak):
    X = gpubmf.as_matrix(random(40_000, 100, 0.25))
    assert gpubmf.boolean_rank(X, effort=0.1).upper == 100
    assert peak() < reduction._BYTES_PER_CELL * X.count()


def test_too_many_ones_are_refused_before_they_are_listed(peak, free_memory):
    X = gpubmf.as_matrix(random(100_000, 100, 0.25))
    free_memory(150_000_000)
    tracemalloc.reset_peak()
    with pytest.raises(
        gpubmf.TooLargeError, match=r"fewest factors of 2,\d+,\d+ ones needs 200 MB"
    ):
        gpubmf.boolean_rank(X, effort=0.02)
    assert peak() < 30_000_000


def test_the_size_of_the_blocks_changes_nothing(monkeypatch):
    X = random(150, 70, 0.6)
    expected = outcome(gpubmf.boolean_rank(X, effort=0.01))
    monkeypatch.setattr(reduction, "CELL_BLOCK", 40)
    monkeypatch.setattr(colouring, "CELL_BLOCK", 40)
    monkeypatch.setattr(fooling, "_BLOCK_WORDS", 40)
    assert outcome(gpubmf.boolean_rank(X, effort=0.01)) == expected


@pytest.fixture
def solver_options(monkeypatch):
    """The options of each call of a solver."""
    calls = []

    def watched(solver):
        def call(*args, options, **kwargs):
            calls.append(dict(options))
            return solver(*args, options=options, **kwargs)

        return call

    for name in "linprog", "milp":
        monkeypatch.setattr(optimize, name, watched(getattr(optimize, name)))
    return calls


def test_without_a_time_limit_the_solver_has_no_clock(solver_options):
    X = ~np.eye(7, dtype=bool)
    first, second = (gpubmf.boolean_rank(X, effort=0.096) for _ in range(2))
    assert outcome(first) == outcome(second)
    relaxed, exact = solver_options[:2]
    assert relaxed["time_limit"] == exact["time_limit"] == math.inf
    assert relaxed["maxiter"] < 10**6
    assert exact["node_limit"] < 10
    assert first.lower >= 4


def test_a_time_limit_reaches_the_solver(solver_options):
    assert gpubmf.boolean_rank(~np.eye(6, dtype=bool), time_limit=100).proved
    assert solver_options
    assert all(options["time_limit"] <= 50 for options in solver_options)


def test_the_relaxation_bounds_what_is_too_large_to_branch_on(solver_options):
    bounds = gpubmf.boolean_rank(random(20, 20, 0.6), effort=0.02)
    assert len(solver_options) == 1
    assert len(bounds.witness) < bounds.lower < bounds.upper


def test_a_relaxation_that_is_cut_short_proves_nothing(solver_options):
    bounds = gpubmf.boolean_rank(random(20, 20, 0.6), effort=0.0001)
    assert len(solver_options) == 1
    assert bounds.proof == "fooling set"
