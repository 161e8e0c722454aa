"""Search: local search for the fewest errors, or for the fewest factors."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpubmf import checks
from gpubmf.engine.budget import Budget
from gpubmf.engine.context import Context
from gpubmf.engine.method import MOSTLY_ON_THE_HOST, Goal, Method, Solution
from gpubmf.errors import InputError
from gpubmf.factors.factorization import as_factorization
from gpubmf.factors.objective import Objective
from gpubmf.kernels.devices import to_host
from gpubmf.kernels.primitives import count
from gpubmf.search.modes import Search
from gpubmf.search.problem import Problem, merit

_ORDINARY_CELLS = 2e6
"""Past this size the default work grows, though far more slowly than the size."""


def search(
    context: Context,
    goal: Goal,
    *,
    seed: int = 0,
    effort: float | None = None,
    overcover: bool = True,
    w_plus: float = 1,
    w_minus: float = 1,
    start: Any = None,
    min_rows: int = 1,
) -> Iterator[Solution]:
    """Improve on the greedy factorizations of X (n, m) by revisiting their factors.

    With `k` it looks for the fewest errors, with `coverage` for the fewest factors, and with
    neither for the smallest exact factorization. It honours unknown cells. The factors come in
    greedy order, but the first few are not the best few.

    Parameters
    ----------
    seed : int
        Without a time limit, a seed gives the same factors on every run and backend.
    effort : float, optional
        How much work to do; by default 1, which is a second or two on mid-sized data. A
        `time_limit` alone takes its place; with both, the search ends at whichever comes first.
    overcover : bool
        False forbids covering a zero.
    w_plus, w_minus : float
        The cost of a one that is not covered, and of a zero that is.
    start : Factorization or (A, B), optional
        A factorization to improve. The result is never worse.
    min_rows : int
        The least number of rows that a factor may have.

    References
    ----------
    The exact search is the iterated greedy colouring of Culberson and Luo, "Exploring the
    k-colorable landscape with iterated greedy", 1996, on the essential cells of Belohlavek and
    Trnecka, J. Comput. Syst. Sci. 81(8), 2015.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 1]]
    >>> for method in "grecond", "search":
    ...     print(gpubmf.assess(X, gpubmf.factorize(X, method, k=2)).errors[-1])
    4
    3
    """
    rng = np.random.default_rng(checks.whole("seed", seed))
    budget = Budget.of(
        effort, goal.seconds_left, max(1, context.n * context.m / _ORDINARY_CELLS) ** 0.3
    )
    objective = Objective(w_plus, w_minus, overcover, min_rows)
    # A refit is fastest with the long side packed.
    flip = context.m > context.n and objective.min_rows == 1
    data = context.matrix.T if flip else context.matrix
    is_endless = effort is None and goal.deadline < math.inf
    problem = Problem(data, objective, goal, math.inf if is_endless else float(effort or 1))
    if not problem.ones or goal.k == 0:
        return

    def turned(solution: Solution) -> Solution:
        return Solution(solution.intents, solution.extents, solution.error) if flip else solution

    run = Search(problem, budget, rng)
    given = []
    if start is not None:
        factors = as_factorization(start, context.matrix)
        first = turned(Solution(factors.extents, factors.intents, 0))
        _check_start(problem, first)
        given.append(run.add_start(first))
    best = None
    for found in itertools.chain(given, run):
        if best is None or merit(found, goal.max_error) < merit(best, goal.max_error):
            best = found
            yield turned(best[1])
    if best and budget.timed_out and best[1].error > goal.max_error:
        yield turned(best[1])._replace(timed_out=True)


def _check_start(problem: Problem, start: Solution) -> None:
    if not problem.objective.overcover and problem.covers_zeros(start):
        raise InputError("start covers zeros, which overcover=False forbids")
    sizes = to_host(count(start.extents))
    if ((sizes > 0) & (sizes < problem.objective.min_rows)).any():
        raise InputError(
            f"start has a factor of fewer than min_rows={problem.objective.min_rows} rows"
        )


SEARCH = Method(
    search,
    "Search",
    exact=True,
    covers_zeros=True,
    prefixes=False,
    honours_missing=True,
    anytime=True,
    copies=3,
    cost=MOSTLY_ON_THE_HOST,
)
