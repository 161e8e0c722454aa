"""Some columns of a long file, through the parser of pandas."""

import io
from collections.abc import Callable, Iterator, Mapping
from typing import IO

import numpy as np

from gpubmf.io.delimited import (
    NOTHING,
    STAND_IN,
    WHITE_SPACE,
    Delimited,
    Record,
    is_blank,
    needs_stand_in,
)

_CHUNK_FIELDS = 1 << 22
_FIELD_TYPES = "S16", "S48", "object"
"""Bytes of a fixed size are compared eight at a time, and need no Python object for each field."""

Coder = Callable[[str], int]


class Lines:
    """The records from `first_line` on. Each has `needed` fields, and blanks past `width`."""

    def __init__(self, source: Delimited, first_line: int, needed: int, width: int) -> None:
        self.source = source
        self.first_line = first_line
        self.needed = needed
        self.width = width

    def __iter__(self) -> Iterator[Record]:
        """Slowly, but with line numbers: this serves to name the line of a fault."""
        for record in self.source.records(self.first_line):
            if is_blank(record.fields):
                continue
            if len(record.fields) < self.needed or not is_blank(record.fields[self.width :]):
                cause = f"it has {len(record.fields)} fields, where {self.width} are expected"
                raise self.source.error(cause, record.line)
            yield record

    def check(self) -> None:
        for _ in self:
            pass

    def coded(self, coders: Mapping[int, Coder]) -> list[np.ndarray]:
        """For each position in `coders`, the code of that field on every line.

        A coder sees the texts in order of first appearance.
        """
        import pandas as pd

        try:
            for dtype in _FIELD_TYPES:
                if (columns := self._coded_as(dtype, coders)) is not None:
                    return columns
        except pd.errors.ParserError as error:
            self.check()
            raise self.source.error(f"{error}; is a quotation mark left open?") from None
        raise AssertionError("the last type holds a field of any length")

    def _coded_as(self, dtype: str, coders: Mapping[int, Coder]) -> list[np.ndarray] | None:
        """None if a field is too long for `dtype`."""
        parts = {at: [np.zeros(0, dtype=np.int32)] for at in coders}
        may_be_ragged = False
        for chunk in self._chunks(dict.fromkeys(coders, dtype)):
            if any(_may_be_cut(chunk[at]) for at in coders):
                return None
            for at, coder in coders.items():
                parts[at].append(self._code(chunk[at], coder))
            # pandas fills a short line up with blanks.
            may_be_ragged |= not _is_filled(chunk[self.needed - 1]).all()
            may_be_ragged |= any(_is_filled(column).any() for column in chunk[self.width :])
        if may_be_ragged:
            self.check()
        return [np.concatenate(part) for part in parts.values()]

    def _chunks(self, wanted: dict[int, str]) -> Iterator[list[np.ndarray]]:
        """Every column of some lines. Of those not `wanted`, one byte tells if they are filled."""
        import pandas as pd

        separator = self.source.separator
        if separator == NOTHING:
            raise self.source.error("the fields of a pair list need a delimiter between them")
        if needs_stand_in(separator):
            separator = STAND_IN
        widest = max(self.width, *(len(fields) for _, fields in self.source.sample))
        dtypes = dict.fromkeys(range(widest + 1), "S1") | wanted
        with self.source.open() as file:
            for _ in range(self.first_line - 1):
                file.readline()
            frames = pd.read_csv(
                _ForParser(self.source, file),
                sep=r"\s+" if separator == WHITE_SPACE else separator,
                names=list(dtypes),
                index_col=False,
                dtype=dtypes,
                na_filter=False,
                skipinitialspace=True,
                chunksize=_CHUNK_FIELDS // widest + 1,
            )
            for frame in frames:
                yield [np.ascontiguousarray(frame[at], dtype) for at, dtype in dtypes.items()]

    def _code(self, column: np.ndarray, coder: Coder) -> np.ndarray:
        numbers, texts = _factorize(column)
        if needs_stand_in(self.source.separator):
            texts = [text.replace(STAND_IN, self.source.separator) for text in texts]
        return np.fromiter(map(coder, texts), np.int32, len(texts))[numbers]


def _factorize(column: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A number for each field, and the distinct texts in order of first appearance."""
    import pandas as pd

    if column.dtype == object:
        numbers, texts = pd.factorize(column)
        return numbers, texts.tolist()
    first, *later = column.view(np.uint64).reshape(len(column), column.itemsize // 8).T
    numbers, distinct = pd.factorize(first)
    for words in filter(np.any, later):
        word_numbers, distinct_words = pd.factorize(words)
        numbers, distinct = pd.factorize(numbers * len(distinct_words) + word_numbers)
    example = np.zeros(len(distinct), dtype=np.int64)
    example[numbers] = np.arange(len(numbers))
    return numbers, [field.decode() for field in column[example].tolist()]


def _may_be_cut(column: np.ndarray) -> bool:
    """Whether a field of fixed size is full to its last byte."""
    size = column.itemsize
    return column.dtype != object and bool(column.view(np.uint8)[size - 1 :: size].any())


def _is_filled(column: np.ndarray) -> np.ndarray:
    if column.dtype == object:
        return column.astype(bool)
    return column.view(np.uint8)[:: column.itemsize] != 0


class _ForParser(io.TextIOBase):
    """A file's text in whole lines, with no zero byte, and with a delimiter of one byte."""

    def __init__(self, source: Delimited, file: IO[str]) -> None:
        self._source = source
        self._file = file

    def read(self, size: int | None = -1, /) -> str:
        text = self._file.read(size or -1) + self._file.readline()
        self._source.check_text(text)
        separator = self._source.separator
        return text.replace(separator, STAND_IN) if needs_stand_in(separator) else text
