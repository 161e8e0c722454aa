"""The result of `compare`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization
from gpubmf.io.tables import Table
from gpubmf.quality.assessment import Assessment

FACTORS = (1, 2, 5, 10)
COVERAGES = (0.8, 0.9, 0.95, 1.0)
WEIGHTS = (0.0, 0.5, 1.0)
_CUT_SHORT = ("k", "coverage", "time limit", "interrupted")
"""The reasons to stop after which further factors might have covered more."""


@dataclass(frozen=True)
class Run:
    """One method on one data set. If it failed, `error` says why."""

    data: str
    method: str
    factorization: Factorization | None = None
    assessment: Assessment | None = None
    seconds: float | None = None
    error: str | None = None
    interrupted: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The runs of `compare`. ``c["asso"]`` is one `Run`, or ``c["zoo", "asso"]`` among data sets.

    Attributes
    ----------
    runs : tuple of Run
    lower_bounds : mapping
        With ``rank=True``, the proved lower bound on the rank of each data set.
    """

    runs: tuple[Run, ...]
    lower_bounds: Mapping[str, int]

    @property
    def data_sets(self) -> list[str]:
        return list(dict.fromkeys(run.data for run in self.runs))

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.method for run in self.runs))

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, key: str | tuple[str, str]) -> Run:
        data, method = key if isinstance(key, tuple) else (self._one(None), key)
        return {(run.data, run.method): run for run in self.runs}[data, method]

    def _one(self, data: str | None) -> str:
        if data is None and len(self.data_sets) == 1:
            return self.data_sets[0]
        if data is None or data not in self.data_sets:
            raise InputError(f"name one of the data sets: {', '.join(map(str, self.data_sets))}")
        return data

    def assessments(self, data: str | None = None) -> dict[str, Assessment]:
        """The assessment of each method that did not fail on one data set."""
        data = self._one(data)
        return {r.method: r.assessment for r in self.runs if r.data == data and r.assessment}

    def records(self) -> list[dict[str, Any]]:
        """A dict of plain values for each run. Those of a failed run are None."""
        fastest: dict[str, float] = {}
        for run in self.runs:
            if run.seconds and not (run.error or run.interrupted):
                fastest[run.data] = min(run.seconds, fastest.get(run.data, run.seconds))
        return [self._record(run, fastest.get(run.data)) for run in self.runs]

    def _record(self, run: Run, fastest: float | None) -> dict[str, Any]:
        a = run.assessment
        record: dict[str, Any] = {"data": run.data, "method": run.method}
        record |= measures(a, run.factorization)
        relative = run.seconds / fastest if a and run.seconds and fastest else None
        extra: dict[str, Any] = {"seconds": run.seconds, "relative_time": relative}
        if self.lower_bounds:
            exact = a is not None and not a.errors[-1]
            extra["k_over_bound"] = a.k / self.lower_bounds[run.data] if a and exact else None
        return record | extra | {"error": "interrupted" if run.interrupted else run.error}

    def to_frame(self) -> Any:
        """A pandas frame with one row for each run."""
        import pandas as pd

        return pd.DataFrame(self.records())

    def summary(self) -> Table:
        """The main figures of each run, for reading."""
        headings = {"data": "data", "M": "M"} if len(self.data_sets) > 1 else {}
        headings |= {"method": "method", "k": "factors", "coverage": "coverage"}
        headings |= {name: name for name in ("c(1)", "c(10)", "k(0.9)")}
        headings |= {"q": "q(0.5)", "seconds": "seconds", "relative_time": "x fastest"}
        headings |= {"k_over_bound": "k / bound"} if self.lower_bounds else {}
        records = self.records()
        if all(record["c(10)"] is None for record in records):
            del headings["c(10)"]
        headings |= {"error": "error"} if any(record["error"] for record in records) else {}
        for record in records:
            record["error"] = record["error"] or ""
            record["relative_time"] = record["relative_time"] and round(record["relative_time"])
        rows = [[record[name] for name in headings] for record in records]
        scored = {run.data: run.assessment for run in self.runs if run.assessment}
        title = _size_of(*scored.values()) if len(scored) == 1 else "Quality"
        return Table(title, list(headings.values()), rows)

    def coverage_table(self, factors: Sequence[int] = FACTORS) -> Table:
        """The paper's Table 2: the coverage of the first few factors, if a run got that far."""
        return self._table("Coverage of the first k factors", "k", factors, _coverage_at)

    def factors_table(self, coverages: Sequence[float] = COVERAGES) -> Table:
        """The paper's Table 3: the factors needed for a coverage."""
        title = "Factors needed for coverage c"
        return self._table(title, "c", coverages, lambda a, _, c: a.factors_for(c))

    def quality_table(self, weights: Sequence[float] = WEIGHTS) -> Table:
        """The paper's Table 4: the metric q."""
        return self._table("Quality q(w)", "w", weights, lambda a, _, w: a.q(w))

    def tables(self) -> list[Table]:
        """The paper's three tables."""
        return [self.coverage_table(), self.factors_table(), self.quality_table()]

    def to_latex(self) -> str:
        """The paper's three tables as LaTeX."""
        return "\n".join(table.to_latex() for table in self.tables())

    def _table(
        self, title: str, name: str, values: Sequence[Any], measure: Callable[..., Any]
    ) -> Table:
        rows, methods = [], self.methods
        scored = {(r.data, r.method): (r.assessment, r.factorization) for r in self if r.assessment}
        for data in self.data_sets:
            runs = [scored.get((data, method)) for method in methods]
            for value in values:
                cells = [measure(*run, value) if run else "" for run in runs]
                rows.append([data, f"{value:g}", *cells])
        return Table(title, ["data", name, *methods], rows)

    def plot(self, data: str | None = None, *, ax: Any = None) -> Any:
        """Draw the coverage curves and return the axes; an array of them for several data sets."""
        from gpubmf import plot

        if data is None and ax is None and len(self.data_sets) > 1:
            return plot.coverage_grid({name: self.assessments(name) for name in self.data_sets})
        return plot.coverage(self.assessments(data), ax=ax)

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    def __repr__(self) -> str:
        return str(self.summary())


def _size_of(a: Assessment) -> str:
    return f"Quality on {a.shape[0]:,} x {a.shape[1]:,}, with M = {a.M:,}"


def summary_of(a: Assessment, f: Factorization) -> Table:
    """The main figures of the assessment of `f`, for reading."""
    figures = measures(a, f)
    names = ["undercover", "overcover", "coverage", "c(10)", "k(0.9)", "q_dbp", "q_afp"]
    if figures["c(10)"] is None:
        names.remove("c(10)")
    values = [a.k, *(figures[name] for name in names), a.q()]
    return Table(_size_of(a), ["factors", *names, "q(0.5)"], [values])


def measures(a: Assessment | None, f: Factorization | None) -> dict[str, Any]:
    """The figures that stand for the assessment of `f` in records and in JSON; else all None."""
    return {
        "k": a and a.k,
        "errors": a and int(a.errors[-1]),
        "undercover": a and int(a.undercover[-1]),
        "overcover": a and int(a.overcover[-1]),
        "coverage": a and float(a.coverage[-1]),
        **{f"c({k})": a and f and _coverage_at(a, f, k) for k in FACTORS},
        **{f"k({c:g})": a and a.factors_for(c) for c in COVERAGES},
        "q_dbp": a and a.q_dbp,
        "q_afp": a and a.q_afp,
        "q": a and a.q(),
        "M": a and a.M,
    }


def _coverage_at(a: Assessment, f: Factorization, factors: int) -> float | None:
    """None if the method was stopped before it could show what that many factors cover."""
    if factors > a.k and a.errors[-1] and f.stop_reason in _CUT_SHORT:
        return None
    return a.coverage_at(factors)
