"""`threshold=`: one number for the whole matrix, or one for each column."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from array_api_compat import is_array_api_obj

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.kernels.devices import Array, adopt, to_host
from gpubmf.matrix.labels import Labels, as_labels, is_default, order_for, positions_of

type ThresholdLike = float | Sequence[float] | Mapping[Hashable, float] | Array
"""A number; or a list, array, pandas Series or dict with a number for each column."""


class ColumnThresholds(NamedTuple):
    """A threshold for each column, not yet matched to the columns of a matrix."""

    values: np.ndarray
    labels: Labels
    is_ordered: bool
    """False for a dict, whose order means nothing."""

    def matched(self, labels: Labels, m: int) -> np.ndarray:
        """The thresholds in the order of `m` columns. Those of other columns are left out."""
        wanted = range(m) if labels is None else labels
        if self.labels is None or self._matches_by_position(wanted):
            if len(self.values) != m:
                raise InputError(f"threshold= has {len(self.values):,} values for {m:,} columns")
            return self.values
        positions = positions_of(wanted, self.labels, "column")
        if (positions < 0).any():
            absent = wanted[int(positions.argmin())]
            raise InputError(f"threshold= has no value for the column {absent!r}")
        return self.values[positions]

    def _matches_by_position(self, wanted: Sequence[Hashable]) -> bool:
        if self.labels == wanted:
            return True
        has_default = is_default(self.labels) or is_default(wanted)
        if not (self.is_ordered and has_default):
            return False
        return order_for(self.labels, wanted, "column", fill=False) is None


type Threshold = float | ColumnThresholds | None
"""`threshold=` once it is checked."""

type Cutoff = float | np.ndarray | None
"""What values are compared with: a number, or an array that broadcasts to their shape."""


def as_threshold(given: ThresholdLike | None) -> Threshold:
    """Check `threshold=`."""
    given = checks.scalar(given)
    if given is None or isinstance(given, ColumnThresholds):
        return given
    if isinstance(given, Mapping):
        return _for_each_column(list(given.values()), tuple(given), is_ordered=False)
    if isinstance(given, list | tuple | range):
        return _for_each_column(given, None, is_ordered=True)
    if not getattr(given, "shape", None):
        return _number(given, "threshold")
    labels = given.keys() if hasattr(given, "keys") else None
    values = _flat(to_host(adopt(given)) if is_array_api_obj(given) else np.asarray(given))
    return _for_each_column(values, as_labels(labels, len(values), "column"), is_ordered=True)


def _flat(values: np.ndarray) -> np.ndarray:
    """The means of a sparse matrix's columns come as one row."""
    values = np.asarray(values)
    if values.ndim > 2 or (values.ndim == 2 and len(values) != 1):
        raise InputError(
            f"threshold= takes a number, or one for each column, not the shape {values.shape}"
        )
    return values.reshape(-1)


def _number(value: object, name: str) -> float:
    value = checks.scalar(value)
    if not (isinstance(value, float) and math.isfinite(value)):
        checks.exact(name, value)
    return float(value)


def _for_each_column(
    values: Sequence[object] | np.ndarray, labels: Labels, *, is_ordered: bool
) -> ColumnThresholds:
    is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "iuf"
    if not (is_numeric and np.isfinite(np.asarray(values)).all()):
        named = zip(values, labels or range(len(values)), strict=True)
        values = [_number(value, f"the threshold of the column {name!r}") for value, name in named]
    return ColumnThresholds(np.array(values, dtype=np.float64), labels, is_ordered)


def cutoff_for(threshold: Threshold, labels: Labels, m: int) -> Cutoff:
    """The cutoff of a matrix with `m` columns under these `labels`."""
    if isinstance(threshold, ColumnThresholds):
        return threshold.matched(labels, m)[None, :]
    return threshold


def transposed(cutoff: Cutoff) -> Cutoff:
    return cutoff.T if isinstance(cutoff, np.ndarray) else cutoff


def of_rows(cutoff: Cutoff, rows: slice | np.ndarray) -> Cutoff:
    varies_by_row = isinstance(cutoff, np.ndarray) and len(cutoff) > 1
    return np.asarray(cutoff)[rows] if varies_by_row else cutoff


def of_columns(cutoff: Cutoff, columns: slice | np.ndarray) -> Cutoff:
    return transposed(of_rows(transposed(cutoff), columns))


def of_cells(cutoff: Cutoff, shape: tuple[int, int], i: np.ndarray, j: np.ndarray) -> Cutoff:
    """The cutoff of the cells ``(i[t], j[t])``."""
    return np.broadcast_to(cutoff, shape)[i, j] if isinstance(cutoff, np.ndarray) else cutoff
