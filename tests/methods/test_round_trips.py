"""Budgets on what the published methods ask of a GPU. The stand-in counts it exactly.

To see which lines launch and read, run a method inside `hostcupy.tracing`.
"""

import statistics

import numpy as np
import pytest

import gpubmf
from gpubmf.kernels import duplicates

# The launches and read-backs of version 0.1.0 with its CUDA kernels, on the job below.
BEFORE = {
    "grecond": (557, 75),
    "asso": (378, 89),
    "greess": (2280, 311),
    "naivecol": (202, 30),
    "hyper": (1598, 277),
    "panda": (973, 154),
    "panda+": (1694, 270),
    "8m": (5107, 770),
    "tiling": (971, 124),
    "grecond+": (1266, 209),
}


def test_a_third_of_the_launches_and_half_of_the_read_backs(counted):
    planted = gpubmf.datasets.planted(200, 40, 6, density=0.2, additive=0.01, destructive=0.05)
    X = planted.X.to_array()
    launch_shares, read_shares = {}, {}
    for method, (launches, reads) in BEFORE.items():
        counts = counted(gpubmf.factorize, X, method, k=10, device="cuda")
        launch_shares[method] = (counts.launches + counts.fills_and_copies) / launches
        read_shares[method] = counts.reads / reads
    assert statistics.geometric_mean(launch_shares.values()) <= 1 / 3, launch_shares
    assert statistics.geometric_mean(read_shares.values()) <= 1 / 2, read_shares
    assert 0 < min(launch_shares.values()) <= max(launch_shares.values()) <= 1, launch_shares
    assert max(read_shares.values()) <= 1, read_shares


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
        for method in BEFORE:
            gpubmf.assess(X, gpubmf.factorize(X, method, k=2, device="cuda"), device="cuda")
    assert events
    assert not integer_products(events)
