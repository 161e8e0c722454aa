"""What the commands print: tables, JSON, progress and errors."""

import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from gpubmf.factors.factorization import Factorization
from gpubmf.io.tables import Table, printable, shown
from gpubmf.matrix.bitmatrix import BitMatrix

INTERRUPTED = 130
"""The exit status after Ctrl-C."""

_WITH_VALUES = (
    "format",
    "threshold",
    "again",
    "unlisted",
    "fields",
    "split",
    "drop",
    "variable",
    "delimiter",
    "encoding",
)
_OF_LIMITS = (
    "min_rows",
    "max_rows",
    "min_columns",
    "max_columns",
    "max_factors_per_row",
    "max_factors_per_column",
)
_FLAGS = {
    "gpubmf.load": "gpubmf assess",
    "gpubmf.one_hot": "--one-hot",
    "one_hot=True": "--one-hot",
    "n_columns=": "--columns ",
    "header=True": "--header",
    "header=False": "--no-header",
    "header=": "--header or --no-header",
    "row_labels=True": "--row-labels",
    "row_labels=False": "--no-row-labels",
    "row_labels=": "--row-labels or --no-row-labels",
    "fixed=": "--fixed ",
    "start=": "--start ",
    **{f"{name}=": f"--{name.replace('_', '-')} " for name in (*_WITH_VALUES, *_OF_LIMITS)},
}
_OPTION = re.compile(rf"""(?<![^ ])({"|".join(map(re.escape, _FLAGS))})([\w"']?)""")


def as_flags(message: str, prefix: str = "") -> str:
    """Spell the options that a message names as flags, whose names may start with `prefix`."""

    def flag(found: re.Match[str]) -> str:
        spelt = re.sub("--(no-)?", rf"--\1{prefix}", _FLAGS[found[1]])
        return (spelt + found[2]).rstrip()

    return _OPTION.sub(flag, message)


def complain(message: str) -> None:
    """Print an error, with the options that it names spelt as flags."""
    print(f"error: {printable(as_flags(message))}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    complain(message)
    sys.exit(1)


@contextmanager
def remarks() -> Iterator[Callable[[str], None]]:
    """Yield a function that puts a line on standard error.

    A terminal shows it at once. A script gets it when the command has succeeded, so that a failure
    is its one message alone.
    """
    held: list[str] = []

    def show_remark(text: str) -> None:
        print(printable(text), file=sys.stderr)

    yield show_remark if sys.stderr.isatty() else held.append
    for text in held:
        show_remark(text)


def say(text: str) -> None:
    Console(soft_wrap=True).print(Text(printable(text)))


def headline(name: object, X: BitMatrix) -> None:
    """Print the name of a matrix, with its shape and its number of ones."""
    say(f"{name}: {repr(X).removeprefix('<BitMatrix ')[:-1]}")


def show(table: Table) -> None:
    """Print a table. On a terminal too narrow for it, a last column of text goes below each row."""
    console = Console(soft_wrap=True)
    title, *lines = str(table).split("\n")
    if console.is_terminal and max(map(len, lines)) > console.width and not table.numeric[-1]:
        narrow = Table(title, table.header[:-1], [row[:-1] for row in table.rows])
        _, *lines = str(narrow).split("\n")
        for at, row in enumerate(table.rows, 1):
            below = textwrap.wrap(shown(row[-1]), max(20, console.width - 4))
            lines[at] = "\n    ".join((lines[at], *below))
    console.print(Text(title, "italic"), Text(lines[0], "bold"), sep="\n")
    print(*lines[1:], "", sep="\n")


def listed(f: Factorization) -> list[dict[str, object]]:
    """The factors as they stand in JSON."""
    return [factor._asdict() for factor in f.factors]


def emit(result: object) -> None:
    print(json.dumps(result, default=lambda value: getattr(value, "tolist", value.__str__)()))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """A bar on a terminal's standard error. Yields a function of the share done and a remark."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda share, remark: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(printable(title), total=None)

        def update(share: float | None, remark: str) -> None:
            total, text = None if share is None else 1, printable(f"{title}: {remark}")
            bar.update(task, total=total, completed=share, description=text)

        yield update
