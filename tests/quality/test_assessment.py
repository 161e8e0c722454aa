import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpubmf
from tests.cases import X5, random_matrices


def from_curve(errors, M):
    return gpubmf.Assessment(np.array(errors), np.zeros(len(errors), dtype=int), (M, M), M)


def literal_quality(E, M):
    """Equations (4) to (9), in exact fractions."""
    k, c = len(E) - 1, [1 - Fraction(e, E[0]) for e in E]
    dbp = sum((c[j] - c[j - 1]) / j for j in range(1, k + 1))
    T = math.floor(100 * c[k] + Fraction(1, 2))
    L = [next(j for j in range(k + 1) if 200 * c[j] >= 2 * t + 1) - 1 for t in range(T)] + [k]
    afp = sum(c[k] * (L[t + 1] - L[t]) / (k * (100 - t)) for t in range(T))
    return dbp, afp + (Fraction(M - k, M) if T == 100 else c[k] * (M - k) / (M * (100 - T)))


@given(
    st.integers(1, 400),
    st.lists(st.integers(0, 500), max_size=12),
    st.booleans(),
    st.integers(1, 30),
)
def test_metric_equals_the_formulas(ones, rest, falling, M):
    errors = [ones, *(sorted(rest, reverse=True) if falling else rest)]
    scores, (dbp, afp) = from_curve(errors, M), literal_quality(errors, M)
    assert (scores.q_dbp, scores.q_afp) == pytest.approx((dbp, afp), abs=1e-10)
    assert scores.q(0.25) == pytest.approx(dbp / 4 + 3 * afp / 4, abs=1e-10)
    assert (scores.q_dbp_curve()[-1], scores.q_afp_curve()[-1]) == pytest.approx(
        (dbp, afp), abs=1e-10
    )


def test_known_values():
    whole, cut = from_curve([14, 6, 2, 1, 0], 5), from_curve([14, 6, 2], 5)
    assert (whole.q_dbp, whole.q_afp) == pytest.approx((0.755952381, 0.503598485), abs=1e-9)
    assert (cut.q_dbp, cut.q_afp) == pytest.approx((0.714285714, 0.075046382), abs=1e-9)
    assert from_curve([14], 5).q() == 0
    assert (cut.factors_for(0.8), cut.factors_for(0.9), cut.coverage_at(10)) == (
        2,
        None,
        1 - 2 / 14,
    )
    assert whole.to_frame().loc[2, "errors"] == 2


def test_curves_equal_a_loop_over_prefixes(backend):
    rng = np.random.default_rng(0)
    for X in random_matrices(10, largest=70):
        (n, m), k = X.shape, rng.integers(0, 5)
        A, B, known = rng.random((n, k)) < 0.4, rng.random((k, m)) < 0.4, rng.random((n, m)) < 0.9
        scores = gpubmf.assess(backend(X), (backend(A), B), missing=~known)
        covers = [A[:, :size] @ B[:size] for size in range(k + 1)]
        assert scores.undercover.tolist() == [(X & ~c & known).sum() for c in covers]
        assert scores.overcover.tolist() == [(~X & c & known).sum() for c in covers]


def test_coverage_can_be_negative_and_m_is_the_shorter_side():
    X, everything = np.eye(3, 7), (np.ones((3, 1)), np.ones((1, 7)))
    scores = gpubmf.assess(X, everything)
    assert (scores.coverage.tolist(), scores.M) == ([0, -5], 3)
    assert gpubmf.assess(X.T, (everything[1].T, everything[0].T)).q() == scores.q()
    assert gpubmf.assess(X, everything, M=7).M == 7


def test_no_ones_is_an_error():
    with pytest.raises(gpubmf.InputError, match="no ones"):
        gpubmf.assess(np.zeros((2, 2)), (np.ones((2, 1)), np.ones((1, 2))))


@pytest.mark.parametrize(
    ("a", "b", "advice"),
    [
        ((6, 2), (4, 2), r"pass \(A, B.T\)"),
        ((4, 2), (2, 6), r"pass \(B.T, A.T\)"),
        ((2, 6), (2, 4), r"pass \(A.T, B\)"),
        ((6, 2), (3, 4), "A must be n x k"),
    ],
)
def test_misfits_show_all_three_shapes(a, b, advice):
    shapes = f"X is 6 x 4, A is {a[0]} x {a[1]} and B is {b[0]} x {b[1]}; .*{advice}"
    with pytest.raises(gpubmf.InputError, match=shapes):
        gpubmf.assess(np.ones((6, 4)), (np.ones(a), np.ones(b)))


def test_labelled_factors_are_matched_by_name():
    frame = pd.DataFrame(X5, index=list("zamqb"), columns=list("vwxyu"))
    found = gpubmf.factorize(frame)
    shuffled = frame.iloc[[3, 1, 4, 0, 2], ::-1]
    assert gpubmf.assess(shuffled, found).errors.tolist() == [14, 6, 2, 1, 0]
    A = pd.DataFrame({"r": [1, 1], "s": [0, 1]}, index=["b", "q"])
    A = A[["s", "r"]]
    B = pd.DataFrame({"y": [1, 0, 1], "u": [1, 0, 0], "w": [0, 1, 0]}, index=["r", "s", "unused"])
    assert gpubmf.assess(frame, (A, B)).errors.tolist() == [14, 10, 9, 9]
    with pytest.raises(gpubmf.InputError, match="row 'nobody' has no match"):
        gpubmf.assess(frame, (A.rename(index={"b": "nobody"}), B))
    with pytest.raises(gpubmf.InputError, match="'b' occurs twice"):
        gpubmf.assess(frame, (A.rename(index={"q": "b"}), B))


def test_a_default_index_is_positional_against_names():
    found = gpubmf.factorize(pd.DataFrame(X5))
    assert not gpubmf.assess(pd.DataFrame(X5, index=list("abcde")), found).errors[-1]


def test_labels_that_a_tool_made_up_are_positional():
    frame, found = pd.DataFrame(X5, list("zamqb"), range(1, 6)), gpubmf.factorize(X5)
    A = pd.DataFrame(found.A, list("12345"), ["V1", "V2", "V3", "V4"])
    B = pd.DataFrame(found.B, list("1234"), list("01234"))
    assert gpubmf.assess(frame, (A, B)).errors.tolist() == [14, 6, 2, 1, 0]
