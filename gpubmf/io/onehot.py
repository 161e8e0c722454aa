"""Categories as columns."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from gpubmf.errors import InputError
from gpubmf.io.text.cells import (
    BELOW,
    BLANK,
    ONE,
    STRAYS,
    UNKNOWN,
    ZERO,
    meaning,
    number,
    spellings,
)
from gpubmf.kernels.devices import Array, on_gpu, to_host
from gpubmf.kernels.words import line_of
from gpubmf.matrix.bitmatrix import BitMatrix, empty_rows, set_cells
from gpubmf.matrix.labels import is_default
from gpubmf.matrix.thresholds import ColumnThresholds, Threshold

TableLike: TypeAlias = Array | Mapping[Hashable, Collection[object]]
"""A frame or an array of any library, or columns by name."""

_ABSENT = {"", "?"}
_NO_COLUMN, _UNKNOWN_ROW = -1, -2


def one_hot(frame: TableLike) -> BitMatrix:
    """Give each value of each categorical column of a frame its own column, named "column=value".

    A column that is Boolean already (0/1, true/false, yes/no, y/n) stays one column. A missing
    value, a blank or "?" makes all the cells of its column unknown.

    Parameters
    ----------
    frame : pandas or Polars frame, NumPy or CuPy array, or a mapping from names to columns
        The result is on the GPU if the input is.

    Returns
    -------
    BitMatrix
        With labelled columns.

    Examples
    --------
    >>> import gpubmf
    >>> X = gpubmf.one_hot({"legs": [4, 2, 4], "flies": ["no", "yes", "no"]})
    >>> X.column_labels, X.to_array().astype(int).tolist()
    (('legs=2', 'legs=4', 'flies'), [[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    """
    import pandas as pd

    anchor = _device_array(frame)
    try:
        frame = pd.DataFrame(_on_host(frame))
    except (TypeError, ValueError) as error:
        raise InputError(f"one_hot takes a table: {error}") from None
    columns = [column.convert_dtypes() for _, column in frame.items()]
    matrix = encode(frame.columns.tolist(), columns, len(frame))
    is_default_index = frame.index.equals(pd.RangeIndex(len(frame)))
    matrix = matrix.replace(row_labels=range(len(frame)) if is_default_index else frame.index)
    return matrix if anchor is None else matrix.beside(anchor)


def _device_array(table: TableLike) -> Array | None:
    """The table, or one of its columns, if that is on a GPU."""
    parts = table.values() if isinstance(table, Mapping) else [table]
    return next(filter(on_gpu, parts), None)


def _on_host(table: TableLike) -> TableLike:
    """A table or a column in a form that pandas takes."""
    if hasattr(table, "get_columns"):  # Polars
        return {column.name: column.to_list() for column in table.get_columns()}
    if isinstance(table, Mapping):
        return {name: _on_host(column) for name, column in table.items()}
    return to_host(table) if on_gpu(table) else table


def encode(
    names: Sequence[Hashable],
    columns: Sequence[Collection[object]],
    n: int,
    threshold: Threshold = None,
) -> BitMatrix:
    """With a `threshold`, columns of numbers are compared with it, and not taken as categories."""
    import pandas as pd

    labels: list[Hashable] = []
    encoded = []
    thresholds = _thresholds_of(names, threshold)
    for name, column, own_threshold in zip(names, columns, thresholds, strict=True):
        codes, values = pd.factorize(pd.Series(column))
        texts = [str(value).strip() for value in values]
        own_labels, places = _columns_for(name, texts, own_threshold)
        # pandas gives a missing value the code -1, which picks the last place.
        place_of_row = np.array([*places, _UNKNOWN_ROW])[codes]
        encoded.append((slice(len(labels), len(labels) + len(own_labels)), place_of_row))
        labels += own_labels

    shape = n, len(labels)
    ones, hidden = empty_rows(shape[::-1]), empty_rows(shape[::-1])
    for span, place_of_row in encoded:
        with_one = np.flatnonzero(place_of_row >= 0)
        set_cells(ones, span.start + place_of_row[with_one], with_one)
        unknown = np.flatnonzero(place_of_row == _UNKNOWN_ROW)
        if len(unknown):
            hidden[span] = line_of(unknown, n, hidden)
    missing = BitMatrix(shape, columns=hidden) if hidden.any() else None
    return BitMatrix(shape, columns=ones, column_labels=labels, missing=missing)


def _thresholds_of(names: Sequence[Hashable], threshold: Threshold) -> list[float | None]:
    """Thresholds that go by name may leave out the columns that are categories."""
    if not isinstance(threshold, ColumnThresholds):
        return [threshold] * len(names)
    if threshold.labels is None or is_default(threshold.labels):
        return threshold.matched(None, len(names)).tolist()
    of_name = dict(zip(map(str, threshold.labels), threshold.values.tolist(), strict=True))
    if strangers := set(of_name).difference(map(str, names)):
        raise InputError(f"threshold= names {min(strangers)!r}, which is no column")
    return [of_name.get(str(name)) for name in names]


def _columns_for(
    name: Hashable, texts: list[str], threshold: float | None
) -> tuple[list[Hashable], list[int]]:
    """The labels that a column with these values gets, and which of them each value sets."""
    kinds = [meaning(text, threshold) for text in texts]
    letters = [text for text in texts if len(text) == 1 and text.isalpha()]
    # The letters t, f, y, n and x are truth values in their own pairs only.
    if STRAYS.isdisjoint(kinds) and len(spellings(letters)) <= 1:
        blank = _UNKNOWN_ROW if ZERO in kinds else _NO_COLUMN
        place = {ONE: 0, ZERO: _NO_COLUMN, BELOW: _NO_COLUMN, BLANK: blank, UNKNOWN: _UNKNOWN_ROW}
        return [name], [place[kind] for kind in kinds]
    categories = sorted(set(texts) - _ABSENT, key=lambda text: (number(text) or 0, text))
    position = {text: at for at, text in enumerate(categories)}
    labels: list[Hashable] = [f"{name}={text}" for text in categories]
    return labels, [position.get(text, _UNKNOWN_ROW) for text in texts]
