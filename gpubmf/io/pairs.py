"""Pair lists: a line for each one, with its row, its column and perhaps its value. Ids are text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpubmf.io import layout
from gpubmf.io.cells import (
    BELOW,
    BLANK,
    NO_ID,
    ONE,
    STRAYS,
    TEXT,
    UNKNOWN,
    ZERO,
    Codes,
    Ids,
    is_whole,
    meaning,
    number,
)
from gpubmf.io.columns import Coder, Lines
from gpubmf.io.delimited import Delimited, Record
from gpubmf.io.headers import Block, are_headings, find_block, is_heading, note_title
from gpubmf.io.labels import is_verbatim, to_label
from gpubmf.kernels.devices import require_memory
from gpubmf.kernels.words import coordinates
from gpubmf.matrix.bitmatrix import BitMatrix

_DIGITS = re.compile(r"\d+")
_IDS_TO_COMPARE = 1000
_BYTES_OF_A_LABEL = 200


class Entries(NamedTuple):
    """For each line, the position of its row and of its column, and the code of its value."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray | None
    row_labels: list[str]
    column_labels: list[str]

    def select(self, chosen: np.ndarray) -> "Entries":
        values = None if self.values is None else self.values[chosen]
        return self._replace(rows=self.rows[chosen], columns=self.columns[chosen], values=values)


def read(source: Delimited) -> BitMatrix:
    """A line whose column is blank is a row without ones, and the other way round."""
    sizes = _declared_sizes(source)
    block = Block(source, source.sample[2:], 2) if sizes else find_block(source)
    wanted = wanted_fields(block)
    if source.threshold is not None and len(wanted) == 2:
        raise source.idle_threshold("no value is read; name a third field, the value, in fields=")
    source.note_separator()
    if sizes:
        source.notes.append("below its two sizes")
    else:
        note_title(block)

    width = block.width if source.fields else max(wanted) + 1
    lines = Lines(source, block.line, max(*wanted, min(width - 1, block.used[-1])) + 1, width)
    codes = Codes(source.threshold, source.separator)
    entries = _read_entries(lines, wanted, codes)
    has_header = _has_header(block, wanted, entries)
    _note_fields(block, wanted, has_header)
    if has_header:
        entries = _without_header(entries, is_repeatable=not block.has_own_header)
    if source.split is not None:
        entries = _split_lists(source, entries)
    if entries.values is not None:
        _check_values(lines, wanted[2], codes, entries, has_header)
    _check_blank_rows(lines, wanted, entries)

    matrix = _to_matrix(source, entries)
    if sizes:
        rows = _all_ids(source, entries.row_labels, sizes[0], "row")
        columns = _all_ids(source, entries.column_labels, sizes[1], "column")
        return matrix.reindex(rows=rows, columns=columns)
    if has_header and block.has_own_header:
        return matrix.reindex(
            rows=_as_positions(entries.row_labels), columns=_as_positions(entries.column_labels)
        )
    return matrix


def wanted_fields(block: Block) -> list[int]:
    """The positions of the row, the column and, if there is one, the value."""
    source = block.source
    if source.fields is None:
        filled = [at for at, text in enumerate(block.records[0].fields) if text]
        if len(filled) > 2:
            first = ", ".join(block.records[0].fields)[:200]
            raise source.error(f"name the two that matter with fields=: {first}", block.line)
        if len(filled) == 2:
            return filled
        return block.used if len(block.used) == 2 else [0, 1]
    headings = [to_label(text) for text in block.first]
    wanted = [source.position_of(field, headings, block.line) for field in source.fields]
    if len(set(wanted)) < len(wanted):
        raise source.error(f"fields= names one field twice: {tuple(source.fields)}")
    return wanted


def _declared_sizes(source: Delimited) -> tuple[int, int] | None:
    """The numbers of rows and columns, which role miners put on two lines above the pairs."""
    opening = [list(filter(None, fields)) for _, fields in source.sample[:3]]
    if [len(fields) for fields in opening] != [1, 1, 2] or len(source.sample[2].fields) != 2:
        return None
    n, m = opening[0][0], opening[1][0]
    are_sizes = all(map(is_whole, (n, m))) and len(source.sample[0].fields) == 1
    return (int(n), int(m)) if are_sizes else None


def _read_entries(lines: Lines, wanted: list[int], codes: Codes) -> Entries:
    source = lines.source
    row_ids, column_ids = Ids(), Ids()
    coders: list[Coder] = [row_ids.__getitem__, column_ids.__getitem__, codes.__getitem__]
    rows, columns, *values = lines.coded(dict(zip(wanted, coders, strict=False)))
    for text in (*row_ids, *([] if source.split == "\n" else column_ids)):
        if "\n" in text and not is_verbatim(text):
            line = next((r.line for r in lines if text in r.fields), None)
            raise source.error(f"a quotation mark is left open at {text[:40]!r}", line)
    labels = list(row_ids.positions), list(column_ids.positions)
    return Entries(rows, columns, values[0] if values else None, *labels)


def _has_header(block: Block, wanted: list[int], entries: Entries) -> bool:
    """Whether the first line is a header, on evidence for it or against it.

    For it: each of its ids is a usual heading, or is text above numbers; or its value is text.
    Against it: an id recurs below, or differs from another in its digits only.
    """
    told = layout.told_of_header(block.source)
    if told is not None:
        return told
    if block.has_own_header or block.lacks_corner:
        return True
    if entries.values is not None and len(entries.values):
        return bool(entries.values[0] == TEXT)
    row, column = (_field(block.records[0], at) for at in wanted[:2])
    if not (row and column):
        return bool(block.has_blank_corner and block.width > 2)

    is_other = (entries.rows != 0) | (entries.columns != 0)
    recurs = bool(((entries.rows == 0) | (entries.columns == 0))[is_other].any())
    other_rows = entries.row_labels[1:_IDS_TO_COMPARE]
    other_columns = entries.column_labels[1:_IDS_TO_COMPARE]
    if are_headings(row, column):
        if not recurs:
            return True
    elif recurs or _is_like(row, other_rows) or _is_like(column, other_columns):
        return False
    elif _stands_out(row, other_rows) and _stands_out(column, other_columns):
        return True
    elif not is_other.any() and _DIGITS.search(row + column):
        return False
    raise layout.header_question(block, "a pair")


def _field(record: Record, at: int) -> str:
    return record.fields[at].strip() if at < len(record.fields) else ""


def _is_like(text: str, others: Sequence[str]) -> bool:
    pattern = _DIGITS.sub("0", text)
    return "0" in pattern and any(_DIGITS.sub("0", other) == pattern for other in others)


def _stands_out(text: str, others: Sequence[str]) -> bool:
    is_above_numbers = bool(others) and all(number(other) is not None for other in others)
    return is_heading(text) or (is_above_numbers and meaning(text) not in (ZERO, ONE))


def _note_fields(block: Block, wanted: list[int], has_header: bool) -> None:
    notes = block.source.notes
    notes.append("with a header" if has_header else "with no header")
    for at, part in zip(wanted, ("rows", "columns", "values"), strict=False):
        name = repr(_field(block.records[0], at)) if has_header else f"field {at}"
        notes.append(f"{part} from {name}")


def _without_header(entries: Entries, is_repeatable: bool) -> Entries:
    """Take out the first line and, since joined exports repeat their header, lines equal to it.

    If a heading is also an id, such a line may be a pair, and it stays.
    """
    if not len(entries.rows):
        return entries
    is_header = (entries.rows == entries.rows[0]) & (entries.columns == entries.columns[0])
    shares_a_field = (entries.rows == entries.rows[0]) | (entries.columns == entries.columns[0])
    if not is_repeatable or shares_a_field[~is_header].any():
        is_header[1:] = False
    kept = entries.select(~is_header)
    rows, row_labels = _without_first_id(kept.rows, entries.rows[0], entries.row_labels)
    columns, column_labels = _without_first_id(
        kept.columns, entries.columns[0], entries.column_labels
    )
    return Entries(rows, columns, kept.values, row_labels, column_labels)


def _without_first_id(
    positions: np.ndarray, heading: int, labels: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Number the ids as if the heading, which has position 0 unless blank, had not come first."""
    if heading == NO_ID:
        return positions, labels
    is_id = positions == heading
    if not is_id.any():
        return positions - (positions > 0), labels[1:]
    place = int(positions[: is_id.argmax()].max(initial=0))
    moved = np.where(is_id, place, positions - ((positions > 0) & (positions <= place)))
    return moved, [*labels[1 : place + 1], labels[0], *labels[place + 1 :]]


def _split_lists(source: Delimited, entries: Entries) -> Entries:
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


def _check_values(lines: Lines, at: int, codes: Codes, entries: Entries, has_header: bool) -> None:
    if np.isin(np.asarray(entries.values), list(STRAYS)).any():
        records = iter(lines)
        header = next(records).fields if has_header else None
        line, fields = next(
            r for r in records if codes[r.fields[at]] in STRAYS and r.fields != header
        )
        raise lines.source.error(codes.complaint(fields[at], "in the value field"), line)
    if codes.threshold_was_idle:
        raise lines.source.idle_threshold("the values are truth words")


def _check_blank_rows(lines: Lines, wanted: list[int], entries: Entries) -> None:
    """A column without a row is an empty column. If it has ones too, a row's id is missing."""
    has_no_row = entries.rows == NO_ID
    if not has_no_row.any():
        return
    doubtful = np.intersect1d(entries.columns[has_no_row], entries.columns[~has_no_row])
    if (doubtful != NO_ID).any():
        row, column = wanted[:2]
        line = next((r.line for r in lines if _field(r, column) and not _field(r, row)), None)
        raise lines.source.error("the row's id is blank; repeat it on each of its lines", line)


def _to_matrix(source: Delimited, entries: Entries) -> BitMatrix:
    shape = len(entries.row_labels), len(entries.column_labels)
    is_pair = (entries.rows != NO_ID) & (entries.columns != NO_ID)
    rows, columns, values, row_labels, column_labels = (
        entries if is_pair.all() else entries.select(is_pair)
    )
    if values is None:
        matrix = BitMatrix.from_coordinates(shape, rows, columns)
        return matrix.replace(row_labels=row_labels, column_labels=column_labels)

    def cells_with(*codes: int) -> BitMatrix:
        chosen = np.isin(values, codes)
        return BitMatrix.from_coordinates(shape, rows[chosen], columns[chosen])

    ones, zeros = cells_with(ONE), cells_with(ZERO, BELOW)
    for i, j in zip(*coordinates(ones.rows & zeros.rows), strict=True):
        pair = f"{row_labels[i]!r}, {column_labels[j]!r}"
        raise source.error(f"the pair {pair} counts as 1 on one line and as 0 on another")
    unknown = cells_with(UNKNOWN, BLANK) if (values == ZERO).any() else cells_with(UNKNOWN)
    hidden = unknown.rows & ~(ones.rows | zeros.rows)
    missing = BitMatrix(shape, rows=hidden) if hidden.any() else None
    return ones.replace(row_labels=row_labels, column_labels=column_labels, missing=missing)


def _as_positions(labels: list[str]) -> list[str] | None:
    """The labels in order, if they are the positions that stand in for a matrix's labels."""
    positions = [str(at) for at in range(len(labels))]
    return positions if labels != positions and set(labels) == set(positions) else None


def _all_ids(source: Delimited, labels: list[str], size: int, axis: str) -> list[str]:
    """The ids that occur, with those of the empty lines that a declared size implies."""
    first = 0 if "0" in labels else 1
    is_numbered = all(
        is_whole(label) and label == str(int(label)) and int(label) < first + size
        for label in labels
    )
    if is_numbered:
        require_memory(_BYTES_OF_A_LABEL * size, f"naming {size:,} {axis}s")
        return [str(at) for at in range(first, first + size)]
    if len(labels) != size:
        cause = f"it declares {size:,} {axis}s, and its {len(labels):,} ids do not fit that"
        raise source.error(cause, source.sample[0].line)
    return labels
