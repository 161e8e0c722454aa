"""The solutions from which a search sets out: those of the greedy methods, on either side."""

import itertools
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
from gpubmf.search.pool.layout import Layout
from gpubmf.search.problem import Problem

_FIFTH = 0.2
_SHARE_BEFORE_SWAPS, _SHARE_OTHERWISE = 0.08, 0.6
_SLACK = 2
"""A method may take this many times the factors of NaiveCol, and still be worth starting from."""
_HOPE = 16
"""Or it may reach a coverage with this many times fewer than that."""
_FULLEST = 0.95
"""Even a matrix of all ones counts as only so dense, which keeps its climbs finite."""
# Work, in nanoseconds.
_CALL_WORK, _WORK_PER_WORD = 300_000, 15
"""What any method takes before it begins. Putting its result in order takes as much again."""
_ORDERING_WORK = 40_000
_CONCEPT_WORK = 5_000
"""What Tiling may take for each factor, for each concept that it is allowed."""
_TILING_SHARE = 0.3
"""It is charged this share of that, since its work cannot be told from the size of a matrix."""


class Size(NamedTuple):
    """What the work of a greedy method depends on."""

    m: int
    """The distinct columns."""
    words: int
    """Their words, over the distinct rows."""
    density: float

    @property
    def closures(self) -> float:
        """The work of closing every column. In a wide matrix that is most of all."""
        return self.density * self.m * (self.m + self.words / 8) / 2

    @property
    def steps(self) -> float:
        """How many times longer a climb is than in a sparse matrix."""
        return 1 / (1 - _FULLEST * self.density)

    @property
    def climb(self) -> float:
        """The work of one hill climb from the top concept."""
        return (25_000 + self.words + 150 * self.m + self.closures / 4) * self.steps

    @property
    def associations(self) -> float:
        return self.density * self.m**2


class Greedy(NamedTuple):
    """A method, with rough nanoseconds for each factor and before the first."""

    method: Method
    each: Callable[[Size], float]
    first: Callable[[Size], float] = lambda _: 0


_NAIVECOL = Greedy(
    naivecol.METHOD, each=lambda size: 10_000 + 20 * size.m, first=lambda size: size.closures
)
_GRECOND = Greedy(grecond.METHOD, each=lambda size: size.climb)
_ASSO = Greedy(
    asso.METHOD,
    each=lambda size: 50_000 + 3 * size.words + size.associations / 2,
    first=lambda size: size.m * size.words / 8 + 10 * size.associations,
)
_OTHERS = (
    Greedy(grecond_plus.METHOD, each=lambda size: 3 * size.climb + 10 * size.words),
    Greedy(
        greess.METHOD,
        each=lambda size: size.climb,
        first=lambda size: 3 * size.m * size.words * size.steps**1.5,
    ),
    Greedy(eightm.METHOD, each=lambda size: 80_000 + 70 * size.words),
    Greedy(tiling.METHOD, each=lambda size: size.climb + 10 * size.words),
    Greedy(
        hyper.METHOD,
        each=lambda size: 100_000 + 20 * size.words,
        first=lambda size: 10_000_000 + 100_000 * size.m + 1_000 * size.words,
    ),
    Greedy(PANDA, each=lambda size: 100_000 + 1000 * size.m + 10 * size.words),
    Greedy(PANDA_PLUS, each=lambda size: 100_000 + 1000 * size.m + 10 * size.words),
)
"""These are seldom the best, and the later the more so. They count only where they are."""


def greedy_starts(problem: Problem, budget: Budget) -> Iterator[Solution]:
    """The results of the greedy methods on the matrix and its transpose, the quickest first.

    NaiveCol always runs, since it reaches any coverage. Each other method runs where it fits in a
    fifth of the budget. But where swaps will follow, they overtake a method sooner than a slow one
    ends. Then only GreConD and Asso on the matrix have that right, and the rest share a little.
    """
    starts = _Starts(problem, budget)
    yield starts.first  # At once, for Ctrl-C or the time limit may come at any moment.
    starts.admit(starts.first)
    fifth = _FIFTH * budget.left
    for greedy in _GRECOND, _ASSO:
        if solution := starts.run(greedy, False, budget.part(1, most=fifth)):
            yield solution
            starts.admit(solution)
    shared = budget.part(_SHARE_BEFORE_SWAPS if starts.swaps_follow else _SHARE_OTHERWISE)
    turned = [(greedy, True) for greedy in (_NAIVECOL, _GRECOND, _ASSO)]
    for greedy, is_turned in *turned, *itertools.product(_OTHERS, (False, True)):
        solution = starts.run(greedy, is_turned, shared.part(1, most=fifth))
        if solution and (greedy not in _OTHERS or starts.is_record(solution)):
            yield solution
            starts.admit(solution)


class _Starts:
    """Runs greedy methods for a problem, and remembers how good the best result was."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem, self._budget = problem, budget
        self._data = data = problem.data.replace(missing=None)
        self._overhead = _CALL_WORK + _WORK_PER_WORD * data.columns.size
        self._best_merit: tuple[float, ...] = (math.inf, math.inf)
        self.first = run(naivecol.METHOD, data, problem.goal, {"orient": "columns"})
        self._distinct = data.shape
        if self._overhead < _FIFTH**2 * budget.left:
            n, m = (len(np.unique(fingerprints(lines))) for lines in (data.rows, data.columns))
            self._distinct = n, m
        self.swaps_follow = Layout.fits(math.prod(self._distinct), budget.left)
        each = _NAIVECOL.each(self._size(is_turned=False))
        budget.spend(self._overhead + each * self.first.extents.shape[0])

    def _size(self, is_turned: bool) -> Size:
        n, m = self._distinct[::-1] if is_turned else self._distinct
        return Size(m, m * n_words(n), self._problem.ones / math.prod(self._data.shape))

    def admit(self, solution: Solution) -> None:
        """Note a result that has become a start, and pay for its being put in order."""
        self._best_merit = min(self._best_merit, self._merit(solution))
        self._budget.spend(self._overhead + _ORDERING_WORK * solution.extents.shape[0])

    def is_record(self, solution: Solution) -> bool:
        """Whether a result is better than all starts."""
        return self._merit(solution) < self._best_merit

    def _merit(self, solution: Solution) -> tuple[float, ...]:
        return self._problem.merit(self._problem.scored(solution.extents, solution.intents))

    def run(self, greedy: Greedy, is_turned: bool, budget: Budget) -> Solution | None:
        """A method's result, unless it does not suit the problem or does not fit the budget."""
        method, size, problem = greedy.method, self._size(is_turned), self._problem
        if method.covers_zeros and (problem.is_exact or not problem.objective.overcover):
            return None
        first, each, work = self._overhead + greedy.first(size), greedy.each(size), budget.left
        if not (k := self._length(affordable=(work - first) / each)):
            return None
        options = self._options(method)
        if method is tiling.METHOD:
            options["max_concepts"] = 1 + int((work - first) / k / _CONCEPT_WORK)
            budget.spend(_TILING_SHARE * work)
        # Under a time limit alone the clock has the last word, since the estimates are rough.
        is_timed = problem.effort == math.inf
        goal = Goal(k, problem.goal.max_error, watch.now() + work / 1e9 if is_timed else math.inf)
        try:
            found = run(method, self._data.T if is_turned else self._data, goal, options)
        except TooLargeError:
            return None
        budget.spend(first + each * found.extents.shape[0])
        if not found.extents.shape[0]:
            return None
        return Solution(found.intents, found.extents, found.error) if is_turned else found

    def _length(self, affordable: float) -> int:
        """How many factors to ask a method for; 0 if too few are `affordable`."""
        k, longest = self._problem.goal.k, _SLACK * self.first.extents.shape[0]
        if k and k <= longest:
            return k if k <= affordable else 0
        return int(min(longest, affordable)) if affordable >= longest / _HOPE else 0

    def _options(self, method: Method) -> dict[str, object]:
        if method is asso.METHOD:
            return dict(zip(("w_plus", "w_minus"), self._problem.objective.worth, strict=True))
        return {"orient": "columns"} if method.orients else {}
