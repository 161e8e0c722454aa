"""FIMI: a line for each row, with the ids of its columns."""

import re
from collections.abc import Hashable

import numpy as np

from gpubmf import checks
from gpubmf.io.source import Source
from gpubmf.io.text.cells import Ids
from gpubmf.io.text.labels import to_label
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.labels import Labels

_COMMENT = re.compile(r"^[ \t]*[#%@].*\n", re.MULTILINE)
_ITEM_NAME = re.compile(r"^@ITEM=([0-9]{1,18})=(.*)", re.MULTILINE)
_EMPTY_LINE = re.compile(r"^[ \t]*\n", re.MULTILINE)
_FIRST_WORD = re.compile(r"^[ \t]*([^ \t\n]+)", re.MULTILINE)
_WORD = re.compile(r"[^ \t\n]+")
_ID = re.compile(r"[0-9]{1,18}")
_WITHOUT_IDS = str.maketrans("", "", "0123456789 \t\n")
_ID_LIMIT = 10**18
_LINE_END = -1
_BLOCK_CHARACTERS = 1 << 22


def read(source: Source) -> BitMatrix:
    """An empty line is an empty row, except at the end of the file.

    Lines that start with #, % or @ are comments, but SPMF's ``@ITEM=1=milk`` names a column.
    """
    tokens, row_names, item_names = _scan(source)
    ends = np.flatnonzero(tokens == _LINE_END)
    lengths = np.diff(ends, prepend=-1) - 1
    ids = tokens[tokens != _LINE_END]
    if source.row_labels:
        source.notes.append("with row labels")
        row_ids = Ids()
        row_of_line = np.array([row_ids[name] for name in row_names], dtype=np.int64)
        rows = np.repeat(row_of_line, lengths)
        row_labels, n = list(row_ids.positions), len(row_ids.positions)
    else:
        rows = np.repeat(np.arange(len(ends)), lengths)
        row_labels, n = None, int(rows[-1]) + 1 if len(rows) else 0

    column_labels: Labels = None
    if source.n_columns is None:
        occurring, columns = _number_in_order(ids)
        column_labels, m = occurring.tolist(), len(occurring)
    else:
        columns, m = ids, _checked_width(source, rows, ids)
    matrix = BitMatrix.from_coordinates((n, m), rows, columns)
    if item_names:
        source.notes.append("with the names in its @ITEM lines")
        column_labels = [item_names.get(item, item) for item in column_labels or range(m)]
    return matrix.replace(row_labels=row_labels, column_labels=column_labels)


def _scan(source: Source) -> tuple[np.ndarray, list[str], dict[Hashable, str]]:
    """The ids, with _LINE_END after each line; the lines' labels; and the names of items."""
    parts = [np.zeros(0, dtype=np.int64)]
    row_names: list[str] = []
    item_names: dict[Hashable, str] = {}
    line = 1
    with source.open() as file:
        while block := file.read(_BLOCK_CHARACTERS) + file.readline():
            block = text = block.removesuffix("\n") + "\n"
            if text.translate(_WITHOUT_IDS):
                item_names |= {int(item): to_label(name) for item, name in _ITEM_NAME.findall(text)}
                text = _COMMENT.sub("", text)
            if source.row_labels:
                row_names += _FIRST_WORD.findall(text)
                text = _FIRST_WORD.sub("", _EMPTY_LINE.sub("", text))
            if text.translate(_WITHOUT_IDS):
                raise _first_bad_id(source, block, line)
            parts.append(np.fromstring(text.replace("\n", f" {_LINE_END} "), np.int64, sep=" "))
            if parts[-1].max(initial=0) >= _ID_LIMIT:
                raise _first_bad_id(source, block, line)
            line += block.count("\n")
    return np.concatenate(parts), row_names, item_names


def _first_bad_id(source: Source, block: str, first_line: int) -> Exception:
    lines = _COMMENT.sub("\n", block).split("\n")
    line, word = next(
        (line, word)
        for line, text in enumerate(lines, first_line)
        for word in _WORD.findall(text)[bool(source.row_labels) :]
        if not _ID.fullmatch(word)
    )
    cause = f"{word[:40]!r} is not a column id, a whole number of up to 18 digits"
    return source.error(cause, line)


def _number_in_order(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids that occur, ascending, and the position of each of `ids` among them."""
    if ids.max(initial=0) < 4 * len(ids):  # Counting is quicker than sorting, and fits.
        occurs = np.bincount(ids) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[ids]
    return np.unique(ids, return_inverse=True)


def _checked_width(source: Source, rows: np.ndarray, ids: np.ndarray) -> int:
    m = checks.whole("n_columns", source.n_columns)
    if (ids >= m).any():
        first = int((ids >= m).argmax())
        cause = f"row {rows[first] + 1} has the id {ids[first]}"
        raise source.error(f"{cause}, and n_columns={m} admits 0 to {m - 1}")
    return m
