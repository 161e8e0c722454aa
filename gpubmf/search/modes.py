"""The three questions that a search answers. Each yields (cost, solution) as it goes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.driver import run
from gpubmf.engine.method import Goal, Method, Solution
from gpubmf.factors.cover import own_cells
from gpubmf.kernels.devices import Array
from gpubmf.kernels.primitives import count
from gpubmf.kernels.words import take
from gpubmf.methods import asso, grecond, naivecol
from gpubmf.search.chains import Chains, round_cost
from gpubmf.search.exact.colouring import sweep_cost
from gpubmf.search.exact.cover import ExactCover
from gpubmf.search.exact.reduction import reduce
from gpubmf.search.problem import Found, Problem, merit, padded

_ALWAYS_AFFORDABLE = 1e7
_ROUNDS_PER_LINE = 20
"""Small problems need no more rounds than this for each factor and each row or column."""


class Search:
    """One run. `starts` collects the solutions that the chains may begin from."""

    def __init__(
        self, problem: Problem, goal: Goal, budget: Budget, effort: float, rng: np.random.Generator
    ) -> None:
        self.problem, self.goal, self.budget = problem, goal, budget
        self.effort, self.rng = effort, rng
        self.starts: list[Found] = []

    def add_start(self, solution: Solution) -> Found:
        allowed = count(solution.extents) >= self.problem.least_rows
        factors = solution.extents[allowed], solution.intents[allowed]
        self.starts.append(self.problem.best_prefix(*factors, self.goal.k, self.goal.max_error))
        return self.starts[-1]

    def __iter__(self) -> Iterator[Found]:
        yield from self._greedy_starts()
        if self.goal.k is None and not self.goal.max_error:
            yield from self._exact(self.budget.part(1, most=self.budget.work / 2))
            return
        _, best = self._ranked()[0]
        # Near an exact factorization, a prefix of a good one is the best start.
        if 20 * best.error < 3 * self.problem.ones and 30 * self.problem.ones < self.budget.left:
            yield from self._exact(self.budget.part(0.15))
        if self._ranked()[0][1].error > self.goal.max_error and self.goal.k:
            yield from self._fewest_errors(self.goal.k)
        if self._ranked()[0][1].error <= self.goal.max_error > 0:
            yield from self._fewest_factors()

    def _ranked(self) -> list[Found]:
        return sorted(self.starts, key=lambda found: merit(found, self.goal.max_error))

    def _greedy_starts(self) -> Iterator[Found]:
        data, (reward, penalty) = self.problem.data, self.problem.target.worth
        m, exact = data.shape[1], self.goal.k is None and not self.goal.max_error
        methods: list[tuple[Method, dict[str, Any]]] = [(naivecol.METHOD, {"orient": "columns"})]
        if self.goal.k or m * data.columns.size < self.budget.left:
            methods.append((grecond.METHOD, {}))
        if self.problem.overcover and not exact and m * data.columns.size / 8 < self.budget.left:
            methods.append((asso.METHOD, {"w_plus": reward, "w_minus": penalty}))
        # NaiveCol is exact within m factors, so many more than that are of no use.
        goal = Goal(self.goal.k or 2 * m, self.goal.max_error, self.goal.deadline)
        for method, options in methods:
            solution = run(method, data.replace(missing=None), goal, options)
            if method is naivecol.METHOD and self.problem.least_rows == 1:
                yield (
                    reward * solution.error,
                    solution,
                )  # Ctrl-C may come while it is ordered.
            yield self.add_start(solution)
            if self.budget.timed_out:
                return

    def _exact(self, budget: Budget) -> Iterator[Found]:
        problem = self.problem
        if budget.timed_out:
            return
        clean = [s for _, s in self.starts if not problem.covers_zeros(s)]
        reduced = reduce(problem.data, budget.part(0.5), problem.least_rows)
        if sweep_cost(reduced, problem.data.shape[1]) > max(budget.left, _ALWAYS_AFFORDABLE):
            return
        cover = ExactCover(problem.data, clean, self.rng, reduced)
        try:
            cover.raise_lower(budget.part(0.05))
            cover.reduce_upper(budget)
        except KeyboardInterrupt:
            if cover.is_quick:
                yield self.add_start(cover.solution())
            raise
        yield self.add_start(cover.solution())

    def _part_for(self, k: int) -> Budget:
        rounds = _ROUNDS_PER_LINE * k * (100 + sum(self.problem.data.shape)) * self.effort
        return self.budget.part(1, most=rounds * round_cost(self.problem, k))

    def _fewest_errors(self, k: int) -> Iterator[Found]:
        longest = max(solution.extents.shape[0] for _, solution in self.starts)
        k = min(k, max(longest, min(self.problem.data.shape)))
        budget = self._part_for(k)
        starts = [padded(solution, k) for _, solution in self._ranked()]
        chains = Chains(self.problem, starts, budget.left, self.rng)
        for found in chains.anneal(budget, self.goal.max_error):
            yield found
        self.starts.append(found)

    def _fewest_factors(self) -> Iterator[Found]:
        """Drop a factor that is little missed, win the coverage back, and repeat."""
        problem, enough = self.problem, self.goal.max_error
        _, best = self._ranked()[0]
        budget = self._part_for(best.extents.shape[0])
        while (k := best.extents.shape[0] - 1) > 0 and budget.used < 1:
            ones, zeros = own_cells(problem.data, best.extents, best.intents)
            starts = [_without(best, f) for f in np.argsort(ones - zeros, kind="stable")[:4]]
            chains = Chains(problem, starts, budget.left / 2, self.rng)
            work = (k + 10) * chains.b * round_cost(problem, k)
            while chains.errors.min() > enough and budget.used < 1:
                for _ in chains.anneal(budget.part(1, most=work), enough):
                    pass
                work *= 3
            cost, found = next(chains.anneal(budget, enough))
            if found.error > enough:
                return
            yield cost, (best := found)


def _without(solution: Solution, factor: int) -> tuple[Array, Array]:
    others = np.delete(np.arange(solution.extents.shape[0]), factor)
    return take(solution.extents, others), take(solution.intents, others)
