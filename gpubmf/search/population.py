"""A population of annealed factorizations: a memetic algorithm at a fixed number of factors.

The founders are cut from real-valued relaxations. In each generation some members have a child,
most by crossover with another member. The children are annealed by Gibbs sweeps, and then get a few
rounds of local search, which can empty a factor and seed a new one. A child replaces its first
parent if it is no worse. As the budget runs out the population shrinks to two, and the anneals grow
longer. It suits dense and noisy data, where refitting one factor at a time settles too early.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.devices import namespace, require_memory, to_host
from gpubmf.kernels.refit import COST, Batch
from gpubmf.kernels.words import chains_to_fill, take
from gpubmf.search.annealing import Annealer
from gpubmf.search.crossover import inherited, sampled
from gpubmf.search.problem import Found, Problem
from gpubmf.search.relaxation import relaxed, relaxing_work
from gpubmf.search.rounds import ROUND_OVERHEAD, Rounds

_FIRST_SWEEPS, _TYPICAL_SWEEPS, _LAST_SWEEPS = 3, 8, 20
"""The length of an anneal, in the course of a run."""
_CROSSOVER_SHARE = 0.7
_ROUNDS_SHARE = 0.15
"""The work of a generation's local search, as a share of that of its anneal."""
_SIZE_PER_ROOT = 0.5
"""The population starts at this times the root of the number of children that it will have."""
_LEAST_SIZE = 2
_FOUNDING_SHARE = 0.4
_USUAL_BATCH, _LARGEST_BATCH, _LEAST_GENERATIONS = 8, 64, 8
_CHILD_WORK = 60_000
_COPIES = 12


def suits(problem: Problem) -> bool:
    """Whether Gibbs sweeps can keep the rules of a problem. They know prices, but no limits."""
    objective = problem.objective
    return objective.overcover and not (objective.limits or problem.n_fixed)


class Population:
    """The members, on the device of the data. They outlast a run of `evolve`."""

    def __init__(self, problem: Problem, k: int, rng: np.random.Generator) -> None:
        self._problem, self._k, self._rng = problem, k, rng
        self._annealer = Annealer(problem, k, rng)
        self._members: Batch | None = None
        self._lowest = math.inf

    def evolve(self, starts: Sequence[Solution], budget: Budget) -> Iterator[Found]:
        """Take in the `starts`, and yield each new lowest cost until an error is low enough."""
        for _ in self._steps(starts, budget):
            if found := self._problem.record_among(self._members, self._marks, self._lowest):
                self._lowest = found[0]
                yield found
                if found[1].error <= self._problem.enough:
                    return

    def _steps(self, starts: Sequence[Solution], budget: Budget) -> Iterator[None]:
        b = self._batch_size(budget.left)
        if self._annealer.work(b, _FIRST_SWEEPS) > budget.left:
            return
        self._admit(self._problem.batch_of(starts, self._k))
        founding = relaxing_work(self._problem.data, self._k, b) + self._annealer.work(
            b, _TYPICAL_SWEEPS + 1
        )
        size = _LEAST_SIZE
        while founding < (_FOUNDING_SHARE - budget.used) * budget.left / max(1e-9, 1 - budget.used):
            self._admit(self._founders(b))
            budget.spend(founding)
            yield
            size = _SIZE_PER_ROOT * math.sqrt(budget.spent / budget.used / self._child_work)
            if len(self._marks) >= size:
                break
        size = len(self._marks)

        rounds, owed, turn = None, 0.0, 0
        while (used := budget.used) < 1:
            self._shrink(max(_LEAST_SIZE, round(size * (1 - used))))
            parents = (turn + np.arange(b)) % len(self._marks)
            turn += b
            sweeps = round(_FIRST_SWEEPS * (_LAST_SWEEPS / _FIRST_SWEEPS) ** used)
            children = self._annealer.anneal(*self._offspring(parents), sweeps)
            work = self._annealer.work(b, sweeps)
            budget.spend(work + b * _CHILD_WORK)
            rounds = rounds or Rounds(self._problem, children, self._rng)
            owed += _ROUNDS_SHARE * work
            if owed >= rounds.work:
                rounds.restart(children)
                while owed >= rounds.work:
                    rounds.advance(0)
                    budget.spend(rounds.work)
                    owed -= rounds.work
                children = rounds.now
            self._replace(parents, children)
            yield

    @property
    def _child_work(self) -> float:
        return _CHILD_WORK + (1 + _ROUNDS_SHARE) * (_TYPICAL_SWEEPS + 1) * self._annealer.sweep_work

    def _batch_size(self, work: float) -> int:
        problem, anchor = self._problem, self._problem.target.ones
        wanted = max(_USUAL_BATCH, 3 * ROUND_OVERHEAD / self._annealer.sweep_work)
        affordable = work / self._child_work / _LEAST_GENERATIONS
        b = 2 ** int(math.log2(max(2, min(wanted, affordable, _LARGEST_BATCH))))
        member_bytes = _COPIES * problem.bytes_of(self._k)
        if problem.is_timed:
            b = max(b, min(_LARGEST_BATCH, chains_to_fill(anchor, member_bytes)))
        require_memory(b * member_bytes, f"a search for {self._k:,} factors", anchor)
        return b

    def _founders(self, b: int) -> Batch:
        extents, intents = relaxed(self._problem.data, self._k, b, self._rng)
        extents, intents, _ = self._annealer.anneal(extents, intents, 0)
        return self._annealer.anneal(extents, intents, _TYPICAL_SWEEPS)

    def _admit(self, batch: Batch) -> None:
        if self._members is not None:
            xp = namespace(batch.marks)
            batch = Batch(*(xp.concat(parts) for parts in zip(self._members, batch, strict=True)))
        self._members, self._marks = batch, to_host(batch.marks)

    def _keep(self, members: np.ndarray) -> None:
        self._members, self._marks = self._members.take(members), self._marks[members]

    def _shrink(self, size: int) -> None:
        if size < len(self._marks):
            self._keep(np.sort(np.argsort(self._marks[:, COST], kind="stable")[:size]))

    def _offspring(self, parents: np.ndarray):
        k, size, rng = self._k, len(self._marks), self._rng
        samples = [sampled(lines) for lines in self._members[:2]]
        factors = k * parents[:, None] + np.arange(k)
        for child, parent in enumerate(parents):
            if size > 1 and rng.random() < _CROSSOVER_SHARE:
                mate = (parent + rng.integers(1, size)) % size
                own, taken = inherited(
                    *([side[at] for side in samples] for at in (parent, mate)), rng
                )
                factors[child, own] = k * mate + taken
        xp = namespace(self._members.marks)
        return [
            xp.reshape(
                take(xp.reshape(lines, (size * k, -1)), factors.ravel()), (len(parents), k, -1)
            )
            for lines in self._members[:2]
        ]

    def _replace(self, parents: np.ndarray, children: Batch) -> None:
        size = len(self._marks)
        self._admit(children)
        costs, survivors = self._marks[:, COST], np.arange(size)
        for child, parent in enumerate(parents, start=size):
            if costs[child] <= costs[survivors[parent]]:
                survivors[parent] = child
        self._keep(survivors)
