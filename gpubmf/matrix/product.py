"""The Boolean product of two matrices as users hold them."""

from gpubmf.errors import InputError
from gpubmf.kernels import primitives
from gpubmf.kernels.devices import Array, require_memory
from gpubmf.kernels.placement import Job, run_placed
from gpubmf.kernels.words import n_words
from gpubmf.matrix.bitmatrix import BitMatrix, match_rows
from gpubmf.matrix.convert import MatrixLike, as_matrix, require_known

_SHORT = 256
"""Lines this short waste most of a vector register, so the product is taken by columns."""
_TYPICAL_DENSITY = 0.02
_HOST_SHARE = 0.3


def boolean_product(A: MatrixLike, B: MatrixLike, *, device: str = "auto") -> BitMatrix | Array:
    """The Boolean product: cell (i, j) is 1 if ``A[i, l]`` and ``B[l, j]`` for some l.

    Parameters
    ----------
    A : (n, k) Boolean matrix
    B : (k, m) Boolean matrix
    device : {"auto", "cpu", "cuda"}
        Where the product is computed.

    Returns
    -------
    (n, m) BitMatrix or bool array
        A BitMatrix if an operand is one. It is on the device of `A`.

    Examples
    --------
    >>> import gpubmf
    >>> gpubmf.boolean_product([[1, 1], [0, 1]], [[1, 0, 1], [0, 0, 1]]).astype(int).tolist()
    [[1, 0, 1], [0, 0, 1]]
    """
    left, right = require_known(as_matrix(A), "A"), require_known(as_matrix(B), "B")
    if left.shape[1] != right.shape[0]:
        raise InputError(f"A is {left.shape} and B is {right.shape}: B needs a row per column of A")
    right = match_rows(right, left.column_labels, "factor")
    (n, k), m = left.shape, right.shape[1]
    size = 8 * n * n_words(m)

    def multiply(anchor: Array) -> BitMatrix:
        require_memory(size, f"a product of {n:,} x {m:,} cells", anchor)
        return _product(left.beside(anchor), right.beside(anchor)).beside(left.words)

    held = size + 8 * (n * n_words(k) + k * n_words(m))
    visits = n * n_words(m) * (1 + k * _TYPICAL_DENSITY)
    job = Job(visits, calls=1, transfer=held, memory=2 * held, host_share=_HOST_SHARE)
    result = run_placed(multiply, left.words, device, job)
    result = result.replace(row_labels=left.row_labels, column_labels=right.column_labels)
    return result if isinstance(A, BitMatrix) or isinstance(B, BitMatrix) else result.to_array()


def _product(left: BitMatrix, right: BitMatrix) -> BitMatrix:
    n, m = left.shape[0], right.shape[1]
    if m <= _SHORT < n:
        return BitMatrix((n, m), columns=primitives.product(right.columns, left.columns))
    return BitMatrix((n, m), rows=primitives.product(left.rows, right.rows))
