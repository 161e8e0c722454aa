"""The door for users' matrices: each kind of input goes to the code that packs it."""

import sys
from collections.abc import Sequence
from numbers import Number
from os import PathLike
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np
from array_api_compat import is_array_api_obj

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.kernels.devices import Array, adopt, beside, namespace
from gpubmf.kernels.words import blocks
from gpubmf.matrix.bitmatrix import BitMatrix, assemble_rows, match_rows
from gpubmf.matrix.dense import from_dense
from gpubmf.matrix.frames import from_pandas, from_polars
from gpubmf.matrix.sparse import from_sparse
from gpubmf.matrix.values import Locate, in_place, refuse_categories, require_two_axes


class _HasShape(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


MatrixLike: TypeAlias = _HasShape | Sequence[object]
"""Whatever `as_matrix` takes: an array, sparse matrix, frame, AnnData, BitMatrix or nested list."""


def as_matrix(
    data: MatrixLike, *, threshold: float | None = None, missing: MatrixLike | None = None
) -> BitMatrix:
    """Pack any Boolean matrix. The input is never changed.

    Parameters
    ----------
    data : (n, m) array, nested list, sparse matrix, frame, AnnData or BitMatrix
        NumPy, CuPy, PyTorch and JAX arrays, SciPy and cupyx sparse matrices, and pandas and Polars
        frames, of any numeric type, holding 0 and 1. NaN, ``pandas.NA`` and masked entries are
        unknown cells. Frames keep their labels. An AnnData, in memory or backed, gives its ``X``
        with ``obs_names`` and ``var_names``. For lists of item names, see `BitMatrix.from_items`.
    threshold : float, optional
        Admit any numbers: those above `threshold` become 1, the others 0.
    missing : (n, m) Boolean matrix, optional
        Further unknown cells.

    Examples
    --------
    >>> import gpubmf
    >>> gpubmf.as_matrix([[0, 7], [2, float("nan")]], threshold=0)
    <BitMatrix 2 x 2, 2 ones, 1 unknown>
    """
    if threshold is not None:
        checks.exact("threshold", threshold)
        threshold = float(threshold)
    matrix = _pack(data, threshold)
    return matrix if missing is None else _hide(matrix, missing)


def require_known(matrix: BitMatrix, name: str) -> BitMatrix:
    """Return `matrix` if it has no unknown cells."""
    if matrix.missing is not None:
        raise InputError(f"{name} has {matrix.missing.count():,} unknown cells; it may have none")
    return matrix


def _is(data: Any, module: str, *classes: str) -> bool:
    """An isinstance test that does not import the library."""
    library = sys.modules.get(module)
    return any(isinstance(data, getattr(library, name, ())) for name in classes)


def _pack(data: Any, threshold: float | None, locate: Locate = in_place) -> BitMatrix:
    if isinstance(data, BitMatrix):
        if threshold is not None and not 0 <= threshold < 1:
            raise InputError(f"the matrix is Boolean already; threshold={threshold} cannot apply")
        return data
    if isinstance(data, np.ndarray):
        return from_dense(data, threshold, locate)
    if _is(data, "scipy.sparse", "sparray", "spmatrix"):
        return from_sparse(data, threshold, locate)
    if _is(data, "cupyx.scipy.sparse", "sparray", "spmatrix"):
        return from_sparse(data.get(), threshold).beside(data.data)
    if _is(data, "pandas", "DataFrame"):
        return from_pandas(data, threshold)
    if _is(data, "polars", "DataFrame"):
        return from_polars(data, threshold)
    if hasattr(data, "obs_names") and hasattr(data, "var_names"):
        return _from_anndata(data, threshold)
    if isinstance(data, list | tuple):
        return _pack(_stack(data), threshold)
    return from_dense(_as_array(data), threshold)


def _as_array(data: Any) -> Array:
    """An array of another library. NumPy would walk any other sequence, perhaps without end."""
    if isinstance(data, str | PathLike):
        raise InputError(f"expected a matrix, not a path; use gpubmf.read({str(data)!r})")
    if _is(data, "dask.array", "Array"):
        raise InputError("only assess takes a Dask array; call .compute() on it first")
    if is_array_api_obj(data):
        return adopt(data)
    if hasattr(data, "__array__") and hasattr(data, "shape"):
        require_two_axes(tuple(data.shape))
        return np.asarray(data)
    raise InputError(
        "expected a matrix with two axes (an array, nested list, sparse matrix, frame or AnnData), "
        f"not an object of the type {type(data).__name__}"
    )


def _stack(rows: Sequence[Any]) -> Array:
    """A list of rows as one array or frame that has their masks, labels and device."""
    samples = {type(row): row for row in rows}.values()
    for row in samples:
        _require_row(row)
    if rows and all(_is(row, "pandas", "Series") for row in samples):
        return sys.modules["pandas"].DataFrame(list(rows))
    foreign = [adopt(r) for r in samples if is_array_api_obj(r) and not _is_numpy(r)]
    try:
        if any(isinstance(row, np.ma.MaskedArray) for row in samples):
            return np.ma.stack(rows)
        if foreign:
            arrays = (adopt(row) if is_array_api_obj(row) else np.asarray(row) for row in rows)
            return namespace(foreign[0]).stack([beside(row, foreign[0]) for row in arrays])
        return np.asarray(rows)
    except ValueError:
        _refuse_rows("differ in length")
    except TypeError as error:
        raise InputError(f"the rows of the matrix do not make an array: {error}") from None


def _is_numpy(array: object) -> bool:
    return isinstance(array, np.ndarray | np.generic)


def _require_row(row: object) -> None:
    """Numbers pass too, so that a flat list is refused for its shape."""
    if isinstance(row, str):
        refuse_categories("the list holds text")
    is_array = is_array_api_obj(row) or (
        hasattr(row, "__array__") and not hasattr(row, "obs_names")
    )
    if not is_array and not isinstance(row, list | tuple | range | Number):
        _refuse_rows(f"are of the type {type(row).__name__}, not lists or arrays")


def _refuse_rows(fault: str) -> NoReturn:
    raise InputError(
        f"the rows of the matrix {fault}; if they list items, use gpubmf.BitMatrix.from_items"
    ) from None


def _from_anndata(data: Any, threshold: float | None) -> BitMatrix:
    cells = data.X
    if cells is None:
        raise InputError("the AnnData has no X; pass data.to_df(layer) or data.layers[layer]")
    is_on_disk = getattr(data, "isbacked", False)
    matrix = _from_disk(cells, threshold) if is_on_disk else _pack(cells, threshold)
    return matrix.replace(row_labels=data.obs_names, column_labels=data.var_names)


def _from_disk(cells: Any, threshold: float | None) -> BitMatrix:
    """Read a dense or sparse data set in slices, along the axis by which it is stored."""
    n, m = require_two_axes(cells.shape)

    def rows(some: slice) -> BitMatrix:
        return _pack(cells[some], threshold, lambda i, j: (some.start + i, j))

    def columns(some: slice) -> BitMatrix:
        return _pack(cells[:, some], threshold, lambda i, j: (i, some.start + j)).T

    if getattr(cells, "format", None) == "csc":
        return assemble_rows((m, n), ((some, columns(some)) for some in blocks(m, n))).T
    return assemble_rows((n, m), ((some, rows(some)) for some in blocks(n, m)))


def _hide(matrix: BitMatrix, missing: Any) -> BitMatrix:
    mask = require_known(as_matrix(missing), "missing=")
    if mask.shape != matrix.shape:
        raise InputError(f"missing= has the shape {mask.shape}, and the data {matrix.shape}")
    mask = match_rows(mask, matrix.row_labels, "row")
    hidden = match_rows(mask.T, matrix.column_labels, "column").T.beside(matrix.words).rows
    if matrix.missing is not None:
        hidden = hidden | matrix.missing.rows
    elif not namespace(hidden).any(hidden != 0):
        return matrix
    unknown = BitMatrix(matrix.shape, rows=hidden)
    return matrix.replace(rows=matrix.rows & ~hidden, columns=None, missing=unknown)
