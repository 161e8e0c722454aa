"""The statistics of data with unknown cells."""

import numpy as np
import pytest

import gpubmf
from tests.cases import X5


def test_unknown_rows_and_columns_change_no_share(backend):
    padded = np.pad(X5.astype(float), ((6, 0), (0, 7)), constant_values=np.nan)
    assert gpubmf.describe(backend(padded))[3:] == pytest.approx(gpubmf.describe(X5)[3:])


def test_shares_are_among_the_known_cells():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((90, 7)) < 0.3, np.nan, rng.random((90, 7)) < 0.4)
    described = gpubmf.describe(X)
    confidences = [np.nanmean(X[column == 1]) for column in X.T]
    assert described.average_association == pytest.approx(np.mean(confidences))
    assert described.median_support == pytest.approx(np.median(np.nanmean(X, axis=0)))
