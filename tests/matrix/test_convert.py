"""Arrays and frames as users pass them in."""

import pickle
import tracemalloc
from operator import methodcaller

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import gpubmf
from gpubmf import InputError, as_matrix
from gpubmf.kernels import duplicates
from gpubmf.kernels.devices import gpu_problem, to_host
from gpubmf.matrix import dense

X = np.random.default_rng(0).random((70, 67)) < 0.3


def read_only(array):
    array.flags.writeable = False
    return array


KINDS = ["?", "u1", "i1", "i8", "u8", "f2", "f4", ">f8", "O"]
FORMS = {
    **{kind: methodcaller("astype", kind) for kind in KINDS},
    "list": lambda X: X.tolist(),
    "fortran": np.asfortranarray,
    "fortran floats": lambda X: np.asfortranarray(X, dtype=float),
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": lambda X: read_only(X.copy()),
    "odd bytes": lambda X: (X * np.uint8(128)).view(bool),
    "masked": np.ma.masked_array,
    **{
        kind: getattr(sparse, kind)
        for kind in ("csr_array", "csc_matrix", "coo_array", "dok_array")
    },
    "pandas": pd.DataFrame,
    "pandas nullable": lambda X: pd.DataFrame(X).astype("boolean"),
    "pandas mixed": lambda X: pd.DataFrame(X).astype({0: float, 1: "Int64", 2: object}),
    "pandas sparse": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(int, 0)),
    "pandas sparse ones": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(bool, True)),
    "pandas sparse NaN": lambda X: pd.DataFrame(X * 1.0).astype(pd.SparseDtype(float)),
    "pandas partly sparse": lambda X: pd.DataFrame(X).astype({3: pd.SparseDtype(int, 0)}),
    "pandas categories": lambda X: pd.DataFrame(X * 1).astype("category"),
    "list of arrays": list,
    "list of series": lambda X: [pd.Series(X[0]), *(pd.Series(row)[::-1] for row in X[1:])],
    "matrix": lambda X: sparse.csr_matrix(X).todense(),
    "pandas from scipy": lambda X: pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(X * 1.0)),
    "polars": lambda X: pl.DataFrame(X),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form, monkeypatch):
    monkeypatch.setattr(dense, "_HOST_BLOCK", 500)
    given = FORMS[form](X)
    before = pickle.dumps(given) if isinstance(given, np.ndarray | list) else None
    matrix = as_matrix(given)
    np.testing.assert_array_equal(matrix.to_array(), X)
    assert matrix.missing is None
    gpubmf.factorize(given, k=2)
    assert before in (None, pickle.dumps(given))


@pytest.mark.parametrize("value", [0.3, 2, -1, np.inf])
@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.asfortranarray,
        sparse.csc_array,
        pd.DataFrame,
        pl.DataFrame,
        lambda cells: pd.DataFrame(cells).astype({2: "f4", 65: "f4"}),
        lambda cells: pd.DataFrame(cells).astype(pd.SparseDtype(cells.dtype, 0)),
        lambda cells: pd.DataFrame(cells).astype(pd.SparseDtype(cells.dtype, cells[41, 65].item())),
    ],
)
def test_other_values_name_their_place_and_the_remedy(value, form):
    cells = X.astype(type(value))
    cells[41, 65] = value
    with pytest.raises(InputError, match=rf"{value}(\.0)? at row 41, column 65 .* threshold="):
        as_matrix(form(cells))
    np.testing.assert_array_equal(as_matrix(form(cells), threshold=0.5).to_array(), cells > 0.5)


def test_numbers_on_every_backend(backend):
    matrix = as_matrix(backend([[0, 7], [np.nan, 0.5]]), threshold=0.5)
    assert to_host(matrix.to_array()).tolist() == [[False, True], [False, False]]
    assert matrix.missing.to_pairs() == [(1, 0)]
    with pytest.raises(InputError, match="7 at row 0, column 1"):
        as_matrix(backend([[0, 7]]))


@pytest.mark.parametrize(
    "given",
    [
        [[1, np.nan], [0, 1]],
        [[1, None], [0, 1]],
        np.ma.masked_array([[1, 9], [0, 1]], [[0, 1], [0, 0]]),
        pd.DataFrame({"a": [1, 0], "b": pd.array([pd.NA, True], dtype="boolean")}),
        list(np.ma.masked_array([[1, 9], [0, 1]], [[0, 1], [0, 0]])),
        (np.ma.masked_array([True, True], [0, 1]), [0, 1]),
        pd.DataFrame([[1, pd.NA], [0, 1]]),
        pd.DataFrame([[1, np.nan], [0, 1]]).astype(pd.SparseDtype(float)),
        pd.DataFrame([[1, np.nan], [0, 1]]).astype(pd.SparseDtype(float, 0)),
        pl.DataFrame({"a": [1, 0], "b": [None, True]}),
        sparse.csr_array([[1, np.nan], [0, 1]]),
    ],
)
def test_unknown_cells_are_never_silent(given):
    matrix = as_matrix(given)
    assert matrix == as_matrix([[1, 1], [0, 1]], missing=[[0, 1], [0, 0]])
    assert matrix.to_frame().isna().to_numpy().tolist() == [[False, True], [False, False]]
    with pytest.raises(InputError, match="methods that can: search"):
        gpubmf.factorize(given, "asso")
    with pytest.raises(InputError, match="unknown cells"):
        gpubmf.boolean_product(given, [[1], [1]])
    with pytest.raises(InputError, match="unknown cells"):
        np.asarray(matrix)
    assert gpubmf.factorize(given, "search").k == 2


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, bool, float])
def test_stored_zeros_and_repeated_coordinates(dtype):
    values = np.array([1] * 256 + [0], dtype=dtype)
    given = sparse.coo_array((values, ([1] * 256 + [0], [2] * 256 + [0])), shape=(2, 3))
    for threshold in None, 0:
        assert as_matrix(given, threshold=threshold).to_pairs() == [(1, 2)]
    assert as_matrix(given, threshold=255).count() == 1
    assert given.nnz == 257


@pytest.mark.parametrize(
    "form",
    [
        lambda tenths: tenths,
        lambda tenths: np.ma.masked_array(tenths.astype("f2"), [[0], [0]]),
        sparse.coo_array,
        pd.DataFrame,
        lambda tenths: pd.DataFrame(tenths).assign(b=0),
        lambda tenths: pd.DataFrame(tenths).assign(b=None),
        lambda tenths: pd.DataFrame(tenths).astype("Float32"),
        lambda tenths: pd.DataFrame(tenths).astype(pd.SparseDtype("f4", 0)).assign(b=0.0),
        lambda tenths: pl.DataFrame({"a": tenths[:, 0], "b": [0.0, 0.0]}),
    ],
)
def test_a_threshold_is_taken_in_the_precision_of_each_column(form):
    matrix = as_matrix(form(np.float32([[0.1], [0.2]])), threshold=0.1)
    assert np.argwhere(matrix.to_array()).tolist() == [[1, 0]]


@pytest.mark.parametrize("threshold", [-1e30, -128.5, -128, -0.5, 0, 2.99999999, 127, 255, 1e30])
@pytest.mark.parametrize("kind", ["?", "i1", "u1", "i8", "u8", "f8"])
def test_a_threshold_outside_the_range_of_the_type(backend, kind, threshold):
    cells = np.array([[-128, -1, 0, 1, 3, 127]]).astype(kind)
    expected = [[value > threshold for value in cells[0].tolist()]]
    assert to_host(as_matrix(backend(cells), threshold=threshold).to_array()).tolist() == expected


def test_a_sparse_frame_is_never_dense():
    given = sparse.random_array((200_000, 100), density=0.001, format="csc", rng=0)
    frame, expected = pd.DataFrame.sparse.from_spmatrix(given), as_matrix(given, threshold=0)
    tracemalloc.start()
    matrix = as_matrix(frame, threshold=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix == expected
    assert peak < 200_000 * 100 / 2


def test_nan_for_the_zeros_of_a_scipy_matrix(monkeypatch):
    """Such a frame is what ``from_spmatrix`` gives on pandas 3.0."""
    ones, kind = sparse.csc_array(X * 1.0), pd.SparseDtype(float)
    proper = pd.DataFrame.sparse.from_spmatrix(ones)
    columns = {
        name: pd.arrays.SparseArray._simple_new(column.array.sp_values, column.array.sp_index, kind)
        for name, column in proper.items()
    }
    frame = pd.DataFrame(columns, copy=False)
    monkeypatch.setattr(pd, "__version__", "3.0.0")
    assert as_matrix(frame) == as_matrix(X)
    for version in "3.0.0", "3.1.0":
        monkeypatch.setattr(pd, "__version__", version)
        with pytest.raises(InputError, match=r"fillna\(0\) if they are zeros.*to_dense"):
            as_matrix(frame.copy())
    assert as_matrix(frame.fillna(0)) == as_matrix(X)
    assert as_matrix(frame.sparse.to_dense()).missing == as_matrix(~X)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (1, 28), (28, 1)])
@pytest.mark.parametrize(
    "form", ["f4", "fortran", "masked", "csr_array", "pandas", "pandas sparse"]
)
def test_small_and_empty_shapes(shape, form):
    cells = np.ones(shape, dtype=bool)
    assert as_matrix(FORMS[form](cells)) == as_matrix(cells)


def test_lists_of_items():
    baskets = [["tea", "milk", "tea"], [], {"jam", "egg"}, np.array(["milk"])]
    matrix = gpubmf.BitMatrix.from_items(baskets)
    assert (matrix.shape, matrix.column_labels) == ((4, 4), ("tea", "milk", "egg", "jam"))
    assert matrix.to_pairs() == [(0, "tea"), (0, "milk"), (2, "egg"), (2, "jam"), (3, "milk")]
    for named in dict, pd.Series:
        matrix = gpubmf.BitMatrix.from_items(named({"bo": [7, 3], "ann": [3]}))
        assert matrix.to_pairs() == [("bo", 7), ("bo", 3), ("ann", 3)]
    assert gpubmf.BitMatrix.from_items([]).shape == (0, 0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["tea", "milk"], "row 0 is a str"),
        ([["tea"], np.nan], "row 1 is a float"),
        ([{"tea": 0}], "row 0 is a dict"),
        ([["tea", None]], "None is no item"),
        ([[["tea"]]], "row 0 holds what cannot name an item"),
        (pd.DataFrame({"a": ["tea"]}), "not a DataFrame"),
    ],
)
def test_what_is_no_list_of_items(given, message):
    with pytest.raises(InputError, match=message):
        gpubmf.BitMatrix.from_items(given)


def test_sparse_input_in_several_blocks():
    given = sparse.random_array((3000, 2000), density=0.2, format="csr", rng=0)
    for form in given, given.tocsc():
        np.testing.assert_array_equal(as_matrix(form, threshold=0).to_array(), given.toarray() > 0)
    with pytest.raises(InputError, match="negative threshold"):
        as_matrix(given, threshold=-1)


def test_a_huge_sparse_matrix_is_refused_with_its_size():
    with pytest.raises(gpubmf.TooLargeError, match=r"10,000,000 x 1,000,000 .* needs 1,250.0 GB"):
        as_matrix(sparse.coo_array(([1], ([5], [5])), shape=(10**7, 10**6)))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_categories_point_to_one_hot(make):
    with pytest.raises(InputError, match=r"'colour' holds text.*gpubmf\.one_hot"):
        as_matrix(make({"a": [1, 0, 1], "colour": ["red", "blue", "red"]}))


class Endless:
    """Like many containers of data, it gives another one for each index."""

    def __len__(self):
        return 1000

    def __getitem__(self, index):
        raise AssertionError("it must be refused without being walked")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 0], "two axes"),
        (None, "two axes .* of the type NoneType"),
        ({"a": [1, 0]}, "of the type dict"),
        (iter([[1, 0]]), "of the type list_iterator"),
        (Endless(), "of the type Endless"),
        ([Endless()], "of the type Endless"),
        (pd.Series([1, 0]), "two axes"),
        ([["tea", "milk"], ["tea"]], "from_items"),
        ([["tea", "milk"], ["tea", "jam"]], "from_items"),
        ([{"tea"}, {"milk"}], "of the type set.*from_items"),
        (np.zeros((2, 2), "m8[s]"), "timedelta"),
        (pd.DataFrame({"a": [1j, 1]}), "complex"),
        (sparse.csr_array([[1 + 0j]]), "complex"),
        ([[1, 0], [1]], "differ in length"),
        ([["1", "0"]], "one_hot"),
        ([[1j]], "complex"),
        ("data.csv", r"gpubmf\.read\('data.csv'\)"),
    ],
)
def test_what_is_no_matrix(given, message):
    with pytest.raises(InputError, match=message):
        as_matrix(given)


def test_labels_keep_their_order():
    columns = {"q": [1, 0, 1], "p": [0, 1, 1]}
    frames = pd.DataFrame(columns, index=list("zam")), pl.DataFrame({"id": list("zam")} | columns)
    for frame in frames:
        found = gpubmf.factorize(frame)
        assert (found.row_labels, found.column_labels) == (("z", "a", "m"), ("q", "p"))
        assert found.factors[0] == (("z", "m"), ("q",))
    hidden = pd.DataFrame({"p": [0, 0, 1], "q": [0, 0, 0]}, index=list("amz"))
    assert as_matrix(frames[0], missing=hidden).missing.to_pairs() == [(0, 1)]


def test_reindex():
    matrix = as_matrix(pd.DataFrame([[1, 0], [1, 1]], index=["a", "b"], columns=[7, 8]))
    moved = matrix.reindex(rows=["b", "c"], columns=["8", "9", "7"])
    assert moved.to_pairs() == [("b", "8"), ("b", "7")]


def test_cuda_without_a_gpu_is_a_clear_error():
    if not gpu_problem():
        pytest.skip("a GPU works here")
    with pytest.raises(gpubmf.DeviceError, match="no GPU can be used: CuPy"):
        gpubmf.factorize(X, device="cuda")


def test_a_hash_collision_merges_nothing_wrongly(monkeypatch):
    monkeypatch.setattr(duplicates, "fingerprints", lambda lines: np.zeros(len(lines), np.uint64))
    lines = as_matrix(X[[0, 1, 0, 2, 1]]).rows
    groups = duplicates.equal_lines(lines)
    np.testing.assert_array_equal(lines[groups.first[groups.of]], lines)


def test_a_matrix_is_immutable():
    matrix = gpubmf.as_matrix([[1, 0], [1, 1]])
    for name in "shape", "row_labels", "column_labels", "missing":
        with pytest.raises(AttributeError, match="immutable"):
            setattr(matrix, name, None)
        with pytest.raises(AttributeError, match="immutable"):
            delattr(matrix, name)
    for lines in matrix.rows, matrix.columns, matrix.T.rows:
        with pytest.raises(ValueError, match="read-only"):
            lines[0] = 0
