"""A factorization as a folder of two CSV files and a header; docs/data.md describes it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from gpubmf import checks
from gpubmf.bits.devices import to_host
from gpubmf.bits.labels import Labels
from gpubmf.bits.words import occupied
from gpubmf.errors import InputError
from gpubmf.factors.header import Parts, header_text
from gpubmf.output.files import replacing, replacing_together
from gpubmf.output.matrices import write

FORMATS = ("dense", "pairs")
A_FILE, B_FILE, HEADER_FILE = FILES = "A.csv", "B.csv", "gpubmf.json"
_A_FIELDS, _B_FIELDS = ("row", "factor"), ("factor", "column")
_PLAIN_TYPES = (str, int, float)


def export(
    folder: str | PathLike[str], parts: Parts, names: Sequence[Hashable], format: str
) -> None:
    """Write the fields of a Factorization whose factors have the given `names`."""
    checks.one_of("export format", format, FORMATS)
    A, B = parts["packed_A"], parts["packed_B"]
    rows, columns = _as_written(A.row_labels, A.shape[0]), _as_written(B.column_labels, B.shape[1])
    factors = _as_written(names, len(names))
    if format == "pairs":
        for axis, labels in ("row", rows), ("column", columns), ("factor", factors):
            _require_ids(axis, labels)
    is_empty = ~to_host(occupied(A.columns) | occupied(B.rows))
    empty = np.flatnonzero(is_empty).tolist()
    header = header_text(parts, format=format, k=len(names), empty_factors=empty)
    A = A.replace(row_labels=rows, column_labels=factors)
    B = B.replace(row_labels=factors, column_labels=columns)
    with replacing_together([Path(folder, name) for name in FILES]) as drafts:
        write(A, drafts[0], format=format, fields=_A_FIELDS)
        write(B, drafts[1], format=format, fields=_B_FIELDS)
        with replacing(drafts[2]) as file:
            file.write(header + "\n")


def _as_written(labels: Labels, size: int) -> tuple[float | str, ...]:
    """What stands for each line in a CSV file: its label as a number or text, or its position."""
    if labels is None:
        return tuple(range(size))
    return tuple(label if isinstance(label, _PLAIN_TYPES) else str(label) for label in labels)


def _require_ids(axis: str, labels: Sequence[float | str]) -> None:
    for text, times in Counter(str(label).strip() for label in labels).items():
        if not text or times > 1:
            fault = (
                f"the {axis} label {text!r} occurs twice" if text else f"a {axis} label is blank"
            )
            raise InputError(f'{fault}, so pairs cannot name it; export in the format "dense"')


def format_by_heading(folder: Path) -> str | None:
    """The format of an export without a header, or None if these files do not start like one."""
    starts = []
    for name in A_FILE, B_FILE:
        if not (folder / name).is_file():
            return None
        with (folder / name).open(encoding="utf-8", errors="replace") as file:
            starts.append(file.readline(32))
    if starts == [f"\ufeff{','.join(fields)}\n" for fields in (_A_FIELDS, _B_FIELDS)]:
        return "pairs"
    blank_corner = ("\ufeff,", '\ufeff""\n')
    return "dense" if all(start.startswith(blank_corner) for start in starts) else None


def is_export(folder: Path) -> bool:
    return (folder / HEADER_FILE).is_file() or format_by_heading(folder) is not None
