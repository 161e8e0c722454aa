"""A table of any library as a pandas frame."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from gpubmf.errors import InputError
from gpubmf.kernels.devices import Array, on_gpu, to_host

if TYPE_CHECKING:
    import pandas as pd

type TableLike = Array | Mapping[Hashable, Collection[object]] | Sequence[Sequence[object]]
"""A frame or an array of any library, columns by name, or a list of lines."""


def as_frame(table: TableLike, caller: str) -> "pd.DataFrame":
    import pandas as pd

    try:
        return pd.DataFrame(_on_host(table))
    except (TypeError, ValueError) as error:
        raise InputError(f"{caller} takes a table: {error}") from None


def device_array(table: TableLike) -> Array | None:
    """The table, or one of its columns, if that is on a GPU."""
    parts = table.values() if isinstance(table, Mapping) else [table]
    return next(filter(on_gpu, parts), None)


def _on_host(table: TableLike) -> TableLike:
    """A table or a column in a form that pandas takes."""
    if hasattr(table, "get_columns"):  # Polars
        return {column.name: column.to_list() for column in table.get_columns()}
    if isinstance(table, Mapping):
        return {name: _on_host(column) for name, column in table.items()}
    if isinstance(table, set | frozenset):
        return sorted(table, key=str)  # A set's own order differs from run to run.
    return to_host(table) if on_gpu(table) else table
