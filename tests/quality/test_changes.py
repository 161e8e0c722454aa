"""What differs between two results."""

import pytest

import gpubmf
from gpubmf import BitMatrix, Factorization


def roles(**members):
    """Each role is given as "its users/its permissions", a letter for each."""
    users = BitMatrix.from_items({name: list(text.split("/")[0]) for name, text in members.items()})
    rights = BitMatrix.from_items(
        {name: list(text.split("/")[1]) for name, text in members.items()}
    )
    return Factorization.from_matrices(users.T, rights).called("role")


OLD = roles(sales="ab/pq", legal="c/r", ops="bc/st", temp="d/u")
NEW = roles(ops="bc/sv", counsel="c/r", sales="eb/qp", audit="a/pr")


def test_each_kind_of_change():
    found = gpubmf.changes(OLD, NEW)
    assert {one.name: one[1:] for one in found.factors} == {
        "ops": ("changed", "ops", ((), ()), (("v",), ("t",))),
        "counsel": ("renamed", "legal", ((), ()), ((), ())),
        "sales": ("kept", "sales", (("e",), ("a",)), ((), ())),
        "audit": ("added", None, (("a",), ()), (("r", "p"), ())),
        "temp": ("removed", "temp", ((), ("d",)), ((), ("u",))),
    }
    assert (found.rows, found.columns) == ((("e",), ("d",)), (("v",), ("t", "u")))
    assert found.summary().rows == [
        ["role", 1, 1],
        ["row", 1, 1],
        ["column", 1, 2],
        ["row-role", 2, 2],
        ["role-column", 3, 2],
    ]
    assert found.table().rows[:3] == [
        ["ops", "column added", "v"],
        ["ops", "column removed", "t"],
        ["counsel", "renamed from", "legal"],
    ]


def test_order_and_the_type_of_an_id_change_nothing():
    assert gpubmf.changes(OLD, OLD[::-1]).table().rows == []
    f = gpubmf.factorize([[1, 1, 0], [0, 1, 1]])
    as_text = f.packed_A.replace(row_labels="01"), f.packed_B.replace(column_labels="012")
    assert gpubmf.changes(f, as_text).table().rows == []


def test_numbers_that_two_runs_made_up_are_no_names():
    old, new = gpubmf.factorize([[1, 1, 0]]), gpubmf.factorize([[0, 0, 1]])
    assert [one.status for one in gpubmf.changes(old, new).factors] == ["added", "removed"]


def test_roles_with_equal_permissions_keep_their_own_names():
    found = gpubmf.changes(roles(x="a/p", y="b/p"), roles(z="c/p", x="a/p"))
    assert [(one.name, one.old_name) for one in found.factors] == [("z", "y"), ("x", "x")]


def test_results_on_a_gpu(cupy):
    X = cupy.asarray([[1, 1, 0], [0, 1, 1]])
    assert gpubmf.changes(gpubmf.factorize(X), gpubmf.factorize(X, k=1)).counts["removed"] == 1


def test_a_word_for_factors_never_gives_a_name_twice():
    f = roles(role1="a/p", factor1="b/q", factor2="c/r", sales="d/s")
    assert f.names == ("role1", "role3", "role2", "sales")
    with pytest.raises(gpubmf.InputError, match="called by a word"):
        f.called(" ")
