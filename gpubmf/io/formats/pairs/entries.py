"""The lines of a pair list as arrays of positions."""

from typing import NamedTuple

import numpy as np

from gpubmf.io.text.bulk import BulkReader, Column
from gpubmf.io.text.cells import NO_ID, Ids
from gpubmf.io.text.delimited import Delimited
from gpubmf.io.text.labels import are_tidy, is_verbatim


class Entries(NamedTuple):
    """For each line, where its row, its column and its value stand in the three lists of texts."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray | None
    row_labels: list[str]
    column_labels: list[str]
    value_texts: list[str]

    def select(self, chosen: np.ndarray | slice) -> "Entries":
        values = None if self.values is None else self.values[chosen]
        return self._replace(rows=self.rows[chosen], columns=self.columns[chosen], values=values)


def read_entries(reader: BulkReader, wanted: list[int]) -> Entries:
    """`wanted` holds the positions of the fields for the row, the column and any value."""
    row, column, *value = reader.columns(wanted)
    _refuse_line_ends(reader, row.texts)
    if reader.source.split != "\n":
        _refuse_line_ends(reader, column.texts)
    rows, row_labels = _as_ids(row)
    columns, column_labels = _as_ids(column)
    values, value_texts = value[0] if value else (None, [])
    return Entries(rows, columns, values, row_labels, column_labels, value_texts)


def _refuse_line_ends(reader: BulkReader, texts: list[str]) -> None:
    for text in texts:
        if "\n" in text and not is_verbatim(text):
            line = next((record.line for record in reader if text in record.fields), None)
            raise reader.source.error(f"a quotation mark is left open at {text[:40]!r}", line)


def _as_ids(column: Column) -> tuple[np.ndarray, list[str]]:
    """Texts that differ in spaces or in the form of accents are one id, and a blank is none."""
    if are_tidy(column.texts):
        return column.positions, column.texts
    ids = Ids()
    id_of_text = np.array([ids[text] for text in column.texts], dtype=np.int32)
    return id_of_text[column.positions], list(ids.positions)


def split_lists(source: Delimited, entries: Entries) -> Entries:
    """An entry for each item of each list. Each distinct list is split once."""
    if not any(source.split in text for text in entries.column_labels if source.split):
        raise source.error(f"split={source.split!r} would have no effect: no column field has it")
    source.notes.append(f"with lists split at {source.split!r}")
    item_ids = Ids()
    lists = [
        [item_ids[item] for item in text.split(source.split)] for text in entries.column_labels
    ]
    lists.append([NO_ID])  # The last list is the one that NO_ID picks.
    items = np.array([item for some in lists for item in some])
    lengths = np.array([len(some) for some in lists])
    starts = np.cumsum(lengths) - lengths

    counts = lengths[entries.columns]
    line_of_item = np.repeat(np.arange(len(counts)), counts)
    place_in_list = np.arange(len(line_of_item)) - (np.cumsum(counts) - counts)[line_of_item]
    repeated = entries.select(line_of_item)
    columns = items[starts[repeated.columns] + place_in_list]
    return repeated._replace(columns=columns, column_labels=list(item_ids.positions))
