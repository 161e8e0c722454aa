"""Iterated local search at a fixed number of factors, with many chains advancing as one batch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.devices import (
    Array,
    Extents,
    Intents,
    beside,
    namespace,
    require_memory,
    to_host,
)
from gpubmf.kernels.refit import Target, refit
from gpubmf.kernels.words import copy, full, keep, n_words, occupied, put, select, singletons, take
from gpubmf.search.problem import Problem

_VICTIMS = (1, 1, 1, 2, 2, 3)
"""How many factors a round empties, drawn from these."""
_CAUTION = (1, 1, 1, 1, 1, 1, 1, 8)
"""A refill counts a covered zero this many times over, or one large factor would always return."""
_STARTS = 4
_NEIGHBOURS = 5
_HEAT = 0.06
"""The typical worsening that a chain accepts at first, as a share of a factor's typical gain."""
_FLOOR = 0.5
"""It is at least this many cells."""
_SELECTIONS = 20
_COINS = 64
_ROUNDS_PER_FACTOR = 40
_ROUND_OVERHEAD = 250_000
_MOST_CHAINS = 256


def round_cost(problem: Problem, k: int) -> float:
    """Roughly the nanoseconds that one round takes in one chain."""
    m, words = problem.target.ones.shape
    fits = 14 + min(k, _NEIGHBOURS + 3)
    per_lane = (
        fits * (0.8 * problem.likely_columns + 3 * problem.width) + 4 * k * problem.width**0.5
    )
    return 2_000 + 50 * k + (2 + words / 8) * per_lane + 30 * m


class Chains:
    """Factorizations with k factors each, some of which may be empty.

    In a round, each chain empties a few related factors, refills them from random starts, refits
    the factors most like the old and the new ones, and goes back if the result is much worse. All
    draws are made on the host, so that a seed gives the same factors on every backend.
    """

    def __init__(
        self,
        problem: Problem,
        starts: Sequence[tuple[Array, Array]],
        work: float,
        rng: np.random.Generator,
    ) -> None:
        """Make as many chains as can each take a fair number of rounds within `work`."""
        self.problem, self.rng = problem, rng
        self.k = k = starts[0][0].shape[0]
        affordable = work / (round_cost(problem, k) * _ROUNDS_PER_FACTOR * (k + 10))
        # A few cheap chains cost no more than the Python around them.
        free = _ROUND_OVERHEAD / round_cost(problem, k)
        self.b = b = 2 ** round(math.log2(min(max(affordable, free, 2), _MOST_CHAINS)))
        anchor = problem.target.ones
        needed = 24 * b * (starts[0][0].size + starts[0][1].size)
        require_memory(needed, f"a search for {k:,} factors", anchor)
        picks, stack = np.arange(b) % len(starts), namespace(anchor).stack
        self.extents, self.intents = (take(stack(s), picks) for s in zip(*starts, strict=True))
        self.costs, self.errors = problem.score(self.extents, self.intents)
        self.coins = [self._coins(width) for width in problem.data.shape]

    def anneal(self, budget: Budget, enough: int) -> Iterator[tuple[int, Solution]]:
        """Yield each new lowest cost with its solution, until an error is at most `enough`."""
        lowest, selections = math.inf, 1
        while True:
            done = self.errors <= enough
            leader = int(np.where(done | ~done.any(), self.costs, self.costs.max() + 1).argmin())
            if self.costs[leader] < lowest or done.any():
                lowest = int(self.costs[leader])
                yield int(lowest), self._solution(leader)
            if done.any() or (used := budget.used) == 1:
                return
            if used * _SELECTIONS > selections:
                self._select()
                selections += 1
            scale = min(lowest, abs(self.problem.empty_cost - lowest)) / self.k
            self._round(max(_HEAT * scale, _FLOOR * min(self.problem.target.worth)) * (1 - used))
            budget.spend(_ROUND_OVERHEAD + self.b * round_cost(self.problem, self.k))

    def _solution(self, chain: int) -> Solution:
        extents, intents = self.extents[chain, ...], self.intents[chain, ...]
        used = occupied(extents) & occupied(intents)
        extents, intents = select(used, extents, intents)
        return Solution(extents, intents, int(self.errors[chain]))

    def _select(self) -> None:
        """Replace the worst quarter of the chains by copies of the best."""
        order, quarter = np.argsort(self.costs, kind="stable"), max(1, self.b // 4)
        order[-quarter:] = order[:quarter]
        self.extents, self.intents = take(self.extents, order), take(self.intents, order)
        self.costs, self.errors = self.costs[order], self.errors[order]

    def _round(self, temperature: float) -> None:
        b, k, rng = self.b, self.k, self.rng
        before = _sketch(self.extents, self.intents)
        first = rng.integers(k, size=b)
        kinship = _kinship(before, first)
        preference = (kinship + 0.01) * rng.random((b, k)) ** 2
        preference[np.arange(b), first] = np.inf
        victims = _top(preference, min(k, _VICTIMS[rng.integers(len(_VICTIMS))]))
        emptied = np.zeros((b, k), dtype=bool)
        emptied[np.arange(b), victims] = True
        trial = copy(self.extents), keep(beside(~emptied, self.intents), self.intents)
        reward, penalty = self.problem.target.worth
        caution = _CAUTION[rng.integers(len(_CAUTION))] if self.problem.objective.overcover else 1
        target = self.problem.target._replace(worth=(reward, caution * penalty))
        for slots, starts in zip(victims, self._starts(victims), strict=True):
            self._refit(trial, slots, target, starts, passes=2)

        if k > len(victims) + _NEIGHBOURS:
            after = _sketch(*trial)
            kinship += sum(_kinship(after, slots) for slots in victims)
        preference = np.where(emptied, -1, (kinship + 0.01) * rng.random((b, k)))
        for slots in *_top(preference, min(_NEIGHBOURS, k - len(victims))), *victims[:2]:
            self._refit(trial, slots, self.problem.target)

        costs, errors = self.problem.score(*trial)
        worse = costs > self.costs + temperature * rng.exponential(size=b)
        undone = np.flatnonzero(worse)
        for lines, old_lines in zip(trial, (self.extents, self.intents), strict=True):
            put(lines, undone, take(old_lines, undone))
        costs[worse], errors[worse] = self.costs[worse], self.errors[worse]
        self.extents, self.intents, self.costs, self.errors = *trial, costs, errors

    def _starts(self, victims: np.ndarray) -> list[Array]:
        """Random intents (b, s, [m]) for each victim, each of the form ``(p & q) | column``."""
        rng, rows, xp = self.rng, self.problem.data.rows, namespace(self.intents)
        size, (m, words) = victims.size * _STARTS, (self.problem.data.shape[1], rows.shape[1])
        chain = np.arange(size) // _STARTS % self.b
        kind = rng.random(size)
        # 35% a column; 25% a row; 10% a row within some factor; 15% a row within an emptied
        # factor; 15% an emptied factor and a column.
        slot = np.where(
            kind < 0.7,
            rng.integers(self.k, size=size),
            victims[rng.integers(len(victims), size=size), chain],
        )
        factor = take(xp.reshape(self.intents, (-1, words)), chain * self.k + slot)
        row = take(
            rows, self.problem.seed_rows[rng.integers(len(self.problem.seed_rows), size=size)]
        )
        seeds = self.problem.seed_columns
        column = singletons(seeds[rng.integers(len(seeds), size=size)], m, rows)
        kind = beside(kind, rows)[:, None]
        of_row = xp.where(kind < 0.6, row, row & factor)
        starts = xp.where(kind < 0.35, column, xp.where(kind < 0.85, of_row, factor | column))
        starts = xp.reshape(starts, (len(victims), self.b, _STARTS, words))
        return [starts[victim, ...] for victim in range(len(victims))]

    def _refit(
        self,
        trial: tuple[Array, Array],
        slots: np.ndarray,
        target: Target,
        starts: Array = None,
        passes: int = 1,
    ) -> None:
        offsets = divmod(int(self.rng.integers(_COINS**2)), _COINS)
        rows, columns = (c[at : at + self.b, :] for c, at in zip(self.coins, offsets, strict=True))
        refit(*trial, beside(slots, rows), starts, passes, rows, columns, target)

    def _coins(self, width: int) -> Array:
        """Who joins on a tie: in turn nobody, everybody, and twice a random quarter."""
        draws = self.rng.integers(2**64, size=(2, _COINS + self.b, n_words(width)), dtype=np.uint64)
        coins = draws[0] & draws[1]
        coins[::4], coins[1::4] = 0, 2**64 - 1
        return beside(coins, self.extents) & full(width, self.extents)


def _sketch(extents: Extents, intents: Intents) -> tuple[np.ndarray, np.ndarray]:
    """A few words of each extent and the whole intents, on the host, as (words, b, k)."""
    sample = extents[:, :, :: -(-extents.shape[2] // 4)]
    rows, columns = (to_host(lines).transpose(2, 0, 1).copy() for lines in (sample, intents))
    return rows, columns


def _kinship(sketch: tuple[np.ndarray, np.ndarray], slots: np.ndarray) -> np.ndarray:
    """How alike each factor is to the one in its chain's slot, in rows plus in columns."""
    score = np.zeros(sketch[0].shape[1:])
    for lines in sketch:
        one = lines[:, np.arange(len(slots)), slots, None]
        both, either = (np.bitwise_count(a).sum(0, np.int32) for a in (lines & one, lines | one))
        score += both / (either + 1)
    return score


def _top(preference: np.ndarray, how_many: int) -> np.ndarray:
    """The slots that each chain prefers, (how_many, b)."""
    return np.argsort(-preference, axis=1, kind="stable")[:, :how_many].T
