"""A pair list as a matrix."""

import numpy as np

from gpubmf.io.formats.pairs import header
from gpubmf.io.formats.pairs.entries import Entries, read_entries, split_lists
from gpubmf.io.formats.pairs.sizes import all_ids, declared_sizes
from gpubmf.io.formats.pairs.values import cell_codes
from gpubmf.io.text.bulk import BulkReader
from gpubmf.io.text.cells import BELOW, BLANK, NO_ID, ONE, UNKNOWN, ZERO
from gpubmf.io.text.delimited import Delimited
from gpubmf.io.text.headers import Block, find_block, note_title
from gpubmf.io.text.labels import to_heading
from gpubmf.kernels.words import coordinates, full
from gpubmf.matrix.bitmatrix import BitMatrix, with_headings
from gpubmf.matrix.labels import positions_of


def read(source: Delimited) -> BitMatrix:
    """A line whose column is blank is a row without ones, and the other way round."""
    sizes = declared_sizes(source)
    block = Block(source, source.sample[2:], 2) if sizes else find_block(source)
    wanted = header.wanted_fields(block)
    if source.threshold is not None and len(wanted) == 2:
        raise source.idle_threshold("no value is read; name a third field, the value, in fields=")
    source.note_separator()
    if sizes:
        source.notes.append("below its two sizes")
    else:
        note_title(block)

    reader = _reader_for(block, wanted)
    entries = read_entries(reader, wanted)
    has_header = header.starts_with_header(block, wanted, entries)
    header.note_fields(block, wanted, has_header)
    if has_header:
        entries = header.without_header(entries, is_repeatable=not block.has_own_header)
    if source.split is not None:
        entries = split_lists(source, entries)
    if sizes:
        entries = _with_ids(
            entries,
            all_ids(source, entries.row_labels, sizes[0], "row"),
            all_ids(source, entries.column_labels, sizes[1], "column"),
        )
    elif has_header and block.has_own_header:
        entries = _with_ids(
            entries, _in_order(entries.row_labels), _in_order(entries.column_labels)
        )
    if entries.values is not None:
        entries = entries._replace(values=cell_codes(reader, wanted, entries))

    matrix = _to_matrix(source, _whole_pairs(reader, wanted, entries))
    if not has_header:
        return matrix
    row, column = (to_heading(block.first[at]) for at in wanted[:2])
    return with_headings(matrix, row, column)


def _reader_for(block: Block, wanted: list[int]) -> BulkReader:
    width = block.width if block.source.fields else max(wanted) + 1
    last_filled = min(width - 1, block.used[-1])
    return BulkReader(block.source, block.line, needed=max(*wanted, last_filled) + 1, width=width)


def _in_order(labels: list[str]) -> list[str]:
    """The labels in order, if they are the positions that stand in for a matrix's labels."""
    positions = [str(at) for at in range(len(labels))]
    return positions if set(labels) == set(positions) else labels


def _with_ids(entries: Entries, row_labels: list[str], column_labels: list[str]) -> Entries:
    """The same entries under longer or reordered lists of labels."""

    def moved(positions: np.ndarray, old: list[str], new: list[str]) -> np.ndarray:
        if old == new:
            return positions
        # The last place is the one that NO_ID picks.
        return np.append(positions_of(old, new, "id"), NO_ID).astype(np.int32)[positions]

    return entries._replace(
        rows=moved(entries.rows, entries.row_labels, row_labels),
        columns=moved(entries.columns, entries.column_labels, column_labels),
        row_labels=row_labels,
        column_labels=column_labels,
    )


def _whole_pairs(reader: BulkReader, wanted: list[int], entries: Entries) -> Entries:
    """The entries that have both ids.

    A column without a row is an empty column. If it has ones too, a row's id is missing.
    """
    has_row, has_column = entries.rows != NO_ID, entries.columns != NO_ID
    if not has_row.all():
        without_row = entries.columns[has_column & ~has_row]
        if np.isin(entries.columns[has_row], without_row).any():
            row, column = wanted[:2]
            line = next((r.line for r in reader if r.field(column) and not r.field(row)), None)
            raise reader.source.error("the row's id is blank; repeat it on each of its lines", line)
    is_pair = has_row & has_column
    return entries if is_pair.all() else entries.select(is_pair)


def _to_matrix(source: Delimited, entries: Entries) -> BitMatrix:
    """The values of `entries`, if it has any, are the codes of cells by now."""
    shape = len(entries.row_labels), len(entries.column_labels)
    if entries.values is None:
        ones = BitMatrix.from_coordinates(shape, entries.rows, entries.columns)
        hidden = ~ones.rows & full(shape[1], ones.rows) if source.unlisted == "unknown" else None
    else:
        ones, hidden = _ones_and_unknown(source, shape, entries, entries.values)
    missing = BitMatrix(shape, rows=hidden) if hidden is not None and hidden.any() else None
    return ones.replace(
        row_labels=entries.row_labels, column_labels=entries.column_labels, missing=missing
    )


def _ones_and_unknown(
    source: Delimited, shape: tuple[int, int], entries: Entries, codes: np.ndarray
) -> tuple[BitMatrix, np.ndarray]:
    def cells_with(*wanted: int) -> BitMatrix:
        chosen = np.isin(codes, wanted)
        return BitMatrix.from_coordinates(shape, entries.rows[chosen], entries.columns[chosen])

    ones, zeros = cells_with(ONE), cells_with(ZERO, BELOW)
    for i, j in zip(*coordinates(ones.rows & zeros.rows), strict=True):
        pair = f"{entries.row_labels[i]!r}, {entries.column_labels[j]!r}"
        raise source.error(f"the pair {pair} counts as 1 on one line and as 0 on another")
    has_no_value = ~(ones.rows | zeros.rows)
    if source.unlisted == "unknown":
        return ones, has_no_value & full(shape[1], has_no_value)
    writes_zeros = (codes == ZERO).any()
    unknown = cells_with(UNKNOWN, BLANK) if writes_zeros else cells_with(UNKNOWN)
    return ones, has_no_value & unknown.rows
