"""Iterated local search at a fixed number of factors: chains of rounds that cool down."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.devices import namespace, require_memory, to_host
from gpubmf.kernels.refit import COST
from gpubmf.kernels.words import chains_to_fill
from gpubmf.search.problem import Found, Problem
from gpubmf.search.rounds import ROUND_OVERHEAD, Rounds, round_cost

_HEAT = 0.06
"""The typical worsening that a chain accepts at first, as a share of a factor's typical gain."""
_FLOOR = 0.5
"""It is at least this many cells."""
_SELECTIONS = 20
_ROUNDS_PER_LOOK = 24
_LEAST_LOOKS = 8
"""Where the budget has few rounds, the host looks in more often."""
_ROUNDS_PER_FACTOR = 30
_MOST_CHAINS = 256
_COPIES = 6
"""The chains as they stand, their trials, their best, and temporaries."""


class Chains:
    """Factorizations with k factors each, some of which may be empty."""

    def __init__(
        self,
        problem: Problem,
        starts: Sequence[Solution],
        k: int,
        work: float,
        rng: np.random.Generator,
    ) -> None:
        """Make as many chains as can each take a fair number of rounds within `work`."""
        self._problem, self._k = problem, k
        anchor, cost = problem.target.ones, round_cost(problem, k)
        chain_bytes = _COPIES * problem.bytes_of(k)
        affordable = work / (cost * _ROUNDS_PER_FACTOR * (k + 10))
        free = ROUND_OVERHEAD / cost  # A few cheap chains cost no more than the Python around them.
        self.b = 2 ** round(math.log2(min(max(affordable, free, 2), _MOST_CHAINS)))
        self._round_work = ROUND_OVERHEAD + self.b * cost
        if problem.is_timed:
            self.b = max(self.b, chains_to_fill(anchor, chain_bytes))
        require_memory(self.b * chain_bytes, f"a search for {k:,} factors", anchor)
        first = problem.batch_of(starts, k).take(np.arange(self.b) % len(starts))
        self._rounds = Rounds(problem, first, rng)

    def anneal(self, budget: Budget) -> Iterator[Found]:
        """Yield each new lowest cost with its solution, until an error is low enough."""
        problem, lowest, selections = self._problem, math.inf, 1
        affordable = budget.left / self._round_work / _LEAST_LOOKS
        rounds = int(min(max(affordable, 1), _ROUNDS_PER_LOOK))
        while True:
            best = self._rounds.best
            if found := problem.record_among(best, to_host(best.marks), lowest):
                lowest = found[0]
                yield found
                if found[1].error <= problem.enough:
                    return
            if budget.used == 1:
                return
            scale = min(lowest, abs(problem.empty_cost - lowest)) / self._k
            heat = max(_HEAT * scale, _FLOOR * min(problem.worth))
            for _ in range(rounds):
                if (used := budget.used) == 1:
                    break
                if used * _SELECTIONS > selections:
                    self._select()
                    selections += 1
                self._rounds.advance(heat * (1 - used))
                budget.spend(self._round_work)

    def _select(self) -> None:
        """Replace the worst quarter of the chains by copies of the best."""
        now, quarter = self._rounds.now, max(1, self.b // 4)
        xp = namespace(now.marks)
        order = xp.argsort(now.marks[:, COST], stable=True)
        self._rounds.move_to(now.take(xp.concat((order[:-quarter], order[:quarter]))))
