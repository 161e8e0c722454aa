"""Budgets on what the published methods ask of a GPU. The stand-in counts it exactly.

To see which lines launch and read, run a method inside `hostcupy.tracing`.
"""

import numpy as np
import pytest

import gpubmf
from gpubmf.kernels import duplicates

# The most launches, with fills and copies, and the most read-backs, on the job below.
BUDGETS = {
    "grecond": (337, 20),
    "asso": (63, 9),
    "greess": (752, 89),
    "naivecol": (67, 14),
    "hyper": (574, 118),
    "panda": (80, 43),
    "panda+": (108, 75),
    "8m": (176, 32),
    "tiling": (537, 50),
    "grecond+": (831, 117),
}


@pytest.mark.parametrize("method", BUDGETS)
def test_launches_and_read_backs(counted, method):
    planted = gpubmf.datasets.planted(200, 40, 6, density=0.2, additive=0.01, destructive=0.05)
    counts = counted(gpubmf.factorize, planted.X.to_array(), method, k=10, device="cuda")
    launches, reads = BUDGETS[method]
    assert 0 < counts.launches + counts.fills_and_copies <= launches
    assert counts.reads <= reads


@pytest.mark.parametrize("kernels", ["tuned", "array-api"])
def test_no_product_of_integers_runs_on_the_card(cupy, monkeypatch, kernels):
    """CuPy's own kernel for it is slow, and overflows its grid past 8,388,480 rows."""
    hostcupy = pytest.importorskip("hostcupy", reason="only the stand-in lists launches")

    def integer_products(events):
        return [line for line, kernel in events if "tensordot" in kernel]

    words = cupy.ones((3, 2), dtype=np.uint64)
    with hostcupy.tracing("/") as events:
        words @ words[0]
    assert integer_products(events)

    monkeypatch.setattr(duplicates, "_FEW_WORDS", 0)
    X = gpubmf.datasets.planted(70, 12, 3, density=0.4, additive=0.02).X
    with hostcupy.tracing(gpubmf.__path__[0]) as events, gpubmf.options(kernels=kernels):
        for method in BUDGETS:
            gpubmf.assess(X, gpubmf.factorize(X, method, k=2, device="cuda"), device="cuda")
    assert events
    assert not integer_products(events)
