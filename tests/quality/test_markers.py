"""What makes factors of noisy data readable: ranked columns, precision and recall, frames."""

import numpy as np
import pandas as pd
import pytest

import gpubmf

RNG = np.random.default_rng(0)
ONES, UNKNOWN = RNG.random((70, 12)) < np.linspace(0.1, 0.9, 12), RNG.random((70, 12)) < 0.2
A, B = RNG.random((70, 3)) < 0.4, RNG.random((3, 12)) < 0.6


def test_columns_are_ranked_by_their_rate_inside_less_outside(backend):
    view = gpubmf.interpret(backend(ONES), (A, B), missing=UNKNOWN)
    cells = pd.DataFrame(ONES).astype(float).mask(UNKNOWN)
    for factor in range(3):
        inside, outside = cells[A[:, factor]].mean(), cells[~A[:, factor]].mean()
        expected = (inside - outside)[B[factor]].sort_values(ascending=False, kind="stable")
        found = view.columns(f"factor{factor}")
        pd.testing.assert_series_equal(found["contrast"], expected, check_names=False)
        np.testing.assert_allclose(found["inside"], inside[expected.index])
        assert view.to_frame()["columns"].iloc[factor] == tuple(expected.index)
        assert view.table().rows[factor][-1].startswith(f"{expected.index[0]}, ")
    with pytest.raises(gpubmf.InputError, match="no factor 3 among the 3"):
        view.columns(3)


def test_precision_and_recall_of_each_prefix():
    scores = gpubmf.assess(ONES, (A, B), missing=UNKNOWN)
    assert (scores.precision[0], scores.recall[0]) == (1, 0)
    for k in 1, 2, 3:
        cover, ones = (A[:, :k] @ B[:k])[~UNKNOWN], ONES[~UNKNOWN]
        assert scores.precision[k] == pytest.approx(ones[cover].mean())
        assert scores.recall[k] == pytest.approx(cover[ones].mean())
    assert scores.to_frame()["recall"].tolist() == scores.recall.tolist()
    assert scores._repr_html_().count("<tr>") == 5
    assert f">{scores.precision[2]:.3f}<" in scores._repr_html_()


@pytest.mark.filterwarnings("ignore:::anndata")
def test_frames_go_into_an_anndata():
    anndata = pytest.importorskip("anndata")
    frame = pd.DataFrame(ONES).add_prefix("gene").add_prefix("cell", axis=0)
    cells = anndata.AnnData(frame.astype("f4"))
    f = gpubmf.factorize(cells, k=3)
    rows, columns = f.to_frames()
    cells.obsm["factors"], cells.varm["factors"] = rows, columns.T
    assert cells.obsm["factors"].loc["cell5"].tolist() == f.A[5].tolist()
    assert cells.varm["factors"]["factor1"].tolist() == f.B[1].tolist()
    codes = f.transform(frame.iloc[::-1, ::-1], frame=True)
    pd.testing.assert_frame_equal(codes, rows.iloc[::-1])
