"""Baskets: a line for each row, with the names of its columns. RMPlib's files are of this kind."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from gpubmf.io.source import Source
from gpubmf.io.text import layout
from gpubmf.io.text.cells import NO_ID, Ids, are_distinct, is_whole
from gpubmf.io.text.delimited import Delimited, Record, is_blank
from gpubmf.io.text.headers import Block, is_heading
from gpubmf.io.text.labels import to_heading
from gpubmf.matrix.bitmatrix import BitMatrix, with_headings

_FEWEST_TO_JUDGE = 3


def read(source: Delimited) -> BitMatrix:
    if not source.sample:
        raise source.error("the file holds no baskets")
    sample = list(_items(source, source.sample))
    has_header = _has_header(source, sample)
    labelled = _has_row_labels(source, [fields for _, fields in sample[has_header:]])
    if source.split not in (None, source.separator):
        _check_split(source)
    source.note_separator()
    layout.note_labels(source, has_header, labelled)
    records = source.records(sample[0].line)
    if has_header:
        next(records)
    matrix = _from_records(source, _items(source, records), labelled)
    if has_header and labelled:
        row, *others = [to_heading(field) for field in sample[0].fields]
        return with_headings(matrix, row, others[0] if len(others) == 1 else None)
    return matrix


def read_rmp(source: Source) -> BitMatrix:
    """A user and that user's permissions on each line; lines that start with # are comments."""
    with source.open() as file:
        records = (
            Record(number, line.split())
            for number, line in enumerate(file, 1)
            if not line.lstrip().startswith("#")
        )
        matrix = _from_records(source, records, labelled=True)
    if not matrix.shape[0]:
        raise source.error("the file holds no data")
    return with_headings(matrix, "user", "permission")


def _items(source: Source, records: Iterable[Record]) -> Iterator[Record]:
    """The records, with each list that `split=` marks taken apart."""
    if source.split is None:
        yield from records
        return
    for line, fields in records:
        yield Record(line, [item.strip() for field in fields for item in field.split(source.split)])


def _check_split(source: Delimited) -> None:
    with source.open() as file:
        if not any(str(source.split) in line for line in file):
            raise source.error(f"split={source.split!r} would have no effect: no line has it")


def _recur(items: list[str]) -> bool:
    """Whether items occur twice on average, so that one which never recurs stands out."""
    return 0 < 2 * len(set(items)) <= len(items)


def _has_header(source: Delimited, sample: list[Record]) -> bool:
    if source.header is not None:
        return source.header
    first = [item for item in sample[0].fields if item]
    later = [item for _, fields in sample[1:] for item in fields if item]
    stands_out = len(sample) > _FEWEST_TO_JUDGE and _recur(later)
    if set(later).isdisjoint(first) and (stands_out or all(map(is_heading, first))):
        raise layout.header_question(Block(source, sample, len(first)), "a basket")
    return False


def _has_row_labels(source: Delimited, rows: list[list[str]]) -> bool:
    if source.row_labels is not None:
        return source.row_labels
    names = [fields[0] for fields in rows]
    items = [item for fields in rows for item in fields[1:] if item]
    look_like_ids = len(rows) > _FEWEST_TO_JUDGE and are_distinct(names)
    are_no_items = 2 * len(set(names).intersection(items)) < len(names)
    are_numbers = all(map(is_whole, names))  # The same numbers may name both rows and items.
    if look_like_ids and len(set(items)) < len(items) and (are_no_items or are_numbers):
        raise layout.labels_question(source, names, "an item")
    return False


def _from_records(source: Source, records: Iterable[Record], labelled: bool) -> BitMatrix:
    row_ids, column_ids = Ids(), Ids()
    row_of_line, lengths, columns = array("q"), array("q"), array("q")
    for line, fields in records:
        if is_blank(fields):
            continue
        text = "".join(fields)
        source.check_text(text, line)
        if "\n" in text:
            raise source.error("a quotation mark is left open", line)
        row = row_ids[fields[0]] if labelled else len(row_of_line)
        if row == NO_ID:
            raise source.error("the row has no name", line)
        items = fields[1:] if labelled else fields
        row_of_line.append(row)
        lengths.append(len(items))
        columns.extend(map(column_ids.__getitem__, items))

    i, j = np.repeat(np.array(row_of_line), np.array(lengths)), np.array(columns)
    n = len(row_ids.positions) if labelled else len(row_of_line)
    is_item = j != NO_ID
    matrix = BitMatrix.from_coordinates((n, len(column_ids.positions)), i[is_item], j[is_item])
    return matrix.replace(
        row_labels=row_ids.positions if labelled else None, column_labels=column_ids.positions
    )
