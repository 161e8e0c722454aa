"""Carrying out a plan: skipping what is done, and saving each run as it ends."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from gpubmf.cluster import run_all
from gpubmf.comparison import storage
from gpubmf.comparison.plan import Plan, key_of
from gpubmf.comparison.run import Run, perform
from gpubmf.comparison.storage import Saved
from gpubmf.errors import InputError
from gpubmf.factors.factorization import as_factorization
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.rank import boolean_rank

Progress = Callable[[int, int], None]
Client: TypeAlias = Any
"""Of Dask, or None."""


class Experiment:
    """Earlier results with a further plan, and the file that keeps them if there is one.

    Whatever does not fit together is refused at the start, before the file is changed.
    """

    def __init__(
        self, earlier: Saved, more: Plan, path: Path | None, again: Collection[str]
    ) -> None:
        on_file = (path and storage.read(path)) or Saved((), {}, Plan(limits=more.limits))
        self.path = path
        self.plan = on_file.plan.joined(earlier.plan).joined(more)
        self.bounds = {**on_file.lower_bounds, **earlier.lower_bounds}
        for label in again:
            if self.plan.entries.get(label) is None:
                raise InputError(f"{label} cannot be run again: it is not among the methods given")
        valid = self.plan.still_valid((*on_file.runs, *earlier.runs), more.entries, again)
        self.runs = {key: self._beside_its_data(run) for key, run in valid.items()}
        self.tasks = list(self.plan.tasks(self.runs))
        if path:
            stored = {key_of(run): run for run in on_file.runs}
            dropped = [run for key, run in stored.items() if key not in self.runs]
            fresh = tuple(run for key, run in valid.items() if run is not stored.get(key))
            storage.write(path, Saved(fresh, self.bounds, self.plan), dropped=dropped)

    def so_far(self) -> Saved:
        return Saved(self.plan.in_order(self.runs.values()), dict(self.bounds), self.plan)

    def run(self, device: str, client: Client, progress: Progress | None) -> None:
        names = list(dict.fromkeys(task.run.data for task in self.tasks))
        position = {name: at for at, name in enumerate(names)}
        jobs = [(position[task.run.data], perform, task, device) for task in self.tasks]
        if not jobs:
            return
        if progress:
            progress(0, len(jobs))
        matrices = self._matrices(names, device, client)
        for done, run in enumerate(run_all(jobs, matrices, client, device, in_order=False), 1):
            self._keep(run)
            if progress:
                progress(done, len(jobs))

    def _beside_its_data(self, run: Run) -> Run:
        """Factors come back on the device of the input."""
        if run.factorization is None:
            return run
        found = as_factorization(run.factorization, self.plan.data[run.data].X)
        return replace(run, factorization=found)

    def _keep(self, run: Run) -> None:
        self.runs[key_of(run)] = self._beside_its_data(run)
        if run.interrupted:
            raise KeyboardInterrupt
        if self.path:
            storage.append(self.path, run)

    def bound_the_ranks(self, device: str, client: Client) -> None:
        names = [name for name in self.plan.data if name not in self.bounds]
        jobs = [(position, _lower_bound, device) for position in range(len(names))]
        lowers = run_all(jobs, self._matrices(names, device, client), client, device)
        for name, lower in zip(names, lowers, strict=True):
            self.bounds[name] = lower
            if self.path:
                storage.write(self.path, Saved((), {name: lower}, Plan(limits=self.plan.limits)))

    def _matrices(self, names: list[Hashable], device: str, client: Client) -> list[BitMatrix]:
        matrices = [self.plan.data[name].X for name in names]
        if client:
            return [matrix.to_device("cpu") for matrix in matrices]
        # Several might not fit the device together, and under "auto" each job picks its own.
        if len(matrices) == 1 and device != "auto":
            return [matrices[0].to_device(device)]
        return matrices


def _lower_bound(data: BitMatrix, device: str) -> int:
    return boolean_rank(data, device=device).lower
