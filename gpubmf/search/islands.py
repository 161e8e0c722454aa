"""A search on a Dask cluster: islands improve on the same few solutions, and then pool their best.

An island's task is a pure function of what it is sent. So it matters neither which worker runs it,
nor whether it has to be run again.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gpubmf.cluster import sharing
from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Goal, Solution
from gpubmf.factors.objective import Objective
from gpubmf.kernels.devices import Array, beside
from gpubmf.kernels.placement import run_placed
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.cost import cost_of_work
from gpubmf.search.modes import Search
from gpubmf.search.problem import Found, Problem

ISLANDS = 8
"""Each does the work of one search. Under a time limit alone there is one for each worker."""
_EXCHANGES = 4
_ELITE = 6
_COPIES = 3


class _Errand(NamedTuple):
    """What an island is sent. The solutions are on the host."""

    objective: Objective
    goal: Goal
    effort: float
    n_fixed: int
    found: list[Found]
    ideal: Found | None
    work: float
    seconds: float
    device: str
    seed: int = 0


def improvements_on(client: Any, search: Search, device: str) -> Iterator[Found]:
    """`Search.improvements`, by the workers of `client`, which use `device`."""
    problem, budget, host = search.problem, search.budget, np.empty(0)
    if problem.is_plain and problem.is_exact:
        return
    # A worker's clock is its own.
    question = problem.objective, problem.goal._replace(deadline=math.inf), problem.effort
    with sharing([problem.data], client, device) as run:
        for exchange in range(_EXCHANGES):
            if budget.used == 1:
                return
            workers = max(1, len(client.nthreads()))
            islands = workers if budget.work == math.inf else ISLANDS
            part = budget.part(1 / (_EXCHANGES - exchange))
            elite = [_moved(found, host) for found in search.ranked()[:_ELITE]]
            ideal = _moved(search.ideal, host) if search.ideal and not exchange else None
            seconds = part.seconds / math.ceil(islands / workers)
            errand = _Errand(*question, problem.n_fixed, elite, ideal, part.work, seconds, device)
            seeds = search.rng.integers(2**63, size=islands).tolist()
            for found in run((0, _improve, errand._replace(seed=seed)) for seed in seeds):
                search.found.append(_moved(found, problem.data.words))
                yield search.found[-1]
            budget.spend(part.work if part.work < math.inf else 0)


def _improve(data: BitMatrix, errand: _Errand) -> Found:
    """The best that one island makes of its errand."""
    budget = Budget(errand.work, errand.seconds)

    def work(anchor: Array) -> Found:
        problem = Problem(data.beside(anchor), *errand[:4])
        search = Search(problem, None, budget, np.random.default_rng(errand.seed))
        search.found = [_moved(found, anchor) for found in errand.found]
        search.ideal = errand.ideal and _moved(errand.ideal, anchor)
        for _ in search.improvements():
            pass
        return _moved(search.ranked()[0], np.empty(0))

    cost = cost_of_work(data, budget.left)
    job = data.job(passes=cost.first, calls=cost.first_calls, copies=_COPIES)
    job = job._replace(host_share=cost.host_share)
    return run_placed(work, data.words, errand.device, job)


def _moved(found: Found, anchor: Array) -> Found:
    cost, solution = found
    extents, intents = (beside(lines, anchor) for lines in solution[:2])
    return cost, Solution(extents, intents, solution.error)
