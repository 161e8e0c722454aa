import numpy as np
import pytest

import gpubmf
from gpubmf.kernels.devices import to_host
from tests.cases import X5, random_matrices, rectangles
from tests.factors.cases import FRAME
from tests.methods import literal


def test_a_result_is_read_only_and_sliceable():
    found = gpubmf.factorize(X5)
    assert (found.k, found.shape, found.reduction) == (4, (5, 5), pytest.approx(0.2))
    assert rectangles(found[:2]) == rectangles(found)[:2]
    assert rectangles(found[[3, 0]]) == [rectangles(found)[3], rectangles(found)[0]]
    assert (found[:0].k, found[:99].k, found.factors[-1]) == (0, 4, ((2, 3, 4), (3,)))
    with pytest.raises(ValueError, match="read-only"):
        found.A[0, 0] = True
    with pytest.raises(TypeError, match="not iterable"):
        list(found)
    with pytest.raises(TypeError, match=r"f\.factors\[1\]"):
        found[1]


def test_both_rules_equal_their_definitions(backend):
    rng = np.random.default_rng(0)
    for X in random_matrices(10):
        B = rng.random((3, X.shape[1])) < 0.4
        found = gpubmf.Factorization.from_matrices(np.zeros((1, 3)), B)
        contained = found.transform(backend(X), rule="contain")
        np.testing.assert_array_equal(to_host(contained), ~(~X @ B.T))
        regressed = to_host(found.transform(backend(X)))
        np.testing.assert_array_equal(regressed, [literal.regression(row, B) for row in X])
        np.testing.assert_array_equal(
            to_host(found.inverse_transform(backend(regressed))), regressed @ B
        )


def test_the_rule_follows_the_result():
    X = gpubmf.datasets.planted(60, 20, 4, density=0.3, destructive=0.1).X
    exact, loose = gpubmf.factorize(X, k=5), gpubmf.factorize(X, "asso", k=5, tau=0.5)
    assert (exact.rule, loose.rule) == ("contain", "regress")
    np.testing.assert_array_equal(exact.transform(X), exact.A)


def test_transform_recovers_noisy_memberships():
    X, truth = gpubmf.datasets.planted(2000, 1000, 20, additive=0.05, destructive=0.05)
    assert (truth.transform(X) != truth.A).sum() <= 0.01 * truth.A.sum()


def test_unknown_cells_do_not_count_against_a_new_row():
    found = gpubmf.factorize([[1, 1, 0]])
    for rule in "contain", "regress":
        assert found.transform([[1, np.nan, 0], [0, np.nan, 1]], rule=rule).tolist() == [[1], [0]]


def test_new_rows_are_matched_by_name():
    found = gpubmf.factorize(FRAME)
    np.testing.assert_array_equal(found.transform(FRAME.iloc[:, ::-1]), found.A)
    named = gpubmf.factorize(FRAME.add_prefix("c"))
    with pytest.raises(gpubmf.InputError, match=r"'c0' is absent.*reindex"):
        named.transform(FRAME.add_prefix("c").iloc[:, :4])
    with pytest.raises(gpubmf.InputError, match="4 columns, not 5"):
        found.transform(X5[:, :4])


def test_an_index_may_be_on_a_gpu(cupy):
    for found in gpubmf.factorize(X5), gpubmf.factorize(cupy.asarray(X5)):
        order = cupy.asarray([2, 0])
        for index in order, list(order):
            assert rectangles(found[index]) == rectangles(found[[2, 0]])
        for index in cupy.arange(4) < 2, slice(order[0]):
            assert rectangles(found[index]) == rectangles(found[:2])
        assert found.factors[order[0]] == found.factors[2]
        with pytest.raises(TypeError, match=r"f\.factors\[2\]"):
            found[order[0]]


@pytest.mark.parametrize("format", ["dense", "pairs"])
@pytest.mark.parametrize("k", [1, 2, 4])
@pytest.mark.parametrize(
    "X", [FRAME, X5[:, 1:], X5[::-1, 3:], X5[:, 3:], FRAME.rename(columns={3: "column"})]
)
def test_exported_factors_read_back(tmp_path, format, k, X):
    found = gpubmf.factorize(X, k=k)
    found.export(tmp_path, format=format)
    A, B = (
        gpubmf.read(tmp_path / name, format="pairs" if format == "pairs" else None)
        for name in ("A.csv", "B.csv")
    )
    assert gpubmf.assess(X, (A, B)).errors.tolist() == gpubmf.assess(X, found).errors.tolist()
    assert "\n=1+1" not in (tmp_path / "A.csv").read_text("utf-8")


def test_notebook_views_escape_labels():
    found = gpubmf.factorize(FRAME.T)
    for view in found, gpubmf.interpret(FRAME.T, found):
        assert "&lt;b&gt;" in view._repr_html_()
        assert "<b>" not in view._repr_html_()
