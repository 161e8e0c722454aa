"""Iterated local search at a fixed number of factors, with many chains advancing as one batch.

All of a round happens in arrays on the device of the data, with draws from a counter. So a seed
gives the same factors on every backend, and the host only looks in now and then.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.devices import Array, Extents, Intents, namespace, require_memory, to_host
from gpubmf.kernels.refit import appraise, refit, relatives
from gpubmf.kernels.words import chains_to_fill, copy, occupied, take
from gpubmf.search.dice import MOST_VICTIMS, NEIGHBOURS, SLACK_UNIT, STARTS, Dice, Throw
from gpubmf.search.problem import Found, Problem

_VICTIMS = (1, 1, 1, 2, 2, MOST_VICTIMS)
"""How many factors a round empties, drawn from these."""
_OLD_NEIGHBOURS = 2
"""So many of the neighbours are akin to what was emptied, and the others to what replaces it."""
_CAUTION = (1, 1, 1, 1, 1, 1, 1, 8)
"""A refill counts a covered zero this many times over, or one large factor would always return."""
_HEAT = 0.06
"""The typical worsening that a chain accepts at first, as a share of a factor's typical gain."""
_FLOOR = 0.5
"""It is at least this many cells."""
_SELECTIONS = 20
_ROUNDS_PER_LOOK = 24
_LEAST_LOOKS = 8
"""Where the budget has few rounds, the host looks in more often."""
_ROUNDS_PER_FACTOR = 40
_ROUND_OVERHEAD = 250_000
_CHAIN_WORK, _FACTOR_WORK, _COLUMN_WORK = 2_000, 50, 30
_RANKING_WORK = 0.7
"""For each cell that is counted to rank the lines of a factor that is too large or too small."""
_REFILL_FITS = 14
"""The passes of a round's starts, on average."""
_MOST_CHAINS = 256
_COPIES = 5
"""The chains as they stand, their trials, their best, and two temporaries."""
_COST, _ERRORS, _USED = range(3)


def round_cost(problem: Problem, k: int) -> float:
    """Roughly the nanoseconds that one round takes in one chain."""
    m, words = problem.target.ones.shape
    fits = _REFILL_FITS + min(k, NEIGHBOURS + MOST_VICTIMS)
    passes = fits * (0.8 * problem.likely_columns + 3 * problem.width)
    covers = 4 * k * problem.width**0.5
    per_lane, lanes = passes + covers, 2 + words / 8
    rules = problem.target.rules
    sides = (rules.rows, problem.target.n, problem.width), (rules.columns, m, 1)
    limited = [size * work for terms, size, work in sides if terms.least > 1 or terms.most < size]
    overhead = _CHAIN_WORK + _FACTOR_WORK * k + _COLUMN_WORK * m
    return overhead + lanes * per_lane + fits * _RANKING_WORK * sum(limited)


class _Batch(NamedTuple):
    """One factorization for each chain."""

    extents: Extents
    intents: Intents
    marks: Array
    """What `appraise` says of them, (b, 3)."""

    def or_else(self, is_chosen: Array, other: "_Batch") -> "_Batch":
        """These where `is_chosen` (b,), and the `other` ones elsewhere."""
        where = namespace(is_chosen).where
        return _Batch(
            where(is_chosen[:, None, None], self.extents, other.extents),
            where(is_chosen[:, None, None], self.intents, other.intents),
            where(is_chosen[:, None], self.marks, other.marks),
        )

    def take(self, chains: Array) -> "_Batch":
        return _Batch(*(take(part, chains) for part in self))


class Chains:
    """Factorizations with k factors each, some of which may be empty.

    In a round, each chain empties a few related factors, refills them from random starts, refits
    the factors most like the old and the new ones, and goes back if the result is much worse.
    """

    def __init__(
        self,
        problem: Problem,
        starts: Sequence[tuple[Extents, Intents]],
        work: float,
        rng: np.random.Generator,
    ) -> None:
        """Make as many chains as can each take a fair number of rounds within `work`."""
        self.problem, self.rng = problem, rng
        self.k = k = starts[0][0].shape[0]
        anchor = problem.target.ones
        self.xp = xp = namespace(anchor)
        chain_bytes = 8 * _COPIES * (starts[0][0].size + starts[0][1].size)
        affordable = work / (round_cost(problem, k) * _ROUNDS_PER_FACTOR * (k + 10))
        # A few cheap chains cost no more than the Python around them.
        free = _ROUND_OVERHEAD / round_cost(problem, k)
        self.b = b = 2 ** round(math.log2(min(max(affordable, free, 2), _MOST_CHAINS)))
        self._round_work = _ROUND_OVERHEAD + b * round_cost(problem, k)
        if problem.effort == math.inf:  # Only the clock ends the search.
            self.b = b = max(b, chains_to_fill(anchor, chain_bytes))
        require_memory(b * chain_bytes, f"a search for {k:,} factors", anchor)
        extents, intents = (xp.stack(side) for side in zip(*starts, strict=True))
        distinct = _Batch(extents, intents, appraise(extents, intents, problem.target))
        self._now = self._best = distinct.take(xp.arange(b, device=anchor.device) % len(starts))
        self._dice = Dice(problem, b, k, int(rng.integers(2**63)))

    def anneal(self, budget: Budget, enough: int) -> Iterator[Found]:
        """Yield each new lowest cost with its solution, until an error is at most `enough`."""
        lowest, selections = math.inf, 1
        affordable = budget.left / self._round_work / _LEAST_LOOKS
        rounds = int(min(max(affordable, 1), _ROUNDS_PER_LOOK))
        while True:
            marks = to_host(self._best.marks)
            costs, done = marks[:, _COST], marks[:, _ERRORS] <= enough
            leader = int(np.where(done | ~done.any(), costs, costs.max() + 1).argmin())
            if costs[leader] < lowest or done.any():
                lowest = int(costs[leader])
                yield int(lowest), self._solution(leader, marks[leader])
            if done.any() or budget.used == 1:
                return
            scale = min(lowest, abs(self.problem.empty_cost - lowest)) / self.k
            heat = max(_HEAT * scale, _FLOOR * min(self.problem.worth))
            for throw in self._dice.throws(rounds):
                if (used := budget.used) == 1:
                    break
                if used * _SELECTIONS > selections:
                    self._select()
                    selections += 1
                self._round(throw, heat * (1 - used))
                budget.spend(self._round_work)

    def _solution(self, chain: int, marks: np.ndarray) -> Solution:
        xp, extents, intents = (
            self.xp,
            self._best.extents[chain, ...],
            self._best.intents[chain, ...],
        )
        if marks[_USED] == self.k:
            return Solution(copy(extents), copy(intents), int(marks[_ERRORS]))
        is_empty = xp.astype(~occupied(intents), xp.int8)
        used = xp.argsort(is_empty, stable=True)[: int(marks[_USED])]
        return Solution(take(extents, used), take(intents, used), int(marks[_ERRORS]))

    def _select(self) -> None:
        """Replace the worst quarter of the chains by copies of the best."""
        order, quarter = (
            self.xp.argsort(self._now.marks[:, _COST], stable=True),
            max(1, self.b // 4),
        )
        self._now = self._now.take(self.xp.concat((order[:-quarter], order[:quarter])))

    def _round(self, throw: Throw, temperature: float) -> None:
        now, target, k = self._now, self.problem.target, self.k
        n_victims = min(k, _VICTIMS[self.rng.integers(len(_VICTIMS))])
        how_many = min(k, n_victims + _OLD_NEIGHBOURS)
        slots = relatives(now.extents, now.intents, throw.first, 1, throw.old_luck, how_many)
        victims = slots[:, :n_victims]

        trial = copy(now.extents), copy(now.intents)
        caution = _CAUTION[self.rng.integers(len(_CAUTION))]
        rules = target.rules._replace(penalty=caution * target.rules.penalty)
        starts, coins = self._starts(throw, victims), throw.refill_coins[:, :n_victims]
        refit(*trial, victims, starts, 2, coins, target._replace(rules=rules))

        how_many = min(k, n_victims + NEIGHBOURS)
        slots = relatives(*trial, slots, n_victims, throw.new_luck, how_many)
        victims_last = self.xp.flip(slots, axis=1)
        refit(*trial, victims_last, None, 1, throw.coins[:, :how_many], target)

        tried = _Batch(*trial, appraise(*trial, target))
        # Whole numbers, so that every backend decides alike.
        slack = throw.slack * round(SLACK_UNIT * temperature) // SLACK_UNIT**2
        costs = tried.marks[:, _COST]
        self._now = tried.or_else(costs <= now.marks[:, _COST] + slack, now)
        self._best = tried.or_else(costs < self._best.marks[:, _COST], self._best)

    def _starts(self, throw: Throw, victims: Array) -> Intents:
        """Random intents (b, victims, s, [m]), each of the form ``(factor & mask) | extra``."""
        xp, (b, n_victims), words = self.xp, victims.shape, self._now.intents.shape[2]
        of_victim, other, masks, extras = (part[:, :n_victims, ...] for part in throw.starts)
        sources = xp.where(of_victim, victims[:, :, None], other) + self._dice.first_slots
        factors = take(xp.reshape(self._now.intents, (-1, words)), xp.reshape(sources, (-1,)))
        return (xp.reshape(factors, (b, n_victims, STARTS, words)) & masks) | extras
