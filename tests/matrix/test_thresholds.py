"""A threshold for each column, and the cells that a sparse matrix does not list."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gpubmf import InputError, as_matrix
from gpubmf.kernels.devices import on_gpu
from gpubmf.matrix import dense
from tests.matrix.test_anndata import CELLS, GENES, StandIn, small_blocks

__all__ = ["small_blocks"]

COUNTS = np.random.default_rng(1).poisson(1.5, (70, 9)).astype("f4")
LIMITS = np.array([0, 3, 1.5, 2, 0.5, 1, 0, 4, 2.5])
ABOVE = as_matrix(COUNTS > LIMITS)
FRAME = pd.DataFrame(COUNTS, CELLS, GENES)
PLAIN = {
    "by row": COUNTS,
    "by column": np.asfortranarray(COUNTS),
    "integers": COUNTS.astype("u1"),
    "masked": np.ma.masked_array(COUNTS),
    "lists": COUNTS.tolist(),
    "csr": sparse.csr_array(COUNTS),
    "csc": sparse.csc_matrix(COUNTS),
    "coo": sparse.coo_array(COUNTS),
}
LABELLED = {
    "frame": FRAME,
    "mixed frame": FRAME.astype({"y": "i2", "v": "Int64", "s": pd.SparseDtype("f8", 0)}),
    "sparse frame with gaps of 2": FRAME.astype(pd.SparseDtype("f8", 2)),
    "AnnData": StandIn(sparse.csr_matrix(COUNTS)),
    "backed": StandIn(COUNTS, backed=True),
    "backed by column": StandIn(sparse.csc_matrix(COUNTS), backed=True),
}


@pytest.mark.parametrize("kind", PLAIN | LABELLED)
def test_a_list_goes_by_position(kind, monkeypatch):
    monkeypatch.setattr(dense, "_HOST_BLOCK", 150)
    for threshold in LIMITS, LIMITS.tolist(), LIMITS[None, :], pd.Series(LIMITS):
        assert as_matrix((PLAIN | LABELLED)[kind], threshold=threshold) == ABOVE


@pytest.mark.parametrize("kind", LABELLED)
def test_a_series_or_a_dict_goes_by_name(kind):
    named = pd.Series([*LIMITS, 9], [*GENES, "other"]).sort_index()
    for threshold in named, named.to_dict():
        assert as_matrix(LABELLED[kind], threshold=threshold) == ABOVE


def test_polars(needs):
    frame = needs.module("polars").DataFrame({"id": CELLS, **FRAME.to_dict("list")})
    assert as_matrix(frame, threshold=dict(zip(GENES[::-1], LIMITS[::-1], strict=True))) == ABOVE


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_on_each_backend(backend, dtype):
    assert as_matrix(backend(COUNTS.astype(dtype)), threshold=backend(LIMITS)) == ABOVE


def test_sparse_on_a_gpu(cupy):
    import cupyx.scipy.sparse

    data = cupyx.scipy.sparse.csr_matrix(sparse.csr_matrix(COUNTS))
    matrix = as_matrix(data, threshold=cupy.asarray(LIMITS), unlisted="unknown")
    assert matrix == as_matrix(COUNTS > LIMITS, missing=COUNTS == 0)
    assert on_gpu(matrix.words)


def test_each_comparison_is_in_the_type_of_the_values():
    tenths = np.full((1, 2), 0.1, "f4")
    assert as_matrix(tenths, threshold=[0.1, 0.09]).to_pairs() == [(0, 1)]
    huge = np.array([[2**60 + 1, 2**63 - 1, -(2**63), 2**60]])
    assert as_matrix(huge, threshold=[2**60, 1e30, -1e30, 2**60]).to_pairs() == [(0, 0), (0, 2)]


@pytest.mark.parametrize(
    ("data", "threshold", "message"),
    [
        (COUNTS, [1, 2], "2 values for 9 columns"),
        (COUNTS, COUNTS, "not the shape"),
        (FRAME, {"z": 1}, "no value for the column 'y'"),
        (COUNTS, dict.fromkeys(GENES, 1), "no value for the column 0"),
        (COUNTS, pd.Series(LIMITS)[::-1], "by position"),
        (FRAME, pd.Series(np.nan, GENES), "the column 'z' must be a finite number"),
        (FRAME, ["1"] * 9, "finite number"),
        (PLAIN["csr"], LIMITS - 1, "negative threshold"),
        (ABOVE, LIMITS, "Boolean already"),
    ],
)
def test_refusals(data, threshold, message):
    with pytest.raises(InputError, match=message):
        as_matrix(data, threshold=threshold)


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_unlisted_cells_may_be_unknown(layout):
    ratings = layout(([5, 0, -1, np.nan], ([0, 0, 1, 1], [0, 2, 1, 2])), shape=(2, 3))
    expected = as_matrix([[1, None, 1], [None, 0, None]])
    assert as_matrix(ratings, threshold=-0.5, unlisted="unknown") == expected
    assert as_matrix(layout(np.ones((2, 3))), unlisted="unknown").missing is None


def test_unlisted_cells_of_frames_and_anndata():
    expected = as_matrix(COUNTS > 1, missing=COUNTS == 0)
    frame = FRAME.astype(pd.SparseDtype("f8", 0))
    for data in frame, LABELLED["AnnData"], LABELLED["backed by column"]:
        assert as_matrix(data, threshold=1, unlisted="unknown") == expected


@pytest.mark.parametrize("data", [COUNTS, FRAME, ABOVE, LABELLED["backed"]])
def test_unlisted_is_refused_where_every_cell_is_listed(data):
    with pytest.raises(InputError, match="lists every cell"):
        as_matrix(data, threshold=0, unlisted="unknown")
