"""Improving on given solutions, where errors are allowed. Each function yields as it goes."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.factors.cover import own_cells
from gpubmf.kernels.words import take
from gpubmf.search.population import Population, suits_a_population
from gpubmf.search.problem import Found, Problem
from gpubmf.search.race import Race
from gpubmf.search.rounds import round_cost

_ROUNDS_PER_LINE = 20
"""Small problems need no more rounds than this for each factor and each row or column."""
_LEAST_WORK = 60_000_000
"""Those of the smallest would be outweighed by the Python around them."""
_LAPS = 1, 2, 3, 4, 5, 5
"""The lengths of the laps at a given k, in proportion."""
_WORK_PER_LAP = 50_000_000
"""A small budget has only the first few of them, one more for each such amount."""
_POPULATION_TRIAL, _RACE_TRIAL, _FOLLOWER_SHARE = 0.11, 0.08, 0.04
"""Shares of what is left. The population's fall as the factors get many and small."""
_LEAST_WORK_FOR_TRIALS = 100_000_000
"""With less, a trial would end before it had shown anything, and all goes to one lap."""
_SLOW_START = 1.005
"""The population leads if its trial's cost is below this times the race's, since it gains later."""
_FIRST_PROBE, _FAR = 16, 4
"""The factors that a population first tries for a coverage, and the multiple that is far more."""
_FIRST_PROBE_SHARE, _PROBE_SHARE = 0.07, 0.35
_WAYS_TO_DROP = 4
_DROP_OVERHEAD, _DROP_PER_WORD = 500_000, 20


def ample_part(problem: Problem, k: int, budget: Budget) -> Budget:
    """The part of a budget that a problem with k factors can put to use."""
    rounds = _ROUNDS_PER_LINE * k * (100 + sum(problem.data.shape))
    return budget.part(1, most=problem.effort * max(_LEAST_WORK, rounds * round_cost(problem, k)))


def fewest_errors(
    problem: Problem, starts: Sequence[Found], budget: Budget, rng: np.random.Generator
) -> Iterator[Found]:
    """The lowest cost with the goal's k factors. `starts` come with the best first."""
    longest = max(solution.extents.shape[0] for _, solution in starts)
    useful = problem.ones if problem.objective.limits else min(problem.data.shape) + problem.n_fixed
    k = min(problem.goal.k or longest + 1, max(longest, useful))
    budget = ample_part(problem, k, budget)
    yield starts[0]
    lowest, _ = starts[0]
    for cost, solution in _portfolio(problem, k, starts, budget, rng):
        if solution.error <= problem.enough:
            yield cost, solution
            return
        if cost < lowest:
            yield (lowest := cost), solution


def _portfolio(
    problem: Problem, k: int, starts: Sequence[Found], budget: Budget, rng: np.random.Generator
) -> Iterator[Found]:
    """All that the local searches and the population find with k factors.

    Each first has a trial on its own. The better gets most of what is left, and then the other goes
    on from its result. An earlier exchange would credit each with polishing the other's work.
    """
    race = Race(problem, k, budget, rng)
    race.begin(k, starts)
    is_worth_trials = budget.left > _LEAST_WORK_FOR_TRIALS
    if not (is_worth_trials and suits_a_population(problem)):
        yield from race.lap(budget.part(_RACE_TRIAL if is_worth_trials and race.has_rivals else 1))
        yield from _laps(race, budget)
        return
    population = Population(problem, k, starts[0], rng)
    yield from population.evolve(budget.part(_POPULATION_TRIAL * race.fewness))
    yield from race.lap(budget.part(_RACE_TRIAL))
    is_ahead = population.best[0] < min(starts[0][0], _SLOW_START * race.best[0])
    if is_ahead and population.can_recombine(budget):
        population.admit(race.best)
        yield from population.evolve(budget.part(1 - _FOLLOWER_SHARE))
        race.admit([population.best])
        yield from race.lap(budget.part(1))
    else:
        race.admit([population.best])
        yield from _laps(race, budget.part(1 - _FOLLOWER_SHARE * race.fewness))
        population.admit(race.best)
        yield from population.evolve(budget.part(1))


def _laps(race: Race, budget: Budget) -> Iterator[Found]:
    """The race, after its trial."""
    race.retire_losing_swaps()
    lengths = list(_LAPS[: 1 + race.has_rivals * int(budget.left / _WORK_PER_LAP)])
    while budget.used < 1:
        if race.chains_lead:  # They do better in one long anneal than in several.
            lengths = [1]
        # What the last lap leaves over makes one more.
        share = lengths[0] / sum(lengths)
        lengths = lengths[1:] or lengths
        yield from race.lap(budget.part(share))


def fewest_factors(
    problem: Problem, best: Solution, budget: Budget, rng: np.random.Generator
) -> Iterator[Found]:
    """Drop factors that are little missed, win the coverage back, and repeat.

    While that is easy, twice as many are dropped each time.
    """
    budget = ample_part(problem, best.extents.shape[0], budget)
    if found := _far_fewer_factors(problem, best, budget, rng):
        best = found[1]
        yield found
    race, stride = Race(problem, best.extents.shape[0], budget, rng), 1
    work = shortest = race.shortest_lap(best.extents.shape[0])
    while (size := best.extents.shape[0]) > max(1, problem.n_fixed) and budget.used < 1:
        stride = min(stride, size // 2, size - problem.n_fixed)
        race.begin(size - stride, _without_weakest(problem, best, stride, budget))
        found = _reaching(problem, race.lap(budget.part(1, most=work)))
        is_easy = found is not None
        while not found and stride == 1 and budget.used < 1:
            work *= 2
            found = _reaching(problem, race.lap(budget.part(1, most=work)))
        if found:
            best = found[1]
            yield found
        stride = 2 * stride if is_easy else max(1, stride // 4)
        work = max(shortest, work / 2)


def _far_fewer_factors(
    problem: Problem, start: Solution, budget: Budget, rng: np.random.Generator
) -> Found | None:
    """A population's result that has the coverage with a small share of the start's factors.

    On nearly full data a greedy start can have fifty times the factors that are needed, which is
    more than can be dropped. Their number doubles for as long as the start is that far behind.
    """

    def prefix(k: int) -> Found:
        return problem.scored(start.extents[:k, :], start.intents[:k, :])

    k, share = _FIRST_PROBE, _FIRST_PROBE_SHARE
    while suits_a_population(problem) and _FAR * 2 * k <= start.extents.shape[0]:
        population = Population(problem, k, prefix(k), rng)
        found = _reaching(problem, population.evolve(budget.part(share)))
        if found or population.best[0] >= prefix(_FAR * k)[0]:
            return found
        k, share = 2 * k, _PROBE_SHARE
    return None


def _reaching(problem: Problem, results: Iterator[Found]) -> Found | None:
    """The first of `results` that has the goal's coverage."""
    return next((found for found in results if found[1].error <= problem.enough), None)


def _without_weakest(
    problem: Problem, solution: Solution, how_many: int, budget: Budget
) -> list[Found]:
    """A few ways to drop `how_many` of the factors that are least missed, the best first."""
    ones, zeros = own_cells(problem.data, solution.extents, solution.intents)
    order = np.argsort(ones - zeros, kind="stable")
    order = order[order >= problem.n_fixed]
    ways = []
    for skipped in range(min(_WAYS_TO_DROP, len(order) - how_many + 1)):
        kept = np.delete(np.arange(len(ones)), order[skipped : skipped + how_many])
        ways.append(problem.scored(take(solution.extents, kept), take(solution.intents, kept)))
    budget.spend(_DROP_OVERHEAD + _DROP_PER_WORD * problem.target.ones.size)
    return sorted(ways, key=lambda found: found[0])
