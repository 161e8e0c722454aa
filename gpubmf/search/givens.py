"""The factors that a user brings to a search, `fixed` and `start`: matched by label, and named."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization, FactorsLike, as_factorization
from gpubmf.factors.naming import unused_names, words_of
from gpubmf.kernels.devices import Intents, to_host
from gpubmf.kernels.primitives import count
from gpubmf.kernels.words import blank, n_words
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import MatrixLike, as_matrix, require_known
from gpubmf.matrix.labels import Labels, headed, heading_of, is_default, named, positions_of


@dataclass(frozen=True)
class Givens:
    """Both are on the rows and columns of the data. Fixed factors have no rows yet."""

    fixed: Factorization | None
    start: Factorization | None
    has_moved: bool
    """Whether the data has other rows or columns than `start` had."""

    @classmethod
    def of(
        cls,
        data: BitMatrix,
        fixed: FactorsLike | MatrixLike | None,
        start: FactorsLike | MatrixLike | None,
    ) -> "Givens":
        own_fixed = None if fixed is None else _fixed_on(data, _as_factors(fixed, data, "fixed"))
        if start is None:
            return cls(own_fixed, None, has_moved=False)
        old = _as_factors(start, data, "start")
        A = _without_leavers(old.packed_A, data.row_labels)
        B = _without_leavers(old.packed_B.T, data.column_labels).T
        staying = replace(old, packed_A=A, packed_B=B)
        has_moved = not old.shape == staying.shape == data.shape or not A.count()
        return cls(own_fixed, _matched(staying, data, "start"), has_moved)

    def name(self, found: Factorization) -> Factorization:
        """`found`, in which each factor with the columns of a given one has that one's name."""
        givens = [f for f in (self.fixed, self.start) if f is not None]
        if not givens:
            return found
        names: list[Hashable] = list(self.fixed.names[: found.k]) if self.fixed else []
        heirs: dict[bytes, list[Hashable]] = {}
        if self.start:
            for name, key in zip(self.start.names, keys_of(self.start.intents), strict=True):
                if name not in names:
                    heirs.setdefault(key, []).append(name)
        called = [f for f in givens if heading_of(f.packed_B.row_labels)]
        word = words_of((called or givens)[0]).factor
        fresh = unused_names(word, [name for f in givens for name in f.names])
        for key in keys_of(found.intents)[len(names) :]:
            names.append(heirs[key].pop(0) if heirs.get(key) else next(fresh))
        labels = headed(tuple(names), word) if called else tuple(names)
        A, B = (
            found.packed_A.replace(column_labels=labels),
            found.packed_B.replace(row_labels=labels),
        )
        return replace(found, packed_A=A, packed_B=B)


def keys_of(intents: Intents) -> list[bytes]:
    """Keys that are equal where intents are."""
    return [intent.tobytes() for intent in to_host(intents)]


def _as_factors(given: FactorsLike | MatrixLike, data: BitMatrix, option: str) -> Factorization:
    """A Factorization or a pair (A, B) as it is, and a matrix B as factors without rows."""
    if isinstance(getattr(given, "factorization", given), Factorization):
        return as_factorization(given)
    try:
        if isinstance(given, tuple | list) and len(given) == 2 and _is_matrix(given[0]):
            return as_factorization(given)
        return _without_rows(require_known(as_matrix(given), "B"), data)
    except InputError as error:
        raise InputError(f"{option}=: {error}") from None


def _is_matrix(part: object) -> bool:
    if isinstance(part, list | tuple):
        return bool(part) and np.ndim(part[0]) > 0
    return len(getattr(part, "shape", ())) == 2


def _without_rows(B: BitMatrix, data: BitMatrix) -> Factorization:
    B = B.replace(row_labels=None) if is_default(B.row_labels) else B
    n, k = data.shape[0], B.shape[0]
    extents = blank((k, n_words(n)), B.words)
    A = BitMatrix((n, k), columns=extents, row_labels=data.row_labels, column_labels=B.row_labels)
    return Factorization(A, B)


def _matched(factors: Factorization, data: BitMatrix, option: str) -> Factorization:
    try:
        return as_factorization(factors, data)
    except InputError as error:
        raise InputError(f"{option}=: {error}") from None


def _is_present(own: Labels, wanted: Labels) -> np.ndarray | None:
    """Which of the labels `own` are among `wanted`; None if they are not to be matched so."""
    if own is None or wanted is None or is_default(wanted) or own == wanted:
        return None
    if is_default(own) and len(own) == len(wanted):
        return None
    is_present = positions_of(own, wanted, "line") >= 0
    return is_present if is_present.any() else None


def _without_leavers(side: BitMatrix, wanted: Labels) -> BitMatrix:
    """`side` without the rows whose labels are not `wanted`."""
    is_present = _is_present(side.row_labels, wanted)
    if is_present is None or (is_present.all() and not is_default(side.row_labels)):
        return side
    staying = np.flatnonzero(is_present)
    return side.take_rows(staying, named(staying, side.row_labels))


def _fixed_on(data: BitMatrix, given: Factorization) -> Factorization:
    B, names = given.packed_B, given.names
    is_present = _is_present(B.column_labels, data.column_labels)
    if is_present is not None:
        _require_present(given, names, ~is_present & (to_host(count(B.columns)) > 0))
    B = _without_leavers(B.T, data.column_labels).T
    if not (widths := to_host(count(B.rows))).all():
        raise InputError(f"the fixed factor {names[int(widths.argmin())]!r} has no columns")
    return _matched(replace(_without_rows(B, data), method=given.method), data, "fixed")


def _require_present(given: Factorization, names: Sequence[Hashable], lost: np.ndarray) -> None:
    if lost.any():
        (column,) = named(np.flatnonzero(lost)[:1], given.column_labels)
        holder = next(at for at, factor in enumerate(given.factors) if column in factor.columns)
        raise InputError(
            f"the fixed factor {names[holder]!r} has the column {column!r}, which the data lack; "
            "take it out of the factor, or add it to the data with .reindex(columns=...)"
        )
