import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure

import gpubmf
from tests.cases import X5, X6


def ranks_of(errors):
    """The ranks of methods a, b, ... that leave so many of 20 cells uncovered on each data set."""
    data = {f"set {number}": np.ones((1, 20)) for number in range(len(errors))}
    entries = {
        method: {name: ([[1]], [np.arange(20) >= e]) for name, e in zip(data, column, strict=True)}
        for method, column in zip("abcdefgh", np.transpose(errors), strict=False)
    }
    return gpubmf.compare(data, entries).ranks("coverage")


ERRORS = np.random.default_rng(1).integers(0, 7, (10, 4)) + np.array([6, 0, 3, 9])


@pytest.fixture(scope="module")
def ranks():
    return ranks_of(ERRORS)


def places(row):
    return [1 + (row < value).sum() + ((row == value).sum() - 1) / 2 for value in row]


def test_mean_ranks_share_tied_places(ranks):
    expected = dict(zip("abcd", np.mean([places(row) for row in ERRORS], axis=0), strict=True))
    assert ranks.mean == pytest.approx(expected)
    assert list(ranks.methods) == sorted(expected, key=expected.get) == list("bcad")


def test_friedman_where_the_order_is_always_the_same():
    """The statistic is n (k - 1) = 8, and with two degrees of freedom p is exp(-8 / 2)."""
    assert ranks_of([[1, 2, 3]] * 4).friedman_p == pytest.approx(np.exp(-4))


def test_the_critical_difference_is_nemenyis(ranks):
    """For four methods, the studentized range at 5% is 3.633."""
    assert ranks.critical_difference == pytest.approx(3.633 / 2**0.5 * (20 / 60) ** 0.5, abs=1e-3)
    for one, other in itertools.combinations(ranks.methods, 2):
        is_near = ranks.mean[other] - ranks.mean[one] <= ranks.critical_difference
        assert is_near == any({one, other} <= set(group) for group in ranks.alike)


def test_pairs_against_all_changes_of_sign(ranks):
    rows = ranks.pairs("c").rows
    for first, second, wins, ties, losses, p, _, _ in rows:
        leads = ERRORS[:, "abcd".index(second)] - ERRORS[:, "abcd".index(first)]
        assert (wins, ties, losses) == ((leads > 0).sum(), (leads == 0).sum(), (leads < 0).sum())
        sizes = np.array(places(abs(leads[leads != 0])))
        sums = np.array(list(itertools.product((-1, 1), repeat=len(sizes)))) @ sizes
        assert p == pytest.approx(np.mean(abs(sums) >= abs(np.sign(leads[leads != 0]) @ sizes)))
    low, middle, high = sorted(row[5] for row in rows)
    holm = [3 * low, max(3 * low, 2 * middle), max(3 * low, 2 * middle, high)]
    assert sorted(row[6] for row in rows) == pytest.approx(holm)
    assert len(ranks.pairs().rows) == 6


def test_nothing_differs_among_equals_or_two():
    equal = ranks_of([[1, 1, 1], [2, 2, 2]])
    assert (equal.friedman_p, equal.alike) == (1, [("a", "b", "c")])
    assert [row[5] for row in equal.pairs().rows] == [1, 1, 1]
    assert ranks_of([[1, 2], [1, 3]]).friedman_p is None


def test_a_failure_ranks_last_and_less_can_be_better():
    methods = {"broken": lambda X: 1 / 0, "columns": lambda X: (X, np.eye(X.shape[1]))}
    data = {"wide": np.hstack([X5, X5]), "wider": np.hstack([X6, X6])}
    c = gpubmf.compare(data, methods | {"greedy": "grecond"}, coverage=1)
    assert c.ranks().mean == {"greedy": 1, "columns": 2, "broken": 3}
    assert c.ranks().measure == "k(1)"
    with pytest.raises(gpubmf.InputError, match="there are 3 on 1"):
        gpubmf.compare(X5, methods | {"greedy": "grecond"}).ranks()


def test_the_diagram_has_a_bar_for_each_group(ranks):
    ax = ranks.plot(ax=Figure().subplots())
    assert [line.get_xdata()[0] for line in ax.lines[:4]] == list(ranks.mean.values())
    assert sum(line.get_linewidth() > 1 for line in ax.lines) == len(ranks.alike) > 1
