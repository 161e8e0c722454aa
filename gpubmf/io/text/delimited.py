"""Text as records of fields."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gpubmf.io.compression import extension_of
from gpubmf.io.source import Source

WHITE_SPACE = " "
NOTHING = ""
"""As a delimiter: every character of a run such as 0110 or X..X is a cell."""
STAND_IN = "\N{INFORMATION SEPARATOR ONE}"
"""Takes the place of a delimiter that parsers cannot take, such as "::"."""
RUN_OF_CELLS = re.compile(r"[01xX.?]+")

_USUAL_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_NAMES = _USUAL_DELIMITERS | {WHITE_SPACE: "white space", NOTHING: "nothing"}
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1 << 18
_FEWEST_SAMPLE_LINES = 12
_MOST_STRAY_LINES = 3
"""So many lines, such as titles, may hold a comma in a file that white space separates."""
_RULE = re.compile(r"[\s|+:,;]*[-=`\u2500-\u257f]{2}[-=`\u2500-\u257f\s|+:,;]*")
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?\s*')


class Record(NamedTuple):
    line: int
    """Counted from 1."""
    fields: list[str]

    def field(self, at: int) -> str:
        """The field without spaces round it; blank if the line is too short."""
        return self.fields[at].strip() if at < len(self.fields) else ""


def is_blank(fields: Iterable[str]) -> bool:
    return not "".join(fields).strip()


def usual_width(records: Iterable[Record]) -> int:
    """The most common number of fields, the larger on a tie."""
    widths = Counter(len(record.fields) for record in records)
    return max(widths, key=lambda width: (widths[width], width), default=0)


class Delimited(Source):
    """A source that can be read as lines of fields. Its first lines show how it is laid out."""

    @cached_property
    def head(self) -> list[str]:
        """The first lines."""
        lines, characters, filled = [], 0, 0
        with self.open() as file:
            for line in file:
                lines.append(line)
                characters += len(line)
                filled += not line.isspace()
                is_long = characters > _SAMPLE_CHARACTERS and filled > _FEWEST_SAMPLE_LINES
                if filled >= _SAMPLE_LINES or is_long:
                    break
        self.check_text("".join(lines), line=1)
        return lines

    @property
    def has_no_columns(self) -> bool:
        """Whether the header is a blank corner alone, as gpubmf and pandas write it for n x 0."""
        return bool(self.head) and self.head[0].strip() == '""'

    @cached_property
    def separator(self) -> str:
        """The delimiter that is given, by the caller or by Excel's first line, or else found."""
        if self.delimiter is not None:
            return self.delimiter.replace("\\t", "\t")
        if self.has_no_columns:
            return "\t" if extension_of(self.path) == ".tsv" else ","
        if self.head and (hint := _DELIMITER_HINT.fullmatch(self.head[0])):
            return hint[1]
        return _find_delimiter(self.head, self.split)

    @property
    def separator_name(self) -> str:
        return _NAMES.get(self.separator, repr(self.separator))

    def note_separator(self) -> None:
        if self.text is None:
            self.notes.append(f"separated by {self.separator_name}")

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """All records from `first_line` on, blank ones too."""
        with self.open() as file:
            yield from _split(
                itertools.islice(file, first_line - 1, None), self.separator, first_line
            )

    @cached_property
    def first_line(self) -> int:
        """The line after any opening comments."""
        width = usual_width(_filled(_split(self.head, self.separator)))
        first = 1
        for number, line in enumerate(self.head, 1):
            if self._is_comment(line, width):
                first = number + 1
            elif line.strip():
                break
        return first

    def _is_comment(self, line: str, width: int) -> bool:
        """A line that starts with # or % is data if it is cut like the others: "#id,name"."""
        if _DELIMITER_HINT.fullmatch(line):
            return True
        if not line.startswith(("#", "%")):
            return False
        fields = next(_split([line], self.separator)).fields
        if self.separator == WHITE_SPACE:
            return not fields[0].strip("#% ")
        return len(fields) != width

    @cached_property
    def sample(self) -> list[Record]:
        """The first records that hold anything, without spaces round their fields."""
        records = self.records(self.first_line)
        sample = _filled(itertools.takewhile(lambda r: r.line <= len(self.head), records))
        for record in sample:
            if _RULE.fullmatch(self.head[record.line - 1]) and self.text is None:
                raise self.error(
                    "this line is a rule, as in a table that was printed for people; remove it "
                    "and any footer, or export the table as CSV",
                    record.line,
                )
        return sample


def needs_stand_in(separator: str) -> bool:
    return len(separator.encode()) > 1


def _filled(records: Iterable[Record]) -> list[Record]:
    return [
        Record(line, [field.strip() for field in fields])
        for line, fields in records
        if not is_blank(fields)
    ]


def _split(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    if separator == NOTHING:
        yield from _split(map(_spaced_out, lines), WHITE_SPACE, first_line)
        return
    if needs_stand_in(separator):
        marked = (line.replace(separator, STAND_IN) for line in lines)
        for line, fields in _split(marked, STAND_IN, first_line):
            yield Record(line, [field.replace(STAND_IN, separator) for field in fields])
        return
    if separator == WHITE_SPACE:
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    for fields in reader:
        yield Record(line, fields)
        line = first_line + reader.line_num


def _spaced_out(line: str) -> str:
    """Put spaces between the cells of each run. A dot is a zero."""
    return " ".join(
        " ".join(word.replace(".", "0")) if RUN_OF_CELLS.fullmatch(word) else word
        for word in line.split()
    )


class _Fit(NamedTuple):
    """What speaks for a delimiter, the weightiest first."""

    is_even: bool
    opens_the_file: bool
    lines_cut: int
    lines_of_one_width: int
    is_no_list_mark: bool


def _find_delimiter(head: list[str], within_lists: str | None) -> str:
    """The usual delimiter that cuts the most lines, most evenly; white space if none cuts many."""
    lines = [line for line in head if line.strip()]
    if not lines:
        return WHITE_SPACE
    widths = {delimiter: _widths(lines, delimiter) for delimiter in _USUAL_DELIMITERS}

    def fit(delimiter: str) -> _Fit:
        cut = [times for width, times in widths[delimiter].items() if width > 1]
        is_even = len(cut) == len(widths[delimiter]) == 1
        return _Fit(
            is_even,
            opens_the_file=is_even and lines[0].startswith(delimiter),
            lines_cut=sum(cut),
            lines_of_one_width=max(cut, default=0),
            is_no_list_mark=delimiter != within_lists,
        )

    best = max(_USUAL_DELIMITERS, key=fit)
    uncommented = [line for line in lines if not line.startswith(("#", "%"))] or lines
    cut = sum(times for width, times in _widths(uncommented, best).items() if width > 1)
    spaced = sum(len(line.split()) > 1 for line in uncommented)
    is_common = cut > _MOST_STRAY_LINES or (cut > 0 and 2 * cut >= spaced)
    return best if fit(best).is_even or is_common else WHITE_SPACE


def _widths(lines: list[str], delimiter: str) -> Counter[int]:
    """How many records have each number of fields."""
    if not any(delimiter in line for line in lines):
        return Counter()
    try:
        return Counter(len(record.fields) for record in _split(lines, delimiter))
    except csv.Error:  # The lines are long, and this delimiter leaves them whole.
        return Counter()
