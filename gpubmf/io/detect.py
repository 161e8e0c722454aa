"""The format of a text file, on positive evidence.

A format is chosen if its first lines show what is particular to it, and show that for no other
format. Otherwise the error sets out the readings, each with the option that selects it.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gpubmf.io import pairs
from gpubmf.io.cells import (
    BELOW,
    BLANK,
    ONE,
    STRAYS,
    TEXT,
    TRUTHS,
    ZERO,
    are_distinct,
    counts_up,
    is_whole,
    meaning,
    number,
    spellings,
)
from gpubmf.io.delimited import RUN_OF_CELLS, WHITE_SPACE, Delimited
from gpubmf.io.headers import Block, find_block
from gpubmf.io.layout import labels_question

_OPENINGS = {"%%matrixmarket": "mtx", "@relation": "arff"}
_SPMF = re.compile(r"@(converted_from_\w+$|item=\d+=)")
_LIBSVM = re.compile(r"\s*[-+.,\d]*(\s*(qid|\d+):[-+.\de]+(?!\S))+\s*(#.*\s*)?")
_NEARLY_ALL = 0.9
_WIDEST_LOG = 6
"""The most fields of a log of numbers, such as user, item, rating and time."""
_FEWEST_ROW_IDS = 5
"""So many lines of ids rarely all start with a different one."""
_FEWEST_LOG_LINES = 10
_LINES_TO_A_DAMAGED_ONE = 50
_LIST_MARKS = ";,|"
_WEAK_LIST_MARKS = " /+:&"


def format_of(source: Delimited) -> str:
    """The format that a signature, an option or the content shows."""
    if named := _by_signature(source) or _by_options(source):
        return named
    sample = Sample(find_block(source))
    if sample.block.has_own_header:
        return "pairs"
    if source.fields is not None or source.split is not None:
        found = "baskets" if source.fields is None and _is_lists_alone(sample) else "pairs"
    else:
        found = _by_content(sample)
    if found == "pairs" and source.split is None:
        _refuse_lists(sample)
    if found == "fimi" and source.row_labels is None:
        _refuse_row_ids(sample)
    return found


def _by_signature(source: Delimited) -> str | None:
    if source.text is not None:
        return None
    lines = [line.strip().lower() for line in source.head if line.strip()]
    uncommented = [line for line in lines if not line.startswith(("%", "#"))]
    for line in lines[:1] + uncommented[:1]:
        if line.split()[0] in _OPENINGS:
            return _OPENINGS[line.split()[0]]
        if _SPMF.match(line):
            return "fimi"
    if lines[:1] == ["b"] and sum(map(str.isdigit, lines[1:4])) >= 2:
        return "cxt"
    if uncommented and 2 * sum(
        bool(_LIBSVM.fullmatch(line)) and " " in line for line in uncommented
    ) > len(uncommented):
        raise source.error(
            "its lines hold index:value entries, as in libsvm files, which are not read; pass "
            "the matrix of sklearn.datasets.load_svmlight_file, or pass format=baskets to take "
            "each entry as a name"
        )
    return "dense" if source.has_no_columns else None


def _by_options(source: Delimited) -> str | None:
    if source.n_columns is not None:
        return "fimi"
    if source.fields is None and (source.one_hot or source.drop is not None):
        return "dense"
    return None


@dataclass(frozen=True)
class Sample:
    """What can be seen in the first lines, whatever the format."""

    block: Block

    @property
    def source(self) -> Delimited:
        return self.block.source

    @property
    def n_used(self) -> int:
        return len(self.block.used)

    @cached_property
    def is_headed(self) -> bool:
        if self.source.header is not None:
            return self.source.header
        is_above_numbers = self.block.below and all(
            number(self.block.first[at]) is None and _are_numbers(self.block.columns[at])
            for at in self.block.used
        )
        return self.block.starts_with_header or bool(is_above_numbers)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The lines below any header."""
        return [fields for _, fields in self.block.records[self.is_headed :]]

    @cached_property
    def lists(self) -> list[list[str]]:
        """Every line's filled fields."""
        return [list(filter(None, fields)) for _, fields in self.block.records]

    @cached_property
    def columns(self) -> list[list[str]]:
        """The columns that hold anything, below any header."""
        whole = [row for row in self.rows if len(row) == self.block.width]
        return [[row[at] for row in whole] for at in self.block.used]

    @cached_property
    def n_odd_lines(self) -> int:
        return sum(len(row) != self.block.width for row in self.rows)

    @property
    def is_regular(self) -> bool:
        """Whether the lines have one width, but for a few that may be damaged."""
        may_be_cut_off = len(self.rows) > 2
        return self.n_odd_lines <= may_be_cut_off + len(self.rows) // _LINES_TO_A_DAMAGED_ONE

    @cached_property
    def codes(self) -> Counter[int]:
        """How often each kind of cell occurs, right of the column that may hold labels."""
        left = self.block.used[0] + (self.n_used > 1)
        codes: Counter[int] = Counter()
        for text, times in Counter(cell for row in self.rows for cell in row[left:]).items():
            codes[meaning(text, self.source.threshold)] += times
        return codes

    @cached_property
    def has_two_columns(self) -> bool:
        """Whether it has two columns, though a few ids may hold a stray delimiter."""
        if self.is_regular:
            return self.n_used == 2
        n_pairs = sum(len(items) == 2 for items in self.lists)
        return self.block.width == 2 and n_pairs >= 0.8 * len(self.lists) and self.has_own_first_ids

    @property
    def has_own_first_ids(self) -> bool:
        """Whether nothing that stands first on a line stands elsewhere on one."""
        left = self.block.used[0]
        others = {text for row in self.rows for text in row[left + 1 :] if text}
        return others.isdisjoint(self.columns[0])

    @cached_property
    def may_be_a_log(self) -> bool:
        """Whether each line may be a row's id, a column's id and more, as ratings are listed."""
        is_short_and_ragged = self.n_odd_lines > 0 and len(self.rows) < _FEWEST_LOG_LINES
        if self.n_used < 3 or is_short_and_ragged or not self.is_regular:
            return False
        are_cells = [STRAYS.isdisjoint(map(meaning, set(column))) for column in self.columns[1:]]
        if self.block.has_usual_headings:
            return not all(are_cells)
        if are_cells[0]:
            return False
        left, right = self.columns[:2]
        if self.n_used > _WIDEST_LOG or are_distinct(left) or not all(map(is_whole, right)):
            return False
        are_counts = min(left.count("0"), right.count("0")) > len(left) / 3
        is_each_pair_new = len(set(zip(left, right, strict=True))) >= _NEARLY_ALL * len(left)
        return is_each_pair_new and not are_counts

    @property
    def is_runs_of_cells(self) -> bool:
        """Whether every line ends in a run of one length, such as 01101."""
        runs = [items[-1] for items in self.lists[self.is_headed :]]
        is_one_length = len({len(run) for run in runs}) == 1 and len(runs[0]) > 1
        is_run = all(RUN_OF_CELLS.fullmatch(run) and run not in ("0.0", "1.0") for run in runs)
        return is_one_length and is_run and self.n_used <= 2


def _is_lists_alone(sample: Sample) -> bool:
    """Whether each line is one list, with no field for its row. It may be cut up already."""
    mark = sample.source.split or ""
    is_cut = mark == sample.source.separator and mark not in "".join(map("".join, sample.rows))
    return sample.n_used == 1 or is_cut


def _by_content(sample: Sample) -> str:
    evidence = {"dense": _is_table, "pairs": _is_pairs, "fimi": _is_fimi, "baskets": _is_baskets}
    if sample.block.has_labelled_edges and not sample.may_be_a_log:
        return "dense"
    fitting = [name for name, fits in evidence.items() if fits(sample)]
    if len(fitting) != 1 or (sample.is_runs_of_cells and not sample.block.has_usual_headings):
        raise sample.source.error(_readings(sample))
    return fitting[0]


def _are_numbers(texts: Sequence[str]) -> bool:
    return all(number(text) is not None for text in set(texts) if text)


def _repeats(items: Sequence[str]) -> bool:
    return len(set(items)) < len(items)


def _are_sets(lists: Sequence[Sequence[str]]) -> bool:
    """Whether nearly no line has an item twice. Cells, unlike ids, repeat along a line."""
    return sum(not _repeats(items) for items in lists) >= _NEARLY_ALL * len(lists)


def _is_cells(column: Sequence[str], threshold: float | None) -> bool:
    """Whether a column holds nothing but truth values, in one spelling."""
    codes = {meaning(text, threshold) for text in set(column)}
    return STRAYS.isdisjoint(codes) and len(spellings(column, threshold)) == 1


def _is_table(sample: Sample) -> bool:
    """Most cells are truth values, or numbers under a threshold."""
    threshold, codes = sample.source.threshold, sample.codes
    if sample.has_two_columns:
        left, right = sample.columns[:2]
        if not sample.is_headed and _are_numbers(left + right):
            return False
        varies = codes[ONE] and (codes[ZERO] or codes[BELOW] or codes[BLANK])
        is_labelled = are_distinct(left) and bool(varies or threshold is not None)
        return _is_cells(right, threshold) and (is_labelled or _is_cells(left, threshold))
    truths = sum(codes[code] for code in TRUTHS)
    strays = sum(codes[code] for code in STRAYS)
    if not sample.is_regular and _are_sets(sample.lists):
        return False
    is_bare_column = sample.n_used == 1 and not sample.is_headed and _are_numbers(sample.columns[0])
    return (truths > strays or not strays) and not (sample.may_be_a_log or is_bare_column)


def _is_pairs(sample: Sample) -> bool:
    """Two columns have the headings of ids, or hold two separate sets of ids."""
    if not sample.has_two_columns:
        return False
    left, right = sample.columns[:2]
    threshold = sample.source.threshold
    if _is_cells(right, threshold) and (are_distinct(left) or _is_cells(left, threshold)):
        return sample.block.has_usual_headings and threshold is None
    if _are_numbers(left + right):
        return sample.is_headed
    return sample.block.has_usual_headings or sample.has_own_first_ids


def _is_lines_of_ids(sample: Sample) -> bool:
    skipped = bool(sample.source.row_labels)
    n_ids = sum(all(map(str.isdecimal, items[skipped:])) for items in sample.lists)
    is_spaced = sample.source.separator in (WHITE_SPACE, "\t")
    return is_spaced and not sample.is_headed and n_ids >= _NEARLY_ALL * len(sample.lists)


def _is_fimi(sample: Sample) -> bool:
    """Lines are sets of whole numbers: of several sizes, or ascending, or too wide for a log."""
    if not _is_lines_of_ids(sample) or sample.has_two_columns or sample.may_be_a_log:
        return False
    lists = [items[bool(sample.source.row_labels) :] for items in sample.lists]
    are_cells = all(item in ("0", "1") for items in lists for item in items)
    if not (
        _are_sets(lists) or (_are_sets([items[1:] for items in lists]) and not sample.is_regular)
    ):
        return False
    if not sample.is_regular:
        return True
    ascend = all(items == sorted(items, key=lambda item: (len(item), item)) for items in lists)
    is_wide = sample.n_used > _WIDEST_LOG
    is_uneven = len({len(items) for items in lists}) > 1
    return (ascend or is_wide or is_uneven) and not are_cells and sample.source.threshold is None


def _is_baskets(sample: Sample) -> bool:
    """Lines are sets of names, of several sizes, and the names have no fixed places."""
    lists = sample.lists[bool(sample.source.header) :]
    sizes = {len(items) for items in lists}
    if len(sizes) < 2 or sample.has_two_columns or _is_lines_of_ids(sample):
        return False
    if sample.block.has_usual_headings and not sample.source.row_labels:
        return False
    has_gaps = any("" in row[: len(row) - _trailing_blanks(row)] for row in sample.rows)
    if has_gaps or not _are_sets([items[1:] for items in lists]) or _is_table(sample):
        return False
    places = defaultdict(set)
    for items in lists:
        for place, item in enumerate(items):
            places[item].add(place)
    items_move = any(len(seen) > 1 for seen in places.values())
    return items_move or (len(sizes) > 2 and not sample.is_regular)


def _trailing_blanks(row: list[str]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda text: not text, reversed(row)))


def _readings(sample: Sample) -> str:
    """The ways in which the file might be read, each with its option."""
    rows = sample.rows or sample.lists
    example = next((row for row in rows if len(row) == sample.block.width), rows[0])
    items = [text for text in example if text]
    has_text = any(meaning(text) == TEXT for text in items[1:])
    readings = []
    if sample.is_runs_of_cells:
        readings.append('cells with nothing between them (pass delimiter="")')
    if sample.n_used == 1:
        readings.append("a list in one field (pass split= with the mark between its items)")
    elif sample.has_two_columns:
        readings.append("a row and one of its columns (pass format=pairs)")
    elif sample.is_regular:
        readings.append("a row, a column and more (pass fields= with those two, and any value)")
    is_fimi = _is_lines_of_ids(sample)
    readings.append(f"the items of one row (pass format={'fimi' if is_fimi else 'baskets'})")
    if has_text:
        readings.append("categories (pass one_hot=True)")
    else:
        needs_threshold = sample.source.threshold is None and not STRAYS.isdisjoint(sample.codes)
        also = " and threshold=" if needs_threshold else ""
        readings.append(f"a row of a table (pass format=dense{also})")
    if sample.n_used > 2:
        readings.append("cells beside columns that describe the row (pass drop= with those)")
    under = ", ".join(filter(None, sample.block.first))[:120]
    return (
        f"its format is not certain. A line such as {items[:8]}"
        + (f", under {under}," if items != sample.lists[0] or sample.is_headed else "")
        + f" may be {'; or '.join(readings)}. Its fields were cut at "
        f"{sample.source.separator_name}; if that is wrong, pass delimiter="
    )


def _refuse_lists(sample: Sample) -> None:
    """A column field may be a list if its parts are items elsewhere, or each row has one line."""
    row, column = pairs.wanted_fields(sample.block)[:2]
    lines = [fields for fields in sample.rows if len(fields) > max(row, column)]
    values = {fields[column] for fields in lines}
    has_one_line_a_row = are_distinct([fields[row] for fields in lines])
    for mark in _LIST_MARKS + _WEAK_LIST_MARKS:
        lists = [[part.strip() for part in value.split(mark)] for value in values]
        parts = Counter(part for some in lists if len(some) > 1 for part in some if part)
        if mark in _LIST_MARKS:
            is_list = bool(parts) and (has_one_line_a_row or not values.isdisjoint(parts))
        else:
            do_recur = 0 < 2 * len(parts) <= parts.total()
            is_list = has_one_line_a_row and do_recur and len(set(map(len, lists))) > 1
        if is_list:
            example = min(value for value in values if mark in value)
            raise sample.source.error(
                f'{example[:60]!r} may be a list of columns (pass split="{mark}") or the name of '
                "one (pass format=pairs)"
            )


def _refuse_row_ids(sample: Sample) -> None:
    """In FIMI, lines soon start alike. If none do, each may start with its row's id."""
    firsts = [items[0] for items in sample.lists]
    longer = [items for items in sample.lists if len(items) > 1]
    starts_out_of_order = any((len(a), a) >= (len(b), b) for a, b, *_ in longer)
    are_many = len(firsts) >= _FEWEST_ROW_IDS
    if (
        longer
        and are_distinct(firsts)
        and (are_many or (counts_up(firsts) and starts_out_of_order))
    ):
        raise labels_question(sample.source, firsts, "a column id")
