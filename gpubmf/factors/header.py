"""All of a factorization but its cells, as JSON: the header of a saved file and of an export."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from gpubmf import checks
from gpubmf.errors import DeviceError, InputError
from gpubmf.factors.labeltypes import decode, encode_labels
from gpubmf.factors.objective import Objective
from gpubmf.factors.space import RULES
from gpubmf.matrix.labels import Labels, as_labels, headed, heading_of

VERSION = 2

Parts = Mapping[str, Any]
"""The fields of a Factorization, by name."""


class Header(NamedTuple):
    shape: tuple[int, int]
    rows: Labels
    columns: Labels
    factors: Labels
    about: Parts
    """The fields other than the two matrices."""


class NewerFormatError(InputError):
    """The file may be whole, but a later release wrote it."""


def header_text(parts: Parts, **more: Any) -> str:
    A, B = parts["packed_A"], parts["packed_B"]
    labels = {"rows": A.row_labels, "columns": B.column_labels, "factors": B.row_labels}
    header = {
        "version": VERSION,
        **more,
        "shape": [A.shape[0], B.shape[1]],
        "method": parts["method"],
        "options": dict(parts["options"]),
        "stop_reason": parts["stop_reason"],
        "rule": parts["rule"],
        "objective": asdict(parts["objective"]),
        "labels": {axis: encode_labels(names) for axis, names in labels.items()},
        "headings": {axis: heading_of(names) for axis, names in labels.items()},
    }
    return json.dumps(header, default=_plain)


def _plain(option: Any) -> Any:
    """What stands for the value of an option that JSON lacks."""
    if isinstance(option, np.integer | np.bool_):
        return option.item()
    if isinstance(option, np.floating):
        return float(str(option))  # A float32 of 0.1 is a tenth, as it was in the fit.
    return float(option) if isinstance(option, Real) else str(option)


def parse_header(header: Mapping[str, Any]) -> Header:
    """Check and decode the JSON of a header, of any version so far."""
    version = checks.whole("its version", header["version"], least=1)
    if version > VERSION:
        raise NewerFormatError(f"its format {version} needs a newer gpubmf")
    n, m = (checks.whole("each side", side) for side in header["shape"])
    method, options = header["method"], dict(header["options"])
    objective = Objective.of(method, options) if version == 1 else Objective(**header["objective"])
    about = {
        "method": method,
        "options": options,
        "stop_reason": header["stop_reason"],
        "rule": checks.one_of("rule", header["rule"], RULES),
        "objective": objective,
    }
    headings = header.get("headings", {})
    rows, columns, factors = (
        headed(decode(header["labels"][axis]), headings.get(axis))
        for axis in ("rows", "columns", "factors")
    )
    rows, columns = as_labels(rows, n, "row"), as_labels(columns, m, "column")
    return Header((n, m), rows, columns, factors, about)


@contextmanager
def reporting_damage(path: str | PathLike[str], kind: str) -> Iterator[None]:
    """Around the parsing of a file: zipfile, NumPy and json answer damage with many errors."""
    try:
        yield
    except NewerFormatError as error:
        raise InputError(f"{path}: {error}") from None
    except (MemoryError, ImportError, DeviceError):  # The machine is at fault, and not the file.
        raise
    except Exception as error:
        raise InputError(f"{path} is not a whole {kind} ({error})") from None
