"""Improving on given solutions, where errors are allowed. Each function yields as it goes."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.factors.cover import own_cells
from gpubmf.kernels.devices import Extents, Intents
from gpubmf.kernels.words import take
from gpubmf.search.chains import Chains, round_cost
from gpubmf.search.problem import Found, Problem, padded

_ROUNDS_PER_LINE = 20
"""Small problems need no more rounds than this for each factor and each row or column."""


def _part_for(problem: Problem, k: int, budget: Budget) -> Budget:
    rounds = _ROUNDS_PER_LINE * k * (100 + sum(problem.data.shape)) * problem.effort
    return budget.part(1, most=rounds * round_cost(problem, k))


def fewest_errors(
    problem: Problem, starts: Sequence[Found], budget: Budget, rng: np.random.Generator
) -> Iterator[Found]:
    """The lowest cost with the goal's k factors. `starts` come with the best first."""
    longest = max(solution.extents.shape[0] for _, solution in starts)
    k = min(problem.goal.k or longest, max(longest, min(problem.data.shape)))
    budget = _part_for(problem, k, budget)
    chains = Chains(problem, [padded(solution, k) for _, solution in starts], budget.left, rng)
    yield from chains.anneal(budget, problem.goal.max_error)


def fewest_factors(
    problem: Problem, best: Solution, budget: Budget, rng: np.random.Generator
) -> Iterator[Found]:
    """Drop a factor that is little missed, win the coverage back, and repeat."""
    enough = problem.goal.max_error
    budget = _part_for(problem, best.extents.shape[0], budget)
    while (k := best.extents.shape[0] - 1) > 0 and budget.used < 1:
        ones, zeros = own_cells(problem.data, best.extents, best.intents)
        starts = [_without(best, f) for f in np.argsort(ones - zeros, kind="stable")[:4]]
        chains = Chains(problem, starts, budget.left / 2, rng)
        work = (k + 10) * chains.b * round_cost(problem, k)
        while chains.errors.min() > enough and budget.used < 1:
            for _ in chains.anneal(budget.part(1, most=work), enough):
                pass
            work *= 3
        cost, found = next(chains.anneal(budget, enough))
        if found.error > enough:
            return
        yield cost, (best := found)


def _without(solution: Solution, factor: int) -> tuple[Extents, Intents]:
    others = np.delete(np.arange(solution.extents.shape[0]), factor)
    return take(solution.extents, others), take(solution.intents, others)
