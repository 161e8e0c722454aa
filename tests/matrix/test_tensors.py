"""Input from JAX and PyTorch, which the extra `tensors` installs.

Each is tried in a process of its own: once JAX has run, it warns at every fork of the other tests.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpubmf

MATRIX, TRUTH = gpubmf.datasets.planted(70, 66, 4, density=0.3, additive=0.02)
CELLS = MATRIX.to_array()


def check(convert, half):
    """`convert` makes a tensor of a NumPy array, and `half` makes one of 16-bit brain floats."""
    expected = gpubmf.factorize(CELLS, k=4)
    for dtype in bool, np.uint8, np.int32, np.float16, np.float32:
        assert gpubmf.as_matrix(convert(CELLS.astype(dtype))) == MATRIX
    X = convert(CELLS.astype(np.float32))
    assert gpubmf.as_matrix(X.T) == MATRIX.T
    assert gpubmf.as_matrix(X[::2, 1:]) == gpubmf.as_matrix(CELLS[::2, 1:])
    assert gpubmf.as_matrix(half(X)) == MATRIX
    assert gpubmf.as_matrix(3 * X + 1, threshold=X.max() + 1) == MATRIX
    hidden = np.eye(70, 66, dtype=bool)
    masked = gpubmf.as_matrix(CELLS, missing=hidden)
    assert gpubmf.as_matrix(X, missing=convert(hidden)) == masked
    assert gpubmf.as_matrix(convert(np.where(hidden, np.nan, CELLS))) == masked
    assert np.array_equal(gpubmf.factorize(X, k=4).A, expected.A)
    assert np.array_equal(expected.transform(X), expected.transform(CELLS))
    A, B = convert(TRUTH.A.copy()), convert(TRUTH.B.copy())
    errors = gpubmf.assess(CELLS, TRUTH).errors
    assert np.array_equal(gpubmf.assess(X, (A, B)).errors, errors)
    assert np.array_equal(gpubmf.assess_many(X, A[None], B[None])[0].errors, errors)
    assert np.array_equal(gpubmf.boolean_product(A, B), TRUTH.A @ TRUTH.B)
    with pytest.raises(gpubmf.InputError, match="the value 2"):
        gpubmf.as_matrix(2 * X)


def check_jax():
    import jax.numpy as jnp

    check(jnp.asarray, lambda X: X.astype(jnp.bfloat16))


def check_torch():
    import torch

    check(torch.from_numpy, torch.Tensor.bfloat16)
    X = torch.tensor(CELLS, dtype=torch.float32, requires_grad=True)
    assert gpubmf.as_matrix(X) == MATRIX
    for stored in X.to_sparse(), X.to_sparse_csr(), X.half().to_sparse():
        assert gpubmf.as_matrix(stored) == MATRIX


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_tensors(library):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"{library} is not installed; install the extra tensors")
    code = f"from tests.matrix.test_tensors import check_{library} as check; check()"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
