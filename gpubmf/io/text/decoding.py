"""Rows of cells as packed bits."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpubmf.io.source import Source
from gpubmf.io.text.cells import BLANK, NUMBER, ONE, TEXT, UNKNOWN, ZERO, Codes, threshold_was_idle
from gpubmf.io.text.delimited import Record
from gpubmf.matrix.bitmatrix import BitMatrix

_BLOCK_CELLS = 1 << 20
_OTHER_READINGS = (
    "; pass drop= for columns that describe the row, header=True or row_labels=True for names, "
    "one_hot=True for categories, or fields= for a list of pairs"
)


class Decoded(NamedTuple):
    """Decoded rows. `ones`, `unknown` and `blank` hold eight cells a byte."""

    ones: np.ndarray
    unknown: np.ndarray
    blank: np.ndarray
    is_blank_column: np.ndarray
    writes_zeros: bool

    def without_blank_rows(self) -> "Decoded":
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
    source: Source, rows: Iterable[Record], codes: Sequence[Codes], names: Sequence[str] | None
) -> Decoded:
    """Decode and pack rows that have a cell for each of `codes`, a block at a time."""
    width = len(codes)
    no_rows = np.zeros((0, (width + 7) // 8), dtype=np.uint8)
    parts = {ONE: [no_rows], UNKNOWN: [no_rows], BLANK: [no_rows]}
    is_blank_column = np.ones(width, dtype=bool)
    writes_zeros = False
    remaining = _coded(source, rows, codes, names)
    rows_a_block = 1 + _BLOCK_CELLS // max(1, width)
    while some := list(itertools.islice(remaining, rows_a_block)):
        block = np.frombuffer(b"".join(some), np.uint8).reshape(len(some), width)
        writes_zeros |= bool((block == ZERO).any())
        is_blank_column &= (block == BLANK).all(axis=0)
        for code, packed in parts.items():
            packed.append(np.packbits(block == code, axis=1, bitorder="little"))
    if threshold_was_idle(codes):
        raise source.idle_threshold("the cells are truth words")
    ones, unknown, blank = map(np.concatenate, parts.values())
    return Decoded(ones, unknown, blank, is_blank_column, writes_zeros)


def _coded(
    source: Source, rows: Iterable[Record], codes: Sequence[Codes], names: Sequence[str] | None
) -> Iterator[bytes]:
    """Each row as the codes of its cells."""
    for line, cells in rows:
        coded = bytes(map(operator.getitem, codes, cells))
        if TEXT in coded or NUMBER in coded:
            at = coded.index(TEXT if TEXT in coded else NUMBER)
            where = f"in the column {names[at]!r}" if names else f"in cell {at + 1}"
            raise source.error(codes[at].complaint(cells[at], where) + _OTHER_READINGS, line)
        yield coded
