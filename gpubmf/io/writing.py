"""A matrix as a file that `read` opens again."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.io.compression import COMPRESSIONS, extension_of, packing
from gpubmf.io.files import replacing
from gpubmf.io.labels import to_field
from gpubmf.kernels.primitives import unpack
from gpubmf.kernels.words import blocks, coordinates
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import MatrixLike, as_matrix, require_known
from gpubmf.matrix.labels import Labels

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_PAIR_FIELDS = "row", "column"
_BLOCK_CELLS = 1 << 20
_NOT_IN_TEXT = re.compile("[\0\r\ud800-\udfff]")

Lines = Iterable[Sequence[str]]


def write(
    X: MatrixLike,
    path: str | PathLike[str],
    *,
    format: str = "dense",
    fields: tuple[str, str] = _PAIR_FIELDS,
) -> None:
    """Write a matrix in the form that the extension names, so that `read` gives it back.

    What the form cannot hold is refused. An existing file is replaced only by a complete one.

    Parameters
    ----------
    X : (n, m) matrix
    path : path
        ``.csv``, ``.tsv`` and ``.txt`` hold the labels as text, or else the positions. ``.npy``
        and ``.mtx`` hold no labels. ``.gz``, ``.bz2``, ``.xz`` or ``.zip`` may follow.
    format : {"dense", "pairs"}
        The layout of a text file: a table of 0 and 1, with ? for unknown cells; or a line for each
        one. Among pairs, an empty row or column has a line whose other field is blank.
    fields : (str, str)
        The header of a pair list.
    """
    matrix = as_matrix(X).to_device("cpu")
    checks.one_of("format", format, ("dense", "pairs"))
    target = Path(path)
    extension = extension_of(target)
    if extension in _ARRAY_WRITERS:
        _check_array(matrix, extension, format)
    elif extension not in _DELIMITERS:
        known = ", ".join(filter(None, (*_DELIMITERS, *_ARRAY_WRITERS)))
        raise InputError(
            f"{target}: {extension} files are not written; end the name in one of {known}, "
            f"which one of {', '.join(COMPRESSIONS)} may follow"
        )
    elif format == "pairs":
        _check_pairs(matrix, fields)

    with replacing(path, binary=True) as file, packing(file, target) as stream:
        if extension in _ARRAY_WRITERS:
            _ARRAY_WRITERS[extension](matrix, stream)
        else:
            parts = _pair_lines(matrix, fields) if format == "pairs" else _table_lines(matrix)
            _write_text(parts, _DELIMITERS[extension], stream)


def _check_array(matrix: BitMatrix, extension: str, format: str) -> None:
    if format == "pairs":
        raise InputError(f"a pair list is written as .csv or .tsv, not as {extension}")
    for labels in matrix.row_labels, matrix.column_labels:
        if labels is not None and list(labels) != list(range(len(labels))):
            raise InputError(
                f"{extension} files hold no labels; write .csv, or leave the labels out with "
                "X.replace(row_labels=None, column_labels=None)"
            )


def _check_pairs(matrix: BitMatrix, fields: tuple[str, str]) -> None:
    require_known(matrix, "a matrix that is written as pairs")
    if isinstance(fields, str) or len(fields) != 2 or fields[0] == fields[1]:
        raise InputError(f"fields= takes two different headings, not {fields!r}")
    for axis, labels in ("row", matrix.row_labels), ("column", matrix.column_labels):
        for text, times in Counter(map(str, labels or ())).most_common(1):
            if times > 1:
                raise InputError(
                    f"{times} {axis}s have the label {text!r}, and a pair list would merge them; "
                    "write a dense table"
                )


def _fields_of(labels: Labels, size: int) -> list[str]:
    fields = [to_field(label) for label in labels or range(size)]
    for field in filter(_NOT_IN_TEXT.search, fields):
        raise InputError(f"the label {field!r} has a character that a text file cannot keep")
    return fields


def _write_text(parts: Iterable[Lines], delimiter: str, stream: IO[bytes]) -> None:
    stream.write(codecs.BOM_UTF8)  # Without it, Excel misreads labels that are not ASCII.
    for lines in parts:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(lines)
        stream.write(text.getvalue().encode())


def _table_lines(matrix: BitMatrix) -> Iterator[Lines]:
    """The header under a blank corner, and then the rows, a block at a time."""
    n, m = matrix.shape
    rows = _fields_of(matrix.row_labels, n)
    yield [["", *_fields_of(matrix.column_labels, m)]]
    for some in blocks(n, m, _BLOCK_CELLS):
        digits = unpack(matrix.rows[some], m).astype(np.uint8) + np.uint8(ord("0"))
        if matrix.missing is not None:
            digits[unpack(matrix.missing.rows[some], m)] = ord("?")
        labelled = zip(rows[some], digits, strict=True)
        yield ([label, *cells.tobytes().decode()] for label, cells in labelled)


def _pair_lines(matrix: BitMatrix, fields: tuple[str, str]) -> Iterator[Lines]:
    """The header, the pairs and the empty rows in the order of the rows, and the empty columns."""
    n, m = matrix.shape
    rows = np.array(_fields_of(matrix.row_labels, n), dtype=object)
    columns = np.array([*_fields_of(matrix.column_labels, m), ""], dtype=object)
    no_column = m
    is_written = np.zeros(m, dtype=bool)
    yield [_fields_of(fields, 2)]
    for some in blocks(n, m, _BLOCK_CELLS):
        i, j = coordinates(matrix.rows[some])
        is_written[j] = True
        empty = np.flatnonzero(~matrix.rows[some].any(axis=1))
        places = np.searchsorted(i, empty)
        i, j = np.insert(i, places, empty), np.insert(j, places, no_column)
        yield zip(rows[some][i], columns[j], strict=True)
    yield [("", column) for column in columns[:m][~is_written]]


def _write_npy(matrix: BitMatrix, stream: IO[bytes]) -> None:
    """Booleans, or floats if there are unknown cells, which are NaN."""
    n, m = matrix.shape
    dtype = np.dtype(bool if matrix.missing is None else np.float32)
    header = {"descr": dtype.str, "fortran_order": False, "shape": (int(n), int(m))}
    np.lib.format.write_array_header_1_0(stream, header)
    for some in blocks(n, m, _BLOCK_CELLS):
        cells = unpack(matrix.rows[some], m).astype(dtype)
        if matrix.missing is not None:
            cells[unpack(matrix.missing.rows[some], m)] = np.nan
        stream.write(cells.tobytes())


def _write_mtx(matrix: BitMatrix, stream: IO[bytes]) -> None:
    """The coordinates of the ones, counted from 1, and then those of the unknown cells."""
    n, m = matrix.shape
    parts = {"1": matrix} if matrix.missing is None else {"1": matrix, "nan": matrix.missing}
    kind = "integer" if matrix.missing is None else "real"
    entries = sum(part.count() for part in parts.values())
    stream.write(f"%%MatrixMarket matrix coordinate {kind} general\n{n} {m} {entries}\n".encode())
    for value, part in parts.items():
        for some in blocks(n, m, _BLOCK_CELLS):
            i, j = coordinates(part.rows[some])
            cells = zip((some.start + i + 1).tolist(), (j + 1).tolist(), strict=True)
            stream.write("".join(f"{row} {column} {value}\n" for row, column in cells).encode())


_ARRAY_WRITERS = {".npy": _write_npy, ".mtx": _write_mtx}
