"""What a CuPy user passes in."""

import numpy as np
import pytest
from scipy import sparse

from gpubmf import InputError, as_matrix, factorize
from gpubmf.kernels import primitives
from gpubmf.kernels.devices import on_gpu

X = np.random.default_rng(0).random((70, 67)) < 0.3


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_sparse_cupy_input(cupy, layout, kind):
    import cupyx.scipy.sparse

    name = f"{layout}_{kind}"
    if not hasattr(cupyx.scipy.sparse, name):
        pytest.skip(f"this CuPy has no {name}")
    matrix = as_matrix(getattr(cupyx.scipy.sparse, name)(getattr(sparse, name)(X * 1.0)))
    assert matrix == as_matrix(X)
    assert on_gpu(matrix.words)


def test_a_list_of_cupy_rows(cupy):
    rows = list(cupy.asarray(X))
    for given in rows, [X[0].tolist(), X[1], *rows[2:]]:
        matrix = as_matrix(given)
        assert matrix == as_matrix(X)
        assert on_gpu(matrix.words)
    with pytest.raises(InputError, match="differ in length"):
        as_matrix([rows[0], rows[1][:5]])
    with pytest.raises(InputError, match="do not make an array"):
        as_matrix([list(rows[0][:2])])


def test_strided_cupy_input(cupy):
    cells = cupy.asarray(X)
    assert as_matrix(cells.T) == as_matrix(X.T)
    assert as_matrix(cells[::-2, 1::3]) == as_matrix(X[::-2, 1::3])


@pytest.mark.parametrize("threshold", [None, 0.5])
def test_complex_input_is_refused(backend, threshold):
    with pytest.raises(InputError, match=r"type .*complex128"):
        as_matrix(backend([[1 + 0j, 0]]), threshold=threshold)


@pytest.mark.parametrize(
    ("kind", "threshold", "launches", "reads"),
    [("?", None, 0, 0), ("i4", 0, 3, 0), ("u1", None, 6, 1), ("f4", None, 6, 1), ("f4", 0, 5, 1)],
)
def test_cupy_input_costs_little_more_than_packing(cupy, kind, threshold, launches, reads):
    hostcupy = pytest.importorskip("hostcupy", reason="only the stand-in counts launches")
    bits, cells = cupy.asarray(X), cupy.asarray(X.astype(kind))
    as_matrix(cells, threshold=threshold)
    with hostcupy.counting() as packing:
        primitives.pack(bits)
    with hostcupy.counting() as whole:
        as_matrix(cells, threshold=threshold)
    assert whole.launches <= packing.launches + launches
    assert whole.reads == reads


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_sparse_counts_on_the_card_give_factors_on_the_card(cupy, device):
    import cupyx.scipy.sparse

    counts = sparse.csr_matrix(X * np.arange(67.0))
    found = factorize(cupyx.scipy.sparse.csr_matrix(counts), k=3, threshold=9, device=device)
    expected = factorize(counts.toarray() > 9, k=3)
    np.testing.assert_array_equal(found.A.get(), expected.A)
    np.testing.assert_array_equal(found.B.get(), expected.B)
