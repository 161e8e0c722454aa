"""When lines match by name, when by position, and when the user must decide."""

import numpy as np
import pandas as pd
import pytest

import gpubmf
from gpubmf import InputError, as_matrix
from gpubmf.matrix.labels import order_for
from tests.cases import X5

AMBIGUOUS = "by position, pass a plain array .* by name, give both the same labels"
SHUFFLED = pd.DataFrame(X5).iloc[[3, 0, 4, 2, 1]]


@pytest.mark.parametrize(
    ("own", "wanted", "order"),
    [
        (None, (2, 1, 0), None),
        (range(3), (0, 1, 2), None),
        (range(3), ("0", "1", "2"), None),
        (range(3), tuple("cab"), None),
        (tuple("cab"), range(3), None),
        (tuple("012"), tuple("cab"), None),
        (tuple("123"), tuple("cab"), None),
        ((0, 1, 2), (2, 0, 1), [2, 0, 1]),
        (tuple("012"), (2, 0, 1), [2, 0, 1]),
        (tuple("abc"), tuple("cab"), [2, 0, 1]),
    ],
)
def test_what_matches(own, wanted, order):
    positions = order_for(own, wanted, "row", fill=False)
    assert order == (positions if positions is None else positions.tolist())


@pytest.mark.parametrize(
    "numbers", [(2, 0, 1), (1, 2, 3), (7, 8, 9), tuple("201"), (2.0, 0.0, 1.0)]
)
def test_a_default_index_is_not_matched_to_other_numbers(numbers):
    for pair in (range(3), numbers), (numbers, range(3)):
        with pytest.raises(InputError, match=AMBIGUOUS):
            order_for(*pair, "row", fill=True)


@pytest.mark.parametrize("kind", [int, str])
def test_items_that_count_from_0_are_names(kind):
    def table(items):
        return pd.crosstab(np.array(["ann", "bo", "cy"]), np.array(items).astype(kind))

    for fitted, new in ([0, 1, 2], [1, 2, 3]), ([1, 2, 3], [0, 1, 2]):
        with pytest.raises(InputError, match="has no match by name"):
            gpubmf.factorize(table(fitted)).transform(table(new))
    found = gpubmf.factorize(table([0, 1, 2]))
    np.testing.assert_array_equal(found.transform(table([0, 1, 2]).iloc[:, ::-1]), found.A)


def test_a_default_index_against_shuffled_data():
    found = gpubmf.factorize(SHUFFLED.to_numpy())
    A, B = pd.DataFrame(found.A), pd.DataFrame(found.B)
    with pytest.raises(InputError, match=AMBIGUOUS):
        gpubmf.assess(SHUFFLED, (A, B))
    with pytest.raises(InputError, match=AMBIGUOUS):
        as_matrix(SHUFFLED, missing=pd.DataFrame(np.eye(5)))
    assert gpubmf.assess(SHUFFLED, (A.to_numpy(), B)).errors[-1] == 0

    found = gpubmf.factorize(pd.DataFrame(X5))
    with pytest.raises(InputError, match=AMBIGUOUS):
        gpubmf.assess(SHUFFLED, found)
    assert gpubmf.assess(SHUFFLED.reindex(found.row_labels), found).errors[-1] == 0


def test_a_short_default_index_is_not_filled_up():
    found = gpubmf.factorize(X5)
    with pytest.raises(InputError, match="A is 4 x 4"):
        gpubmf.assess(SHUFFLED, (pd.DataFrame(found.A[:4]), found.B))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_ids_of_unlabelled_data_count_alike_on_both_axes(form, first):
    """The rows alone could count from 0 or from 1."""
    X = np.zeros((3, 3))
    X[1] = 1
    ids = [str(first + position) for position in range(3)]
    A, B = pd.DataFrame({"f": [1]}, [ids[1]]), pd.DataFrame([[1, 1, 1]], ["f"], ids[::-1])
    assert gpubmf.assess(form(X), (A, B)).errors.tolist() == [3, 0]
    with pytest.raises(InputError, match="may count from 0 or 1"):
        gpubmf.assess(form(X), (A, B[[ids[1]]]))


@pytest.mark.parametrize("wanted", [("10.0", "11.0"), ("010", "tea"), (10.0, "tea"), ("a", "b")])
def test_reindex_does_not_drop_what_is_only_spelt_otherwise(wanted):
    X = gpubmf.BitMatrix.from_items([["10", "11", "tea"]])
    with pytest.raises(gpubmf.InputError, match="would be dropped"):
        X.reindex(columns=wanted)
    assert X.reindex(columns=(10, "milk")).to_pairs() == [(0, 10)]
