"""Which parts of the search answer which question. Each yields (cost, solution) as it goes."""

from collections.abc import Iterator

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels.primitives import count
from gpubmf.search.exactly import exact_covers
from gpubmf.search.problem import Found, Problem, merit
from gpubmf.search.schedule import fewest_errors, fewest_factors
from gpubmf.search.starts import greedy_starts


class Search:
    """One run. `starts` collects the solutions that the chains may begin from."""

    def __init__(self, problem: Problem, budget: Budget, rng: np.random.Generator) -> None:
        self.problem, self.goal, self.budget, self.rng = problem, problem.goal, budget, rng
        self.starts: list[Found] = []

    def add_start(self, solution: Solution) -> Found:
        allowed = count(solution.extents) >= self.problem.objective.min_rows
        factors = solution.extents[allowed], solution.intents[allowed]
        self.starts.append(self.problem.best_prefix(*factors, self.goal.k, self.goal.max_error))
        return self.starts[-1]

    def __iter__(self) -> Iterator[Found]:
        problem, budget, enough = self.problem, self.budget, self.goal.max_error
        for solution in greedy_starts(problem, budget):
            if not self.starts and problem.objective.min_rows == 1:
                # Ctrl-C may come while it is ordered.
                yield problem.target.worth[0] * solution.error, solution
            yield self.add_start(solution)
        if problem.is_exact:
            yield from self._exact(budget.part(1, most=budget.work / 2))
            return
        _, best = self._ranked()[0]
        # Near an exact factorization, a prefix of a good one is the best start.
        if 20 * best.error < 3 * problem.ones and 30 * problem.ones < budget.left:
            yield from self._exact(budget.part(0.15))
        if self._ranked()[0][1].error > enough and self.goal.k:
            for found in fewest_errors(problem, self._ranked(), budget, self.rng):
                yield found
            self.starts.append(found)
        _, best = self._ranked()[0]
        if best.error <= enough > 0:
            yield from fewest_factors(problem, best, budget, self.rng)

    def _ranked(self) -> list[Found]:
        return sorted(self.starts, key=lambda found: merit(found, self.goal.max_error))

    def _exact(self, budget: Budget) -> Iterator[Found]:
        problem = self.problem
        clean = [s for _, s in self.starts if not problem.covers_zeros(s)]
        least_rows = problem.objective.min_rows
        for solution in exact_covers(problem.data, clean, budget, self.rng, least_rows):
            yield self.add_start(solution)
