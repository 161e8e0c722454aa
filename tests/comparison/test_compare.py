import numpy as np
import pytest

import gpubmf
from tests.cases import X5, X6


def columns(X, k=None):
    X[:, :] = X  # The function's own copy.
    return X[:, :k], np.eye(X.shape[1])[:k]


def broken(X):
    X[:] = False
    raise ZeroDivisionError("oops")


def test_every_kind_of_entry(backend):
    given = gpubmf.factorize(X5, "greess")
    entries = [broken, "grecond", ("asso", {"k": 1}), columns, given, (given.A, given.B), "grecond"]
    result = gpubmf.compare(backend(X5), entries, k=2)
    names = ["broken", "grecond", "asso k=1", "columns", "greess", "given", "grecond (2)"]
    assert result.methods == names
    assert [run.assessment and run.assessment.k for run in result] == [None, 2, 1, 2, 2, 2, 2]
    assert result["broken"].error == "ZeroDivisionError: oops"
    frame = result.to_frame().set_index("method")
    assert frame.loc["grecond", "q"] == gpubmf.assess(X5, gpubmf.factorize(X5, k=2)).q()
    assert frame["relative_time"].min() == 1
    assert np.isnan(frame.loc["given", "seconds"])
    assert "oops" in repr(result)


def test_several_data_sets():
    def capped(X):
        if len(X) > 5:
            raise ValueError("more than 5 rows")
        return gpubmf.factorize(X, "tiling")

    mine = {"five": gpubmf.factorize(X5, k=1)}
    methods = {"mine": mine, "all": "tiling", "capped": capped}
    result = gpubmf.compare({"five": X5, "six": X6}, methods, rank=True)
    assert result["six", "mine"].error == "no factorization was given for six"
    assert "more than 5" in result["six", "capped"].error
    assert [record["k_over_bound"] for record in result.records()][:5:2] == [None, 1, 5 / 4]
    assert result.factors_table().rows[3] == ["five", "1", None, 4, 4]
    assert result.coverage_table().rows[4] == ["six", "1", "", 1 - 10 / 16, ""]
    assert result.to_latex().count(r"\begin{tabular}") == 3
    with pytest.raises(gpubmf.InputError, match="name one of the data sets: five, six"):
        result["all"]


def test_defaults_and_sweeps():
    assert {"grecond", "asso", "search"} < set(gpubmf.compare(X5).methods)
    assert gpubmf.compare(X5, missing=np.eye(5)).methods == ["search"]
    swept = gpubmf.compare(X5, gpubmf.sweep("asso", tau=np.array([0.4, 0.9]), w_minus=2))
    assert swept["asso tau=0.4 w_minus=2"].factorization.options["tau"] == 0.4


def test_a_misspelling_is_refused_before_any_run():
    ran = []
    with pytest.raises(gpubmf.InputError, match="asso has no option 'tao'"):
        gpubmf.compare(X5, [ran.append, ("asso", {"tao": 1})])
    assert not ran


def test_an_interrupt_keeps_the_finished_runs():
    def impatient(X):
        raise KeyboardInterrupt

    with pytest.raises(gpubmf.Interrupted) as caught:
        gpubmf.compare(X5, ["grecond", impatient, "asso"])
    assert caught.value.partial.methods == ["grecond"]


PLANTED = gpubmf.datasets.planted(100, 30, 12, density=0.3).X


@pytest.mark.parametrize("limits", [{"k": 5}, {"coverage": 0.7}, {"k": 2, "coverage": 0.7}])
def test_every_entry_is_held_to_the_limits(limits):
    whole = gpubmf.factorize(PLANTED)
    entries = {
        "run": "grecond",
        "given": whole,
        "pair": (whole.A, whole.B),
        "call": lambda X: whole,
    }
    result = gpubmf.compare(PLANTED, entries, **limits)
    figures = result.to_frame().drop(columns=["method", "seconds", "relative_time"])
    assert len(figures.drop_duplicates()) == 1
    assert len({(run.factorization.k, run.factorization.stop_reason) for run in result}) == 1


def test_a_coverage_that_was_not_measured_is_not_shown():
    result = gpubmf.compare(PLANTED, ["grecond", columns], k=5)
    assert [(r["c(5)"] == r["coverage"], r["c(10)"]) for r in result.records()] == [
        (True, None)
    ] * 2
    assert "c(10)" not in repr(result)
    assert result.coverage_table().rows[3] == ["data", "10", None, None]
    ended = gpubmf.compare(X5, ["grecond", "asso"], k=5).records()
    assert [record["c(10)"] for record in ended] == [record["coverage"] for record in ended]


def test_options_are_passed_to_a_function():
    def mine(X, k=None, tau=0.5):
        return gpubmf.factorize(X, "asso", k=k, tau=tau)

    entries = gpubmf.sweep(mine, tau=[0.8], k=[2]) | {"plain": (mine, {})}
    entries["any"] = lambda X, **options: mine(X, **options), {"k": 1}
    result = gpubmf.compare(PLANTED, entries, k=3)
    assert result.methods == ["mine tau=0.8 k=2", "plain", "any"]
    options = [run.factorization.options for run in result]
    assert [(used["tau"], used["k"]) for used in options] == [(0.8, 2), (0.5, 3), (0.5, 1)]
    with pytest.raises(gpubmf.InputError, match=r"mine does not take.*'tao'"):
        gpubmf.compare(X5, [(mine, {"tao": 1})])


def test_factors_come_back_where_the_input_was(cupy):
    for X, device in (X5, "cuda"), (cupy.asarray(X5), "cpu"), (cupy.asarray(X5), "auto"):
        for run in gpubmf.compare(X, ["grecond", columns], device=device):
            assert type(run.factorization.A) is type(X)
