"""Our values beside the printed ones."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gpubmf.comparison.measures import COVERAGES, FACTORS, WEIGHTS
from gpubmf.datasets import CATALOG
from gpubmf.factorize import METHODS
from gpubmf.io.tables import Table, shown
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.quality.assessment import Assessment
from gpubmf.quality.description import describe
from gpubmf.quality.slides import slides_measure
from gpubmf.reproduce.oddities import cut_at, ignoring_covered_zeros, q_without_last_factor
from gpubmf.reproduce.runs import Searched

PRINTED = json.loads(Path(__file__).with_name("printed.json").read_bytes())
NOTES = (
    "A cell is ours (printed); * marks one that differs.",
    "Our 8M is a reconstruction, and is not expected to give the printed column.",
    "Table 1 describes Firewall 1 transposed, as the printed values do.",
    "The talk counts Asso's factors by the ones that they cover, and so do its tables here.",
)
_SEARCH = "Search (one run a cell)"
_TALK_FACTORS = (10, 20, 30, 40)
_TALK_MEASURES: list[dict[str, Any]] = [
    *({"coverage": c} for c in COVERAGES),
    *({"factors": k} for k in _TALK_FACTORS),
    {"factors": 10, "coverage": 0.9},
    {"factors": 20, "coverage": 0.8},
]

Runs = Mapping[str, Assessment]


class Cell(NamedTuple):
    ours: float | None
    printed: float | None
    tolerance: float

    @property
    def agrees(self) -> bool:
        if self.ours is None or self.printed is None:
            return self.ours is self.printed
        return abs(self.ours - self.printed) <= self.tolerance + 1e-12

    def __str__(self) -> str:
        return f"{shown(self.ours)} ({shown(self.printed)}){'' if self.agrees else '*'}"


class Grid(NamedTuple):
    """A printed table: for each row, its two leading labels and its cells."""

    title: str
    labels: tuple[str, str]
    columns: Sequence[str]
    rows: list[tuple[str, str, list[Cell]]]

    def table(self, searched: Sequence[Any] = ()) -> Table:
        names = [METHODS[name].title if name in METHODS else name for name in self.columns]
        rows = [[first, second, *map(str, cells)] for first, second, cells in self.rows]
        for row, value in zip(rows, searched, strict=False):
            row.append(value)
        return Table(self.title, [*self.labels, *names, *[_SEARCH] * bool(searched)], rows)

    def cells(self, columns: Iterable[str]) -> list[Cell]:
        return [row[self.columns.index(name)] for name in columns for _, _, row in self.rows]


def build(
    data: Mapping[str, BitMatrix],
    paper: Mapping[str, Runs],
    talk: Runs,
    searched: Mapping[str, Searched],
) -> dict[str, Table]:
    """All tables, by the name of their files."""

    def grid(
        key: str, title: str, label: str, values: Sequence[Any], measure: Callable, tolerance: float
    ) -> Grid:
        rows = [
            (
                CATALOG[name].title,
                f"{value:g}",
                _cells(runs, PRINTED["methods"], lambda a, v=value: measure(a, v), row, tolerance),
            )
            for name, runs in paper.items()
            for value, row in zip(values, PRINTED[key][name], strict=True)
        ]
        return Grid(title, ("data", label), PRINTED["methods"], rows)

    grids = {
        "table1": _table1(data),
        "table2": grid("table2", "Table 2: coverage", "k", FACTORS, Assessment.coverage_at, 0.0005),
        "table3": grid("table3", "Table 3: factors", "c", COVERAGES, Assessment.factors_for, 0),
        "table4": grid("table4", "Table 4: quality", "w", WEIGHTS, Assessment.q, 0.002),
        **_talk(talk),
    }
    runs = searched.values()
    extra: dict[str, Sequence[Any]] = {
        "table2": [float(a.coverage[-1]) for s in runs for a in s.at_k],
        "table3": [
            a.factors_for(c) for s in runs for a, c in zip(s.at_coverage, COVERAGES, strict=True)
        ],
        "table4": [s.at_coverage[-1].q(w) for s in runs for w in WEIGHTS],
    }
    return {name: grid.table(extra.get(name, ())) for name, grid in grids.items()} | {
        "exactness": _exactness(paper),
        "differences": _differences(grids["table4"], paper),
        "agreement": _agreement(grids),
    }


def _cells(
    runs: Runs, methods: list[str], measure: Callable, printed: list[Any], tolerance: float
) -> list[Cell]:
    return [Cell(measure(runs[m]), v, tolerance) for m, v in zip(methods, printed, strict=True)]


def _table1(data: Mapping[str, BitMatrix]) -> Grid:
    rows = []
    for name, X in data.items():
        ours = describe(X.T if name == "firewall1" else X)[3:]
        cells = [Cell(*pair, 0.001) for pair in zip(ours, PRINTED["table1"][name], strict=True)]
        rows.append((CATALOG[name].title, f"{X.shape[0]} x {X.shape[1]}", cells))
    columns = "density", "average association", "median support"
    return Grid("Table 1: data sets", ("data", "size"), columns, rows)


def _talk(runs: Runs) -> dict[str, Grid]:
    methods = PRINTED["slides_methods"]
    counted = {**runs, "asso": ignoring_covered_zeros(runs["asso"])}
    first: list[tuple[str, Runs, Callable]]
    first = [(f"c={c:g}", counted, partial(Assessment.factors_for, coverage=c)) for c in COVERAGES]
    first += [(f"k={k}", runs, partial(Assessment.coverage_at, factors=k)) for k in _TALK_FACTORS]
    second = []
    for given in _TALK_MEASURES:
        size = None if "factors" in given else counted["asso"].factors_for(given["coverage"])
        label = f"q({', '.join(f'{value:g}' for value in given.values())})"
        source = {**runs, "asso": cut_at(runs["asso"], size)}
        second.append((label, source, partial(slides_measure, **given)))

    def grid(key: str, title: str, lines: Sequence[tuple], tolerance: float) -> Grid:
        rows = [
            ("Mushroom", label, _cells(source, methods, measure, printed, tolerance))
            for (label, source, measure), printed in zip(lines, PRINTED[key], strict=True)
        ]
        return Grid(title, ("data", "measure"), methods, rows)

    return {
        "slides1": grid("slides1", "Talk: factors and coverage", first, 0.0005),
        "slides2": grid("slides2", "Talk: quality", second, 0.0006),
    }


def _exactness(paper: Mapping[str, Runs]) -> Table:
    rows = [
        [
            METHODS[name].title,
            METHODS[name].exact,
            METHODS[name].covers_zeros,
            sum(not runs[name].errors[-1] for runs in paper.values()),
        ]
        for name in PRINTED["methods"]
    ]
    header = ["method", "always exact", "may cover zeros", f"exact here, of {len(paper)}"]
    return Table("Which methods can be exact", header, rows)


def _differences(table4: Grid, paper: Mapping[str, Runs]) -> Table:
    """Each cell of Table 4 that differs, 8M aside, and whether the other reading explains it."""
    rows = []
    places = ((runs, w) for runs in paper.values() for w in WEIGHTS)
    for (title, label, cells), (runs, w) in zip(table4.rows, places, strict=True):
        for method, cell in zip(table4.columns, cells, strict=True):
            if method != "8m" and not cell.agrees:
                other = cell._replace(ours=q_without_last_factor(runs[method], w))
                cause = "last factor left out" if other.agrees else "unexplained"
                rows.append([title, label, METHODS[method].title, *cell[:2], other.ours, cause])
    header = ["data", "w", "method", "ours", "printed", "without the last factor", "cause"]
    return Table("Table 4: the cells that differ, 8M aside", header, rows)


def _agreement(grids: Mapping[str, Grid]) -> Table:
    rows = []
    for grid in grids.values():
        groups = {"all": list(grid.columns)}
        if "8m" in grid.columns:
            groups = {"all but 8M": [c for c in grid.columns if c != "8m"], "8M": ["8m"]}
        for group, columns in groups.items():
            cells = grid.cells(columns)
            agreeing = sum(cell.agrees for cell in cells)
            rows.append([grid.title, group, agreeing, len(cells), f"{cells[0].tolerance:g}"])
    return Table("Cells that agree", ["table", "columns", "agree", "of", "within"], rows)
