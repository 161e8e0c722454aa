"""The code in a page of the manual, and the output that the page shows for it."""

import doctest
import re
from typing import NamedTuple

_SNIPPET = re.compile(
    r"(?:<!-- needs (?P<need>[^\n]*) -->\n)?"
    r"^```(?P<language>python|sh)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
_TIME_HEADINGS = ("seconds", "x fastest")
_BETWEEN_CELLS = re.compile(r"\s{2,}")


class Snippet(NamedTuple):
    need: str
    language: str
    code: str
    output: str | None
    output_span: tuple[int, int]


def snippets_in(text):
    return [
        Snippet(
            found["need"] or "",
            found["language"],
            found["code"],
            found["output"],
            found.span("output"),
        )
        for found in _SNIPPET.finditer(text)
    ]


def without_times(output):
    """The output, less the columns of its tables that hold times."""
    lines, timed, width = [], [], 0
    for line in output.splitlines():
        cells = _BETWEEN_CELLS.split(line.strip())
        if set(cells) & set(_TIME_HEADINGS):
            timed = [at for at, cell in enumerate(cells) if cell in _TIME_HEADINGS]
            width = max(timed) + 1
        elif set(line.strip()) == {"─"}:
            continue  # The rule under a heading is as long as the times make it.
        elif len(cells) < width:
            timed, width = [], 0
        lines.append(" ".join(cell for at, cell in enumerate(cells) if at not in timed))
    return "\n".join(lines) + "\n"


def matches(shown, printed):
    """Whether a page may show this for what was printed. In it, ... stands for any text."""
    rules = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(without_times(shown), without_times(printed), rules)


def with_outputs(text, outputs):
    """The page, with new output for some of its snippets."""
    for snippet in sorted(outputs, key=lambda snippet: snippet.output_span, reverse=True):
        start, end = snippet.output_span
        lines = [line.rstrip() + "\n" for line in outputs[snippet].strip("\n").splitlines()]
        text = text[:start] + "".join(lines) + text[end:]
    return text
