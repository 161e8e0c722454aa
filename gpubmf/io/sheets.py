"""Workbooks and Parquet files. pandas opens them, and they are then read as the CSV they hold."""

import dataclasses
import importlib
import warnings
from typing import TYPE_CHECKING

from gpubmf.errors import needs_extra
from gpubmf.io.text.delimited import Delimited

if TYPE_CHECKING:
    import pandas as pd


def from_workbook(source: Delimited) -> Delimited:
    """The sheet that `variable=` names, or the only one that holds anything."""
    import pandas as pd

    with needs_extra("excel"):
        importlib.import_module("openpyxl")
    with source.parsing(".xlsx"), source.open_bytes() as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles that it skips.
        sheets = pd.read_excel(
            file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    names = [name for name, sheet in sheets.items() if not sheet.empty]
    wanted = [name for name in names if source.variable in (None, name)]
    if len(wanted) != 1:
        have = ", ".join(names) or "none"
        raise source.error(f"choose a sheet with variable=; the workbook has: {have}")
    source.notes.append(f"from the sheet {wanted[0]!r}")
    # Each line ends in a comma, so that an empty row is never taken for a blank header.
    # The copy joins the columns into one block, without which pandas warns on a wide sheet.
    padded = sheets[wanted[0]].copy().assign(end="")
    text = padded.to_csv(header=False, index=False, na_rep="#N/A")
    return dataclasses.replace(source, text=text, delimiter=",", variable=None)


def from_parquet(source: Delimited) -> Delimited:
    """The table, under its column names. An index that pandas has stored is its first column."""
    import pandas as pd

    with needs_extra("parquet"):
        importlib.import_module("pyarrow")
    with source.parsing("Parquet"), source.open_bytes() as file:
        frame = pd.read_parquet(file, engine="pyarrow", dtype_backend="numpy_nullable")
    is_default_index = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    for name in frame.columns:
        if frame[name].dtype == object:
            frame = frame.explode(name)  # A list becomes a line for each of its items.
        elif frame[name].hasnans and _holds_cells(frame[name]):
            frame[name] = frame[name].astype(object).where(frame[name].notna(), "?")
    text = frame.to_csv(index=not is_default_index)
    return dataclasses.replace(source, text=text, delimiter=",", header=True)


def _holds_cells(column: "pd.Series") -> bool:
    """Whether a null in it is an unknown cell, and not a blank id."""
    return column.dtype.kind in "biuf" and bool(column.dropna().astype(float).isin([0, 1]).all())
