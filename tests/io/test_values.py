"""A threshold for each column, unlisted cells and headings, in files."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

import gpubmf
from gpubmf import InputError, as_matrix

VALUES = np.array([[30, 2.5, 1], [50, 0.5, 0], [45, 1.5, 7]])
ABOVE = as_matrix([[0, 1, 1], [1, 0, 0], [1, 0, 1]])
LIMITS = {"age": 40, "dose": 1.5, "visits": 0}
TABLE = "id,age,dose,visits\nann,30,2.5,1\nbo,50,0.5,0\ncy,45,1.5,7\n"
LOG = "user,test,result\n" + "".join(
    f"{user},{test},{value}\n"
    for user, row in zip(("ann", "bo", "cy"), VALUES, strict=True)
    for test, value in zip(LIMITS, row, strict=True)
)
ARFF = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in LIMITS)
FILES = {
    "table": (TABLE, "t.csv", {}),
    "lines that end in a delimiter": (TABLE.replace("\n", ",\n"), "t.csv", {}),
    "pairs": (LOG, "t.csv", {"fields": ("user", "test", "result")}),
    "arff": (ARFF + "@data\n30,2.5,1\n50,0.5,0\n45,1.5,7\n", "t.arff", {}),
    "one-hot": (TABLE, "t.csv", {"one_hot": True}),
}


def saved(save, *arguments):
    save(file := io.BytesIO(), *arguments)
    return file.getvalue()


@pytest.mark.parametrize("kind", FILES)
def test_a_threshold_for_each_named_column(read, kind):
    text, name, options = FILES[kind]
    for threshold in LIMITS, pd.Series(LIMITS)[::-1], list(LIMITS.values()):
        assert read(text, name, threshold=threshold, **options) == ABOVE
    with pytest.raises(InputError, match="2 values for 3 columns"):
        read(text, name, threshold=[1, 2], **options)
    with pytest.raises(InputError, match=r"column 'age'|'Age', which is no column"):
        read(text, name, threshold={"Age": 1, "dose": 1, "visits": 1}, **options)


def test_a_threshold_for_each_column_without_names(read):
    files = {
        "t.csv": "30.0,2.5,1\n50.0,0.5,0\n45.0,1.5,7\n",
        "t.npy": saved(np.save, VALUES),
        "t.mtx": saved(scipy.io.mmwrite, sparse.coo_array(VALUES)),
    }
    for name, content in files.items():
        assert read(content, name, threshold=list(LIMITS.values())) == ABOVE


def test_one_hot_leaves_columns_without_a_threshold_as_categories(read):
    X = read("age,zip\n30,10115\n50,80331\n30,10115\n", one_hot=True, threshold={"age": 40})
    assert X.to_pairs() == [(0, "zip=10115"), (1, "age"), (1, "zip=80331"), (2, "zip=10115")]


def test_unlisted_pairs_may_be_unknown(read):
    ratings = "user,film,stars\nann,Up,5\nann,Heat,2\nbo,Heat,4\nbo,Jaws,\n"
    X = read(ratings, fields=(0, 1, 2), threshold=3, unlisted="unknown")
    assert as_matrix([[1, 0, None], [None, 1, None]]) == X
    X = read("user,movie\nann,Up\nbo,Heat\n", unlisted="unknown")
    assert as_matrix([[1, None], [None, 1]]) == X


def test_unlisted_cells_of_sparse_files(read):
    ratings = sparse.csc_array(([5.0, 1.0], ([0, 1], [0, 1])))
    files = {
        "r.mtx": saved(scipy.io.mmwrite, ratings),
        "r.npz": saved(sparse.save_npz, ratings),
        "r.mat": saved(scipy.io.savemat, {"R": ratings}),
    }
    for name, content in files.items():
        X = read(content, name, threshold=3, unlisted="unknown")
        assert as_matrix([[1, None], [None, 0]]) == X


def test_unlisted_is_refused_where_it_has_no_effect(read):
    with pytest.raises(InputError, match="unlisted= does not apply to the format dense"):
        read(TABLE, threshold=1, unlisted="unknown")
    with pytest.raises(InputError, match="valid are: zero, unknown"):
        read(TABLE, threshold=1, unlisted="nan")


@pytest.mark.parametrize(
    ("text", "options", "headings"),
    [
        ("User ID;Entitlement\nann;read\nbo;write\n", {}, ("User ID", "Entitlement")),
        ("since,right,who\n2020,read,ann\n", {"fields": ("who", "right")}, ("who", "right")),
        ("u1,p1\nu1,p2\n", {}, ("row", "column")),
        ("login,read,write\nann,1,0\nbo,1,1\n", {}, ("login", "column")),
        (",read,write\nann,1,0\nbo,1,1\n", {}, ("row", "column")),
        ("ann read write\n", {"format": "rmp"}, ("user", "permission")),
    ],
)
def test_headings_come_from_the_header(read, text, options, headings):
    assert read(text, **options).headings == headings


def test_headings_follow_the_labels():
    frame = pd.DataFrame([[1, 0], [1, 1]], ["ann", "bo"], ["read", "write"])
    X = as_matrix(frame.rename_axis(index="user", columns="right"))
    changed = X.reindex(rows=("bo", "cy"), columns=("write",))
    leftover, _ = gpubmf.residuals(X, gpubmf.factorize(X, k=1))
    for same in X, X.T.T, changed, leftover, pickle.loads(pickle.dumps(X)), as_matrix(X.to_frame()):
        assert same.headings == ("user", "right")
    assert X.T.headings == ("right", "user")


@pytest.mark.parametrize(
    "text",
    [
        "137,128,109\n0,19,10\n0,0,20\n23,0,29\n",
        "Mitarbeiter,1,2,3\nann,0,19,12\nbo,0,5,22\ncy,14,22,0\n",
        "about 9,4,7\n0,19,10\n0,0,20\n23,0,29\n",
    ],
)
def test_numbers_above_counts_may_be_a_header(read, text):
    with pytest.raises(InputError, match="pass header=True or header=False"):
        read(text, threshold=0)


def test_a_damaged_first_cell_does_not_make_a_header(read):
    with pytest.raises(InputError, match="line 1: '#DIV/0!' in cell 1"):
        read("#DIV/0!,0,0,1\n1,0,1,1\n0,1,1,0\n1,1,0,0\n")


def test_an_empty_rmp_file_is_refused(read):
    with pytest.raises(InputError, match="holds no data"):
        read("# nobody\n", "users.rmp")
