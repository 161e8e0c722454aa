import numpy as np
import pandas as pd
import pytest

import gpubmf
from gpubmf.kernels import primitives, words
from gpubmf.kernels.devices import to_host


@pytest.mark.parametrize(
    ("n", "k", "m"), [(1, 256, 1), (7, 33, 63), (65, 65, 64), (0, 3, 2), (2, 0, 3)]
)
def test_equals_numpy(backend, n, k, m):
    rng = np.random.default_rng(0)
    for density in 0.1, 1:
        A, B = rng.random((n, k)) < density, rng.random((k, m)) < density
        found = gpubmf.boolean_product(backend(A.astype(np.uint8)), backend(B))
        assert type(found) is type(backend.anchor)
        np.testing.assert_array_equal(to_host(found), A @ B, strict=True)


def test_packed_operands_give_a_packed_labelled_result():
    A = pd.DataFrame({"x": [1, 0], "y": [0, 1]}, index=["ann", "bo"])
    B = pd.DataFrame({"read": [0, 1], "write": [1, 0]}, index=["y", "x"])
    pairs = gpubmf.boolean_product(gpubmf.as_matrix(A), B).to_pairs()
    assert pairs == [("ann", "read"), ("bo", "write")]


def test_shapes_must_agree():
    with pytest.raises(gpubmf.InputError, match=r"A is \(2, 3\) and B is \(2, 3\)"):
        gpubmf.boolean_product(np.ones((2, 3)), np.ones((2, 3)))


def test_a_column_of_more_than_2_24_ones_counts_exactly(backend):
    if backend.name == "strict":
        pytest.skip("it runs the same definitions as numpy, more slowly")
    n = 2**24 + 65
    line = words.full(n, backend.anchor)[None, :]
    X = gpubmf.BitMatrix((n, 1), columns=line)
    assert X.count() == n
    lines = words.take(line, np.zeros(9, dtype=int))
    assert to_host(primitives.overlaps(lines, line)).tolist() == [[n]] * 9
    one = words.full(1, line)[None, :]
    assert int(primitives.vote(one, line, None, words.integers([1], line))[1][0]) == n
    assert gpubmf.assess(X, (X, gpubmf.BitMatrix((1, 1), rows=one))).errors.tolist() == [n, 0]


@pytest.mark.parametrize("kernels", ["tuned", "array-api"])
def test_more_than_2_32_cells_count_exactly(kernels):
    n, m = 2**16 + 64, 2**16
    columns = np.full((m, n // 64), 2**64 - 1, dtype=np.uint64)
    X = gpubmf.BitMatrix((n, m), columns=columns)
    with gpubmf.options(kernels=kernels):
        assert gpubmf.assess(X, (np.ones((n, 1)), np.ones((1, m)))).errors.tolist() == [n * m, 0]


@pytest.mark.parametrize("method", ["grecond", "asso", "greess", "naivecol", "tiling", "8m"])
def test_gains_past_2_32(method):
    n, m = 2**17, 2**15 + 64
    rows = np.full((n, m // 64), 2**64 - 1, dtype=np.uint64)
    rows[0, 0] = 0
    seen = []
    gpubmf.factorize(
        gpubmf.BitMatrix((n, m), rows=rows), method, k=1, progress=lambda *p: seen.append(p)
    )
    assert seen[0][1] > 0.99
