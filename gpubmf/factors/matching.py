"""Matching A, B and the data to each other, by name and by shape."""

from gpubmf.errors import InputError
from gpubmf.matrix.bitmatrix import BitMatrix, match_rows
from gpubmf.matrix.labels import Labels, is_default, is_written_count


def fit_together(
    A: BitMatrix, B: BitMatrix, data: BitMatrix | None, *, may_be_positions: bool
) -> tuple[BitMatrix, BitMatrix]:
    """A and B in the order of `data` and on the device of A, with the factors in the order of B.

    `may_be_positions` is for factors from files, whose ids need not be labels of the data.
    """
    shapes = A.shape, B.shape, None if data is None else data.shape
    try:
        if data is not None:
            A, B = _match_data(A, B, data, may_be_positions)
        if A.column_labels is not B.row_labels:
            A = _match(A.T, B.row_labels, "factor", may_be_positions).T
    except InputError as error:
        raise InputError(f"{error}. {misfit(*shapes)}") from None
    if A.shape[1] != B.shape[0] or (data is not None and (A.shape[0], B.shape[1]) != data.shape):
        raise InputError(misfit(*shapes))
    return A, B.beside(A.words)


def _match_data(
    A: BitMatrix, B: BitMatrix, data: BitMatrix, may_be_positions: bool
) -> tuple[BitMatrix, BitMatrix]:
    """Match the rows of A and the columns of B. If the data have no names, ids are positions."""
    rows, columns = data.row_labels, data.column_labels
    if may_be_positions:
        n, m = data.shape
        row_origins = _origins(A.row_labels, rows, n)
        column_origins = _origins(B.column_labels, columns, m)
        rows = _ids(n, row_origins, column_origins, "row") or rows
        columns = _ids(m, column_origins, row_origins, "column") or columns
    A = _match(A, rows, "row", may_be_positions)
    if B.column_labels is not None:
        B = _match(B.T, columns, "column", may_be_positions).T
    return A, B


def _origins(ids: Labels, labels: Labels, size: int) -> set[int]:
    """Whether `ids` from a file may count `size` lines without `labels` from 0, and from 1."""
    if not ids or not isinstance(ids[0], str) or not (labels is None or is_default(labels)):
        return set()
    return {first for first in (0, 1) if set(ids).issubset(_count(first, size))}


def _ids(size: int, origins: set[int], of_other_axis: set[int], axis: str) -> Labels:
    """The ids of all lines, or None if the ids are no positions. Both axes count alike."""
    origins = origins & of_other_axis or origins
    if len(origins) > 1:
        raise InputError(f"the data have no {axis} labels, and the ids may count from 0 or 1")
    return _count(min(origins), size) if origins else None


def _count(first: int, size: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + size)))


def _match(side: BitMatrix, wanted: Labels, axis: str, may_be_positions: bool) -> BitMatrix:
    """Match rows by name, unless a file only counts them, with numbers that name no such row."""
    own = side.row_labels
    if may_be_positions and own and wanted and len(own) == len(wanted):
        if is_written_count(own, 0) and not set(own).issubset(map(str, wanted)):
            return side
        if is_written_count(own, 1) and set(own).isdisjoint(map(str, wanted)):
            return side
    return match_rows(side, wanted, axis, fill=True)


def misfit(a: tuple[int, int], b: tuple[int, int], x: tuple[int, int] | None) -> str:
    """The shapes of A, B and X, and the transposition that would make them fit."""
    shapes = f"A is {a[0]} x {a[1]} and B is {b[0]} x {b[1]}"
    if x is not None:
        shapes = f"X is {x[0]} x {x[1]}, {shapes}"
    pairs = {
        "(A, B)": (a, b),
        "(A, B.T)": (a, b[::-1]),
        "(A.T, B)": (a[::-1], b),
        "(B.T, A.T)": (b[::-1], a[::-1]),
        "(A.T, B.T)": (a[::-1], b[::-1]),
    }
    for pair, ((n, k), (inner, m)) in pairs.items():
        if k == inner and x in (None, (n, m)):
            return shapes if pair == "(A, B)" else f"{shapes}; transpose: pass {pair}"
    return f"{shapes}; for X of n x m, A must be n x k and B must be k x m"
