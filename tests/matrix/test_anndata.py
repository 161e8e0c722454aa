"""AnnData: a stand-in with its interface always, and the real class where it is installed."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gpubmf
from gpubmf.kernels import words
from gpubmf.matrix import convert

COUNTS = np.random.default_rng(0).poisson(0.5, (70, 9)).astype("f4")
COUNTS[68, 7] = np.nan
CELLS, GENES = [f"cell{i}" for i in range(70)], list("zyxwvutsr")
LAYOUTS = [np.array, sparse.csr_matrix, sparse.csc_matrix]


class OnDisk:
    """A data set that can only be read in slices."""

    def __init__(self, cells):
        self._cells, self.shape, self.format = cells, cells.shape, getattr(cells, "format", None)

    def __getitem__(self, which):
        part = self._cells[which]
        assert part.shape != self.shape
        return part


class StandIn:
    def __init__(self, X, *, backed=False):
        self.X, self.isbacked = OnDisk(X) if backed else X, backed
        self.obs_names, self.var_names = pd.Index(CELLS), pd.Index(GENES)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(convert, "blocks", functools.partial(words.blocks, budget=200))


def assert_is_counts(data, rows=slice(None)):
    matrix = gpubmf.as_matrix(data, threshold=0)
    assert matrix == gpubmf.as_matrix(COUNTS[rows], threshold=0)
    assert (matrix.row_labels, matrix.column_labels) == (tuple(CELLS[rows]), tuple(GENES))


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_matrix_comes_with_its_names(layout, backed):
    assert_is_counts(StandIn(layout(COUNTS), backed=backed))
    spoiled = np.minimum(COUNTS, 1)
    spoiled[60, 8] = 5
    with pytest.raises(gpubmf.InputError, match=r"5\.0 at row 60, column 8"):
        gpubmf.as_matrix(StandIn(layout(spoiled), backed=backed))


def test_no_matrix():
    with pytest.raises(gpubmf.InputError, match="has no X"):
        gpubmf.as_matrix(StandIn(None))


@pytest.mark.filterwarnings("ignore:::anndata")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_real_class(layout, tmp_path):
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(layout(COUNTS), pd.DataFrame(index=CELLS), pd.DataFrame(index=GENES))
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(tmp_path / "counts.h5ad")
    backed = anndata.read_h5ad(tmp_path / "counts.h5ad", backed="r")
    for form in data, backed:
        assert_is_counts(form)
        assert_is_counts(form[5:69], slice(5, 69))
    backed.file.close()
    with pytest.raises(gpubmf.InputError, match="of the type AnnData"):
        gpubmf.as_matrix([data, data])
