"""Uploads arrive whole, and pin no memory of their size on the host."""

import numpy as np
import pytest

import gpubmf
from gpubmf.kernels.devices import beside

WORDS = np.random.default_rng(0).integers(2**63, size=(700, 900), dtype=np.uint64)
LAYOUTS = {
    "by row": WORDS,
    "by column": WORDS.T,
    "with gaps": WORDS[::-1, ::2],
    "repeated": np.broadcast_to(WORDS[0], WORDS.shape),
    "bytes swapped": WORDS.astype(WORDS.dtype.newbyteorder()),
}
X, TRUTH = gpubmf.datasets.planted(40_000, 500, 3)
ROUTES = {
    "to_device": lambda: X.to_device("cuda"),
    "factorize": lambda: gpubmf.factorize(X, k=1, device="cuda"),
    "assess": lambda: gpubmf.assess(X, TRUTH, device="cuda"),
    "assess_many": lambda: gpubmf.assess_many(X, 8 * [TRUTH], device="cuda"),
    "stacks": lambda: gpubmf.assess_many(
        X, np.stack(20 * [TRUTH.A]), np.stack(20 * [TRUTH.B]), device="cuda"
    ),
    "product": lambda: gpubmf.boolean_product(X, TRUTH.packed_B.T, device="cuda"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_large_array_arrives_in_any_layout(cupy, layout):
    there = beside(LAYOUTS[layout], cupy.empty(0))
    assert there.dtype == np.uint64
    np.testing.assert_array_equal(there.get(), LAYOUTS[layout])


@pytest.mark.parametrize("route", ROUTES)
def test_an_upload_pins_nothing_of_its_size(cupy, route):
    hostcupy = pytest.importorskip("hostcupy", reason="only the stand-in counts pinned memory")
    cupy.get_default_pinned_memory_pool().free_all_blocks()
    with hostcupy.counting() as counts:
        ROUTES[route]()
    assert counts.write_bytes >= X.words.nbytes > counts.pinned_bytes
