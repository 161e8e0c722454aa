"""Rows that list their items, as the coordinates of a matrix."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import NamedTuple

import numpy as np

from gpubmf.errors import InputError


class Items(NamedTuple):
    shape: tuple[int, int]
    rows: np.ndarray
    columns: np.ndarray
    names: tuple[Hashable, ...]
    """The item of each column."""


def number_items(rows: Iterable[Iterable[Hashable]]) -> Items:
    """Give each item a column, in the order of first appearance."""
    column_of: dict[Hashable, int] = {}
    columns, sizes = [], []
    for position, row in enumerate(rows):
        if isinstance(row, str | bytes | Mapping) or not isinstance(row, Iterable):
            raise InputError(f"row {position} is a {type(row).__name__}, not a list of items")
        if isinstance(row, Set):
            row = sorted(row, key=str)  # A set's own order differs from run to run.
        items = row.tolist() if hasattr(row, "tolist") else list(row)
        try:
            columns += [column_of.setdefault(item, len(column_of)) for item in items]
        except TypeError as error:
            raise InputError(f"row {position} holds what cannot name an item: {error}") from None
        sizes.append(len(items))
    _require_names(column_of)
    in_row = np.repeat(np.arange(len(sizes)), np.array(sizes, dtype=np.int64))
    shape = len(sizes), len(column_of)
    return Items(shape, in_row, np.array(columns, dtype=np.int64), tuple(column_of))


def _require_names(items: Iterable[Hashable]) -> None:
    import pandas as pd

    for item in items:
        if pd.isna(item) is True:
            raise InputError(f"{item} is no item; leave blanks out of the lists")
