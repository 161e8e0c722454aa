"""Frames of pairs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpubmf
from gpubmf import BitMatrix, InputError, as_matrix

LOG = {"user": [7, 7, 9], "item": [20, 31, 20], "stars": [5, 1, None]}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 70))))
def test_the_ones_are_the_pairs(pairs):
    X = BitMatrix.from_pairs(pairs)
    assert sorted(X.to_pairs()) == sorted(set(pairs))
    assert X.row_labels == tuple(dict.fromkeys(row for row, _ in pairs))


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_fields_and_values(make):
    X = BitMatrix.from_pairs(make(LOG), fields=tuple(LOG), threshold=3)
    assert as_matrix([[1, 0], [None, 0]]) == X
    assert (X.row_labels, X.column_labels, X.headings) == ((7, 9), (20, 31), ("user", "item"))
    X = BitMatrix.from_pairs(
        make(LOG), fields=(0, 1, 2), threshold={31: 0, 20: 6}, unlisted="unknown"
    )
    assert as_matrix([[0, 1], [None, None]]) == X


def test_a_frame_reads_as_its_file(tmp_path):
    lines = [("ann", "SAP", 1), ("ann", "C++", 1), ("bo", "SAP", None), ("cy", None, None)]
    frame = pd.DataFrame(lines, columns=["Login", "App", "Level"])
    frame.convert_dtypes().to_csv(tmp_path / "g.csv", index=False)
    fields = "Login", ("App", "Level")
    X, Y = (
        BitMatrix.from_pairs(frame, fields=fields),
        gpubmf.read(tmp_path / "g.csv", fields=fields),
    )
    assert (X.shape, X.to_pairs(), X.headings) == (Y.shape, Y.to_pairs(), Y.headings)


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (LOG, {}, "fields=, among: user, item, stars"),
        (LOG, {"fields": ("user", "film")}, "no single field is 'film'"),
        (LOG, {"fields": (0, 1), "threshold": 3}, "no effect"),
        (LOG, {"fields": (0, 1, 2)}, "5.0 is neither 0 nor 1"),
        ([("a", "r", 1), ("a", "r", 0)], {"fields": (0, 1, 2)}, "as 1 on one line and as 0"),
        ([("a", "r"), (None, "w")], {}, "line 1 .* has no row id"),
        ([("a", ["r", "w"])], {}, "holds lists"),
    ],
)
def test_errors(pairs, options, message):
    with pytest.raises(InputError, match=message):
        BitMatrix.from_pairs(pairs, **options)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("columns", "threshold"),
    [
        ({"who": ["a", "b"], "what": ["r", "w"]}, None),
        ({"who": [7, 7, 9], "what": [20, 31, 20]}, None),
        (LOG, None),
        (LOG, 0),
    ],
)
def test_other_functions_point_to_from_pairs(make, columns, threshold):
    with pytest.raises(InputError, match="from_pairs"):
        gpubmf.factorize(make(columns), threshold=threshold)


def test_pairs_on_a_gpu_give_a_matrix_there(cupy):
    X = BitMatrix.from_pairs(cupy.asarray(np.array([[7, 20], [9, 31]])))
    assert isinstance(X.words, cupy.ndarray)
    assert X.to_pairs() == [(7, 20), (9, 31)]
