"""The solutions from which a search sets out: those of the greedy methods, on either side."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.driver import run
from gpubmf.engine.method import Goal, Method, Solution
from gpubmf.errors import TooLargeError
from gpubmf.kernels import watch
from gpubmf.kernels.duplicates import fingerprints
from gpubmf.kernels.words import n_words
from gpubmf.methods import asso, eightm, grecond, grecond_plus, greess, hyper, naivecol, tiling
from gpubmf.methods.panda import PANDA, PANDA_PLUS
from gpubmf.search.problem import Problem

_FIFTH = 0.2
_HOPE = 8
"""A method may reach a coverage with this many times fewer factors than the best so far."""
_WORK_PER_WORD = 15
"""Any method takes this for each word of the matrix before it begins, and its result after."""
_CALL_WORK = 300_000
_CONCEPT_WORK = 4_000


class Size(NamedTuple):
    """What the work of a greedy method depends on."""

    m: int
    """The distinct columns."""
    words: int
    """Their words, over the distinct rows."""
    density: float

    @property
    def climb(self) -> float:
        """The work of one hill climb from the top concept."""
        return 25_000 + self.words + 5 * self.density**1.5 * self.m * self.words


class Greedy(NamedTuple):
    """A method, with rough nanoseconds for each factor and before the first."""

    method: Method
    each: Callable[[Size], float]
    first: Callable[[Size], float] = lambda _: 0


_NAIVECOL = Greedy(naivecol.METHOD, lambda size: 15_000 + 5 * size.m)
_MAIN = (
    Greedy(grecond.METHOD, lambda size: size.climb),
    Greedy(
        asso.METHOD,
        lambda size: 50_000 + 10 * size.words + size.m**2 / 4,
        first=lambda size: size.m * (5 * size.m + size.words / 8),
    ),
)
"""These differ most from each other, so all their results are worth starting from."""
_OTHERS = (
    Greedy(grecond_plus.METHOD, lambda size: 4 * size.climb + 20 * size.words),
    Greedy(greess.METHOD, lambda size: 6 * size.climb),
    Greedy(eightm.METHOD, lambda size: 80_000 + 70 * size.words),
    Greedy(tiling.METHOD, lambda size: 100_000 + 10 * size.words),
    Greedy(hyper.METHOD, lambda size: 100_000 + 20 * size.words, first=lambda _: 10_000_000),
    *(
        Greedy(method, lambda size: 100_000 + 1000 * size.m + 10 * size.words)
        for method in (PANDA, PANDA_PLUS)
    ),
)
"""These are seldom the best, and the later the more so. They count only where they are."""


def greedy_starts(problem: Problem, budget: Budget) -> Iterator[Solution]:
    """The results of the greedy methods on the matrix and its transpose, the quickest first.

    NaiveCol always runs, since it reaches any coverage. Each main method runs if it fits in a
    fifth of the budget, and the others share one more fifth.
    """
    fifth = _FIFTH * budget.left
    starts = _Starts(problem, budget)
    yield starts.first()
    for greedy in _NAIVECOL, *_MAIN:
        for is_turned in (True,) if greedy is _NAIVECOL else (False, True):
            if solution := starts.run(greedy, is_turned, budget.part(1, most=fifth)):
                starts.is_record(solution)
                yield solution
    shared = budget.part(_FIFTH)
    for greedy in _OTHERS:
        for is_turned in False, True:
            solution = starts.run(greedy, is_turned, shared)
            if solution and starts.is_record(solution):
                yield solution


class _Starts:
    """Runs greedy methods for a problem, and remembers how good the best result was."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem, self._budget, self._goal = problem, budget, problem.goal
        self._data = problem.data.replace(missing=None)
        self._overhead = _CALL_WORK + _WORK_PER_WORD * self._data.columns.size
        self._distinct = self._data.shape
        self._fewest_factors, self._least_cost = math.inf, math.inf

    def first(self) -> Solution:
        data = self._data
        solution = run(naivecol.METHOD, data, self._goal, {"orient": "columns"})
        if _HOPE * self._overhead < self._budget.left:
            n, m = (len(np.unique(fingerprints(lines))) for lines in (data.rows, data.columns))
            self._distinct = n, m
        each = _NAIVECOL.each(self._size(is_turned=False))
        self._budget.spend(self._overhead + each * solution.extents.shape[0])
        self._first = solution
        return solution

    def _size(self, is_turned: bool) -> Size:
        n, m = self._distinct[::-1] if is_turned else self._distinct
        return Size(m, m * n_words(n), self._problem.ones / math.prod(self._data.shape))

    def is_record(self, solution: Solution) -> bool:
        """Whether a result is the best so far."""
        costs, errors = self._problem.score(
            solution.extents[None, ...], solution.intents[None, ...]
        )
        reaches = errors[0] <= self._goal.max_error
        merit = solution.extents.shape[0] if reaches else math.inf, int(costs[0])
        if merit >= (self._fewest_factors, self._least_cost):
            return False
        self._fewest_factors, self._least_cost = merit
        return True

    def run(self, greedy: Greedy, is_turned: bool, budget: Budget) -> Solution | None:
        """A method's result, unless it does not suit the problem or does not fit the budget."""
        method, size, problem = greedy.method, self._size(is_turned), self._problem
        if method.covers_zeros and (problem.is_exact or not problem.objective.overcover):
            return None
        first, each, work = self._overhead + greedy.first(size), greedy.each(size), budget.left
        longest = min(self._goal.k or math.inf, 2 * self._first.extents.shape[0])
        k = int(min(longest, (work - first) / each))
        if k < max(1, longest if self._goal.k == longest else longest / (2 * _HOPE)):
            return None

        options = self._options(method)
        if method is tiling.METHOD:
            concepts = (work - first - k * each) / (_CONCEPT_WORK + size.words / 8)
            options["max_concepts"] = max(1, int(concepts))
        # Under a time limit alone the clock has the last word, since the estimates are rough.
        deadline = watch.now() + work / 1e9 if self._problem.effort == math.inf else math.inf
        goal = Goal(k, self._goal.max_error, deadline)
        try:
            found = run(method, self._data.T if is_turned else self._data, goal, options)
        except TooLargeError:
            budget.spend(work)
            return None
        budget.spend(first + each * found.extents.shape[0])
        if not found.extents.shape[0]:
            return None
        return Solution(found.intents, found.extents, found.error) if is_turned else found

    def _options(self, method: Method) -> dict[str, object]:
        if method is asso.METHOD:
            return dict(zip(("w_plus", "w_minus"), self._problem.objective.worth, strict=True))
        return {"orient": "columns"} if method.orients else {}
