"""What `write` writes, `read` gives back."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpubmf
from gpubmf import InputError
from gpubmf.io.text.labels import to_field, to_label

AWKWARD = ["column", "row", "factor", "user", "", " ", " a", "a\nb", "=1+1", "'=a", "'", "''", "-"]
AWKWARD += ["0", "1", "007", "x", "NA", "?", "#", "a;b", "a,b", "a\tb", '"', "e\u0301", "B", "---"]
AWKWARD += ["Total", "All", "# a", "('a', 1)", "[a", "b]", "NULL"]
TEXTS = st.text(st.characters(exclude_characters="\0\r", exclude_categories=["Cs"]), max_size=4)
LABELS = st.one_of(st.sampled_from(AWKWARD), TEXTS, st.integers(-2, 3), st.just(0.5))
TEXT_NAMES = st.sampled_from(["X.csv", "X.TSV", "X.txt", "X", "X.csv.gz", "X.tsv.zip"])


@st.composite
def matrices(draw, values=(0, 1, np.nan), labelled=True):
    n, m = draw(st.integers(0, 4)), draw(st.integers(0, 4))
    cells = draw(st.lists(st.sampled_from(values), min_size=n * m, max_size=n * m))
    X = gpubmf.as_matrix(np.reshape(cells, (n, m)).astype(float))
    if not labelled:
        return X
    rows, columns = (
        draw(st.none() | st.lists(LABELS, min_size=size, max_size=size, unique_by=str))
        for size in (n, m)
    )
    return X.replace(row_labels=rows, column_labels=columns)


def names(X):
    """The labels as text, or else the positions."""
    both = zip((X.row_labels, X.column_labels), X.shape, strict=True)
    return [[str(label) for label in labels or range(size)] for labels, size in both]


@given(st.one_of(st.text("' =a\n\u00a0", max_size=6), st.text()))
@settings(max_examples=500)
def test_any_label_comes_back_and_is_no_formula(label):
    assert to_label(to_field(label)) == label
    assert not to_field(label).lstrip().startswith(("=", "+", "-", "@"))


@given(matrices(), TEXT_NAMES)
@settings(max_examples=400)
def test_tables(tmp_path, X, name):
    gpubmf.write(X, tmp_path / name)
    for options in {}, {"format": "dense", "header": True, "row_labels": True}:
        Y = gpubmf.read(tmp_path / name, **options)
        assert (Y, [list(Y.row_labels), list(Y.column_labels)]) == (X, names(X))


@given(matrices(values=(0, 1)), TEXT_NAMES)
@settings(max_examples=400)
def test_pair_lists(tmp_path, X, name):
    gpubmf.write(X, tmp_path / name, format="pairs")
    rows, columns = names(X)
    for options in {}, {"format": "pairs", "header": True}:
        Y = gpubmf.read(tmp_path / name, **options)
        assert (sorted(Y.row_labels), sorted(Y.column_labels)) == (sorted(rows), sorted(columns))
        assert Y.reindex(rows=rows, columns=columns) == X
        if X.row_labels is X.column_labels is None:
            assert Y == X


@given(
    matrices(labelled=False),
    st.sampled_from([".npy", ".mtx"]),
    st.sampled_from(["", ".gz", ".bz2", ".xz", ".zip"]),
)
@settings(max_examples=150)
def test_arrays(tmp_path, X, extension, compression):
    path = tmp_path / f"X{extension}{compression}"
    gpubmf.write(X, path)
    assert gpubmf.read(path) == X


def test_the_extension_sets_the_delimiter(tmp_path):
    X = pd.DataFrame([[0, 1], [0, 0]], ["ann", "bo"], ["read", "=a"])
    gpubmf.write(X, tmp_path / "X.tsv.gz")
    assert pd.read_csv(tmp_path / "X.tsv.gz", sep="\t", index_col=0).shape == (2, 2)
    gpubmf.write(X, tmp_path / "X.csv", format="pairs", fields=("user", "right"))
    assert (tmp_path / "X.csv").read_text("utf-8-sig") == "user,right\nann,'=a\nbo,\n,read\n"


def test_repeated_labels_stay_apart_in_a_table(tmp_path):
    X = gpubmf.as_matrix(pd.DataFrame(np.eye(3), list("aaa"), [7, 7, 8]))
    gpubmf.write(X, tmp_path / "X.csv")
    Y = gpubmf.read(tmp_path / "X.csv")
    assert (Y, names(Y)) == (X, names(X))


@pytest.mark.parametrize(
    ("labels", "name", "format", "message"),
    [
        ("ab", "X.npy", "dense", "hold no labels"),
        ("ab", "X.mtx.gz", "dense", "hold no labels"),
        ("ab", "X.xlsx", "dense", ".xlsx files are not written"),
        ("ab", "X.dat", "dense", ".dat files are not written"),
        (None, "X.npy", "pairs", "a pair list is written as .csv"),
        ("aa", "X.csv", "pairs", "2 rows have the label 'a'"),
        ("a\0", "X.csv", "dense", "a text file cannot keep"),
    ],
)
def test_what_a_form_cannot_hold_is_refused(tmp_path, labels, name, format, message):
    X = gpubmf.as_matrix(np.eye(2)).replace(row_labels=labels)
    with pytest.raises(InputError, match=message):
        gpubmf.write(X, tmp_path / name, format=format)
    assert not list(tmp_path.iterdir())


def test_exported_pairs_may_have_a_column_named_column(tmp_path):
    X = pd.DataFrame([[1, 1, 0], [1, 1, 0], [0, 0, 1]], list("pqr"), ["column", "beam", "roof"])
    f = gpubmf.factorize(X)
    f.export(tmp_path, format="pairs")
    pair = gpubmf.read(tmp_path / "A.csv"), gpubmf.read(tmp_path / "B.csv")
    assert gpubmf.assess(X, pair).errors.tolist() == gpubmf.assess(X, f).errors.tolist()
