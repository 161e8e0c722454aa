"""A race between the kinds of move, in which the winner of a lap gets more of the next."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.devices import on_gpu
from gpubmf.search.chains import Chains
from gpubmf.search.pool.styles import STYLES, Style
from gpubmf.search.problem import Found, Problem, padded

if TYPE_CHECKING:
    from gpubmf.search.pool.swaps import Swaps

Runner = Callable[[Budget], Iterator[Found]]

_CHAINS_SHARE = 0.4
"""What the chains get at first. The styles of swaps divide the rest."""
_CHAINS_SHARE_ON_A_GPU = 0.8
"""What they get at least under a time limit, since swaps leave the card idle."""
_PRIZE = 0.6
"""The part of all shares that goes to the winners of a lap."""
_RELAPSE = 0.25
"""The part that is divided as at first, so that no kind of move is given up for good."""
_ELITE = 6
_RESTART_ODDS = 0.6


class Race:
    """The kinds of move that suit a problem, and the best solutions that they have found."""

    def __init__(self, problem: Problem, budget: Budget, rng: np.random.Generator) -> None:
        from gpubmf.search.pool.swaps import Swaps  # It loads Numba.

        self._problem, self._rng = problem, rng
        self._swaps = Swaps.within(problem, budget, rng)
        self._runners: list[Runner] = [self._run_chains]
        self._first_shares = np.ones(1)
        if self._swaps:
            self._runners += [functools.partial(self._run_swaps, self._swaps, s) for s in STYLES]
            each = (1 - _CHAINS_SHARE) / len(STYLES)
            self._first_shares = np.array([_CHAINS_SHARE, *[each] * len(STYLES)])
        self._shares = self._first_shares
        self._fills_a_card = on_gpu(problem.target.ones) and budget.work == math.inf

    @property
    def has_rivals(self) -> bool:
        return len(self._runners) > 1

    def begin(self, k: int, starts: Sequence[Found]) -> None:
        """Race with k factors from now on. `starts` have at most that many, the best first."""
        self._k, self._starts = k, [solution for _, solution in starts]
        self._elite, self._is_stuck = list(starts), False

    def lap(self, budget: Budget) -> Iterator[Found]:
        """Let each kind of move run from the same solutions, and yield what they find.

        The lap ends at once with a solution whose error is low enough.
        """
        if self._swaps:
            self._swaps.fill_pool([solution for _, solution in self._elite] + self._starts)
        shares, results = self._allotted(), []
        costs = np.full(len(shares), math.inf)
        order = np.argsort(-shares, kind="stable")
        for place, runner in enumerate(order):
            part = budget.part(shares[runner] / shares[order[place:]].sum())
            best = None
            for found in self._runners[runner](part):
                if found[1].error <= self._problem.enough:
                    self._reward(np.arange(len(shares)) == runner)
                    yield found
                    return
                if best is None or found[0] <= best[0]:
                    yield (best := found)
            if best:
                costs[runner] = best[0]
                results.append(best)
        self._is_stuck = costs.min() >= self._elite[0][0]
        self._reward((costs == costs.min()) & ~self._is_stuck)
        by_cost = {cost: (cost, solution) for cost, solution in self._elite + results}
        self._elite = [by_cost[cost] for cost in sorted(by_cost)[:_ELITE]]

    def _allotted(self) -> np.ndarray:
        if not self._fills_a_card:
            return self._shares
        shares = (1 - _CHAINS_SHARE_ON_A_GPU) * self._shares
        shares[0] += _CHAINS_SHARE_ON_A_GPU
        return shares

    def _reward(self, has_won: np.ndarray) -> None:
        if has_won.any():
            self._shares = (1 - _PRIZE) * self._shares + _PRIZE * has_won / has_won.sum()
        self._shares = (1 - _RELAPSE) * self._shares + _RELAPSE * self._first_shares

    def _run_chains(self, budget: Budget) -> Iterator[Found]:
        starts = [padded(solution, self._k) for _, solution in self._elite]
        chains = Chains(self._problem, starts, budget.left, self._rng)
        yield from chains.anneal(budget, self._problem.enough)

    def _run_swaps(self, swaps: Swaps, style: Style, budget: Budget) -> Iterator[Found]:
        """Walk on from the best solution while that pays, and otherwise often from another."""
        walks = max(1, round(budget.left / swaps.ample_work(self._k)))
        is_favourite = STYLES[self._shares[1:].argmax()] is style and not self._is_stuck
        _, best = self._elite[0]
        nothing = Solution(best.extents[:0, :], best.intents[:0, :], self._problem.ones)
        others = [nothing, nothing, *self._starts, *(solution for _, solution in self._elite[1:3])]
        for walk in range(walks):
            if budget.used == 1:
                return
            start = best
            if (walk or not is_favourite) and self._rng.random() < _RESTART_ODDS:
                start = others[self._rng.integers(len(others))]
            yield from swaps.anneal(start, self._k, style, budget.part(1 / (walks - walk)))
