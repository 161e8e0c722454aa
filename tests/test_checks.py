"""Scalar options."""

from fractions import Fraction

import numpy as np
import pytest

import gpubmf
from gpubmf import InputError, checks
from tests.cases import X5, rectangles


@pytest.fixture(params=["numpy", "cupy"])
def array(request):
    return np.array if request.param == "numpy" else request.getfixturevalue("cupy").array


def test_an_array_without_axes_is_its_number(array):
    assert checks.whole("k", array(3)) == 3
    assert checks.share("tau", array(0.1, dtype="f4")) == Fraction(1, 10)
    assert checks.flag("strict", array(False)) is False
    options = {"k": 2, "tau": 0.5, "strict": False, "threshold": 0.5, "coverage": 0.9}
    found = gpubmf.factorize(X5, "asso", **{name: array(v) for name, v in options.items()})
    assert rectangles(found) == rectangles(gpubmf.factorize(X5, "asso", **options))


def test_the_rank_records_its_options_as_numbers(array, tmp_path):
    gpubmf.boolean_rank(X5, seed=array(3), effort=array(0.5)).factorization.save(tmp_path / "f.npz")
    assert gpubmf.load(tmp_path / "f.npz").options == {"seed": 3, "effort": 0.5, "time_limit": None}


def test_other_arrays_are_refused(array):
    for check in checks.whole, checks.exact, checks.flag:
        for value in array([1]), array([1, 0]), array(1j), array(np.nan), np.ma.masked:
            with pytest.raises(InputError, match="option must be"):
                check("option", value)
    with pytest.raises(InputError, match="whole number"):
        checks.whole("k", array(True))
