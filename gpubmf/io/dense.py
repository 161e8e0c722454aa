"""Dense tables, with or without labels."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpubmf.io import categories, layout
from gpubmf.io.cells import BLANK, NUMBER, ONE, TEXT, UNKNOWN, ZERO, Codes
from gpubmf.io.delimited import Delimited, Record, is_blank
from gpubmf.io.labels import to_label
from gpubmf.io.source import Source
from gpubmf.matrix.bitmatrix import BitMatrix, empty_rows

_BLOCK_CELLS = 1 << 20
_TOTALS = "total", "totals", "grand total", "sum", "summe"
_OTHER_READINGS = (
    "; pass drop= for columns that describe the row, header=True or row_labels=True for names, "
    "one_hot=True for categories, or fields= for a list of pairs"
)


def read(source: Delimited) -> BitMatrix:
    if source.has_no_columns:
        return _read_labels_alone(source)
    if source.one_hot:
        return categories.read(source)
    table = layout.find_table(source)
    has_header = layout.has_header(table.block)
    labelled = layout.has_row_labels(table.block, has_header)
    layout.note_labels(source, has_header, labelled)
    margin = layout.left_margin(table.block, has_header or labelled)
    first_cell = margin + labelled
    labels: list[str] = []

    def rows() -> Iterator[Record]:
        for line, fields in table.records(has_header):
            if margin and not is_blank(fields[:margin]):
                raise source.error("there is a value to the left of the table", line)
            if labelled:
                if not fields[margin].strip() and is_blank(fields):
                    continue
                labels.append(to_label(fields[margin]))
            yield Record(line, fields[first_cell:])

    headings = table.names()[first_cell:] if has_header else None
    codes = Codes(source.threshold, source.separator)
    cells = decode(source, rows(), codes, table.block.width - first_cell, headings)
    if not labelled and cells.writes_zeros:
        cells = cells.without_blank_rows()
    if source.threshold is not None and labels and labels[-1].lower().rstrip(":") in _TOTALS:
        raise source.error(f"the last row, {labels[-1]!r}, looks like a sum; remove or rename it")

    width = len(cells.is_blank_column)
    while width and cells.is_blank_column[width - 1] and not (headings and headings[width - 1]):
        width -= 1  # Lines that end in a delimiter.
    return cells.to_matrix(width).replace(
        row_labels=labels if labelled else None,
        column_labels=None if headings is None else map(to_label, headings[:width]),
    )


def _read_labels_alone(source: Delimited) -> BitMatrix:
    labels = []
    for line, fields in source.records():
        if not is_blank(fields[1:]):
            raise source.error("it has cells, and the header names no column", line)
        if not is_blank(fields):
            labels.append(to_label(fields[0]))
    shape = len(labels), 0
    return BitMatrix(shape, rows=empty_rows(shape), row_labels=labels, column_labels=())


class Cells(NamedTuple):
    """Decoded rows. `ones`, `unknown` and `blank` hold eight cells a byte."""

    ones: np.ndarray
    unknown: np.ndarray
    blank: np.ndarray
    is_blank_column: np.ndarray
    writes_zeros: bool

    def without_blank_rows(self) -> "Cells":
        is_filled = np.bitwise_count(self.blank).sum(axis=1) < len(self.is_blank_column)
        return self._replace(
            ones=self.ones[is_filled], unknown=self.unknown[is_filled], blank=self.blank[is_filled]
        )

    def to_matrix(self, width: int) -> BitMatrix:
        """The first `width` columns. A blank is 0, unless zeros are written out."""
        hidden = self.unknown | self.blank if self.writes_zeros else self.unknown
        missing = BitMatrix.from_octets(hidden, width)
        matrix = BitMatrix.from_octets(self.ones, width)
        return matrix.replace(missing=missing) if missing.rows.any() else matrix


def decode(
    source: Source, rows: Iterable[Record], codes: Codes, width: int, names: Sequence[str] | None
) -> Cells:
    """Decode and pack rows of `width` cells, a block at a time."""

    def coded_rows() -> Iterator[bytes]:
        for line, cells in rows:
            coded = bytes(map(codes.__getitem__, cells))
            if TEXT in coded or NUMBER in coded:
                at = coded.index(TEXT if TEXT in coded else NUMBER)
                where = f"in the column {names[at]!r}" if names else f"in cell {at + 1}"
                raise source.error(codes.complaint(cells[at], where) + _OTHER_READINGS, line)
            yield coded

    no_rows = np.zeros((0, (width + 7) // 8), dtype=np.uint8)
    parts = {ONE: [no_rows], UNKNOWN: [no_rows], BLANK: [no_rows]}
    is_blank_column = np.ones(width, dtype=bool)
    writes_zeros = False
    remaining = coded_rows()
    while some := list(itertools.islice(remaining, 1 + _BLOCK_CELLS // max(1, width))):
        block = np.frombuffer(b"".join(some), np.uint8).reshape(len(some), width)
        writes_zeros |= bool((block == ZERO).any())
        is_blank_column &= (block == BLANK).all(axis=0)
        for code, packed in parts.items():
            packed.append(np.packbits(block == code, axis=1, bitorder="little"))
    if codes.threshold_was_idle:
        raise source.idle_threshold("the cells are truth words")
    ones, unknown, blank = map(np.concatenate, parts.values())
    return Cells(ones, unknown, blank, is_blank_column, writes_zeros)
