"""What a comparison is to run, and which of that is still to do."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gpubmf import checks
from gpubmf.comparison.entries import Entry, for_data, seeds_of
from gpubmf.comparison.inputs import DataSet
from gpubmf.comparison.recipes import GIVEN, recipe_of
from gpubmf.comparison.run import Run, Task
from gpubmf.errors import InputError

PLANTED = "planted"
"""The value of k that stands for each data set's number of true factors."""

Key = tuple[Hashable, str, int | None]
"""A data set, a method and a seed."""


def key_of(run: Run) -> Key:
    return run.data, run.method, run.seed


class Limits(NamedTuple):
    """What holds for every entry whose own options say nothing else."""

    k: int | str | None = None
    coverage: float | None = None
    time_limit: float | None = None

    @classmethod
    def checked(
        cls, k: int | str | None, coverage: float | None, time_limit: float | None
    ) -> "Limits":
        if k is not None:
            k = checks.one_of("k", k, [PLANTED]) if isinstance(k, str) else checks.whole("k", k)
        if coverage is not None:
            coverage = float(checks.share("coverage", coverage))
        if time_limit is not None:
            time_limit = float(checks.positive("time_limit", time_limit))
        return cls(k, coverage, time_limit)

    def on(self, name: Hashable, data: DataSet) -> dict[str, Any]:
        if self.k != PLANTED:
            return self._asdict()
        if data.truth is None:
            raise InputError(f"k={PLANTED!r} needs planted data, and {name} has no true factors")
        return self._asdict() | {"k": data.truth.k}

    def __str__(self) -> str:
        given = [f"{name}={limit!r}" for name, limit in self._asdict().items() if limit is not None]
        return ", ".join(given) or "no limit"


def checked_seeds(seeds: Iterable[int] | None) -> tuple[int, ...]:
    if seeds is None:
        return ()
    if not isinstance(seeds, Iterable) or not (given := list(seeds)):
        raise InputError(f"seeds must be a list or a range, such as range(5), not {seeds!r}")
    return tuple(dict.fromkeys(checks.whole("each seed", seed) for seed in given))


class Plan(NamedTuple):
    """Every entry on every data set, with every seed that it takes."""

    data: Mapping[Hashable, DataSet] = {}
    entries: Mapping[str, Entry] = {}
    """An entry is None if a file could not hold it."""
    limits: Limits = Limits()
    seeds: tuple[int, ...] = ()

    def joined(self, newer: "Plan") -> "Plan":
        """Both plans. What would make their runs unlike each other is refused."""
        if newer.limits != self.limits:
            raise InputError(
                f"the saved comparison was run with {self.limits}, not with {newer.limits}; "
                "give the same, or save to another file"
            )
        for name in self.data.keys() & newer.data.keys():
            if not self.data[name].equals(newer.data[name]):
                raise InputError(
                    f"the comparison has another matrix named {name}; give this one a new name"
                )
        entries = dict(self.entries)
        for label, entry in newer.entries.items():
            entries[label] = entries.get(label) if entry is None else entry
        seeds = tuple(dict.fromkeys((*self.seeds, *newer.seeds)))
        return Plan({**self.data, **newer.data}, entries, self.limits, seeds)

    def in_order(self, runs: Iterable[Run]) -> tuple[Run, ...]:
        data = {name: position for position, name in enumerate(self.data)}
        methods = {label: position for position, label in enumerate(self.entries)}
        return tuple(sorted(runs, key=lambda r: (data[r.data], methods[r.method], r.seed or 0)))

    def still_valid(
        self, runs: Iterable[Run], named: Collection[str], again: Collection[str]
    ) -> dict[Key, Run]:
        """The earlier runs that need not be done again.

        Of the entries that are `named` in this call, failed runs get another try and given factors
        are scored anew. The runs of an entry that has changed are refused, not dropped.
        """
        recipes: dict[tuple[Hashable, str], str] = {}
        valid = {}
        for run in runs:
            entry = for_data(self.entries[run.method], run.data)
            is_offered = run.method in named and entry is not None
            if run.method in again or run.interrupted or (is_offered and not run.finished):
                continue
            if run.finished and entry is not None:
                place = run.data, run.method
                if place not in recipes:
                    recipes[place] = recipe_of(entry)
                if run.recipe != recipes[place]:
                    raise InputError(
                        f"{run.method} has changed since its earlier runs; give it a new label, "
                        f"or replace them with again={run.method!r}"
                    )
            if not (is_offered and run.recipe == GIVEN):
                valid[key_of(run)] = run
        return valid

    def tasks(self, done: Collection[Key]) -> Iterator[Task]:
        """The runs that are not `done`, as far as their entries are at hand."""
        for name, data in self.data.items():
            limits = self.limits.on(name, data)
            for label, general in self.entries.items():
                if general is None:
                    continue
                entry = for_data(general, name)
                recipe = recipe_of(entry)
                for seed in seeds_of(entry, self.seeds):
                    if (name, label, seed) not in done:
                        run = Run(name, label, seed=seed, recipe=recipe)
                        yield Task(run, entry, limits, data.truth)
