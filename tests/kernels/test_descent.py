"""Coordinate descent in whole numbers, against fractions and against SciPy."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from gpubmf.kernels.descent import descend
from gpubmf.kernels.devices import to_host


@pytest.mark.parametrize(("k", "n"), [(1, 1), (5, 9), (3, 300)])
def test_descend_equals_the_literal_version(backend, k, n):
    rng = np.random.default_rng(k)
    others = rng.integers(1000, size=(2, k, 40))
    others[1, 0] = 0
    gram, loadings = others @ others.mT, rng.integers(1, 100, size=(2, k, n))
    products = gram @ rng.integers(-30, 130, size=(2, k, n))
    found = to_host(descend(backend(loadings), backend(products), backend(gram), 100))
    for c, row, i in itertools.product(range(2), range(k), range(n)):
        loadings[c, row, i] = 0
        rest = int(products[c, row, i] - gram[c, row] @ loadings[c, :, i])
        nearest = math.floor(Fraction(rest, max(1, int(gram[c, row, row]))) + Fraction(1, 2))
        loadings[c, row, i] = min(max(nearest, 1), 100)
    np.testing.assert_array_equal(found, loadings)


def test_cycles_reach_the_bounded_least_squares():
    rng = np.random.default_rng(0)
    others = rng.integers(50, size=(4, 60)) * (rng.random((4, 60)) < 0.4)
    target = rng.integers(-200, 900, size=4) @ others
    loadings = np.ones((1, 4, 1), dtype=np.int64)
    for _ in range(50):
        loadings = descend(
            loadings, (others @ target)[None, :, None], (others @ others.T)[None], 600
        )
    np.testing.assert_allclose(loadings.ravel(), lsq_linear(others.T, target, (1, 600)).x, atol=2)
