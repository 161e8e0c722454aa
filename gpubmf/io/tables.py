"""Small tables as Markdown, CSV, LaTeX and HTML."""

import csv
import html
import io
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def for_spreadsheet(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if value is None or isinstance(value, int | float):
        return value
    return f"'{value}" if _FORMULA.match(str(value)) else value


def from_spreadsheet(text: str) -> str:
    """Undo `for_spreadsheet`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def printable(value: Any) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value))


def shown(value: Any) -> str:
    """A cell as people read it."""
    if value is None:
        return "NA"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0e}" if 0 < abs(value) < 0.0005 else f"{value:.3f}"
    return printable(value)


def excerpt(labels: Sequence[Any], most: int = 6) -> str:
    """The first few of `labels`."""
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(str, labels[:most])) + rest


@dataclass(frozen=True, repr=False)
class Table:
    """A title, a header and rows of text, numbers and None."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds no text."""
        columns = range(len(self.header))
        return [not any(isinstance(r[j], str) and r[j] for r in self.rows) for j in columns]

    def _cells(self, escape: Callable[[str], str]) -> list[list[str]]:
        return [[escape(shown(cell)) for cell in row] for row in (self.header, *self.rows)]

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.header))

    def to_csv(self) -> str:
        """Numbers keep all their digits here."""
        text = io.StringIO()
        csv.writer(text).writerows(map(for_spreadsheet, row) for row in (self.header, *self.rows))
        return text.getvalue()

    def to_markdown(self) -> str:
        header, *rows = self._cells(lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
        rule = ["--:" if numeric else "---" for numeric in self.numeric]
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))

    def to_latex(self) -> str:
        """A ``tabular`` that needs no package."""
        header, *rows = (" & ".join(r) + r" \\" for r in self._cells(lambda t: t.translate(_LATEX)))
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        start = f"% {printable(self.title)}", rf"\begin{{tabular}}{{{alignment}}}"
        return "\n".join(
            (*start, r"\hline", header, r"\hline", *rows, r"\hline", "\\end{tabular}\n")
        )

    def to_html(self) -> str:
        sides = ["right" if numeric else "left" for numeric in self.numeric]
        lines = [f"<table><caption>{html.escape(self.title)}</caption>"]
        for number, row in enumerate(self._cells(html.escape)):
            tag = "td" if number else "th"
            cells = zip(sides, row, strict=True)
            inner = "".join(f'<{tag} style="text-align:{s}">{c}</{tag}>' for s, c in cells)
            lines.append(f"<tr>{inner}</tr>")
        return "\n".join([*lines, "</table>"])

    _repr_html_ = to_html

    def __str__(self) -> str:
        cells = self._cells(str)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self.numeric]
        lines = ("  ".join(map(operator.call, pads, row, widths)) for row in cells)
        return "\n".join((printable(self.title), *(line.rstrip() for line in lines)))

    __repr__ = __str__
