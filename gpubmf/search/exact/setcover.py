"""The reduced problem as an exact set cover, where it is small.

The solver is held to counts of iterations and of nodes, which are the same on every run. Its clock
serves only a time limit that the user has set.
"""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.concepts import all_intents
from gpubmf.errors import TooLargeError
from gpubmf.kernels.devices import require_memory, to_host
from gpubmf.kernels.primitives import transpose, unpack
from gpubmf.kernels.threads import result_of
from gpubmf.kernels.words import blocks, take
from gpubmf.search.exact.reduction import Reduced

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult
    from scipy.sparse import csc_array

MAX_CELLS = 20_000
MAX_CONCEPTS = 50_000
MAX_ENTRIES = 5_000_000

# What the solver takes for each entry of the constraints, roughly.
_BYTES = 200
_ITERATION_NS = 3
_ROOT_NS = 700_000
_NODE_NS = 3_000

_MOST_STEPS = 2**31 - 1
_TOLERANCE = 1e-4


def solve(problem: Reduced, known: int, budget: Budget) -> tuple[int, np.ndarray | None]:
    """Cover ``problem.cells`` with the fewest concepts, given a cover by `known` of them.

    Returns a proved lower bound, and the best colouring found, if any. The linear relaxation comes
    first: it is far cheaper than the integer program, and often gives the same bound.
    """
    if budget.timed_out or (incidence := _incidence(problem)) is None:
        return 0, None
    require_memory(_BYTES * incidence.nnz, "the integer program for the rank")
    relaxed = _relax(incidence, budget)
    if not relaxed.success:
        return 0, None
    lower = _round_up(relaxed.fun)
    if lower >= known:
        return lower, None
    is_taken = relaxed.x > 1 - _TOLERANCE
    entries_of_open_cells = int(incidence.sum(axis=1)[incidence @ is_taken == 0].sum())
    if not entries_of_open_cells:
        return lower, _colours(incidence, is_taken)

    # No count limits the cuts and heuristics at the root, so it must be affordable as a whole.
    budget.spend(_ROOT_NS * entries_of_open_cells)
    if budget.used == 1:
        return lower, None
    exact = _branch(incidence, budget)
    if exact.x is None:
        return lower, None
    return max(lower, _round_up(exact.mip_dual_bound)), _colours(incidence, exact.x > 0.5)


def _incidence(problem: Reduced) -> "csc_array | None":
    """Which cells (rows) lie in which concepts (columns), or None if that is too large."""
    from scipy import sparse

    if len(problem.cells) > MAX_CELLS:
        return None
    context, i, j = problem.part_with(problem.cells)
    try:
        intents = all_intents(context, 1, MAX_CONCEPTS, "")
    except TooLargeError:
        return None
    size = intents.shape[0]
    require_memory(context.n * size // 4, f"listing {size:,} concepts", intents)
    of_row = transpose(context.extents(intents), context.n)
    of_column = transpose(intents, context.m)
    parts, entries = [], 0
    for some in blocks(len(i), size, 1 << 22):
        inside = unpack(take(of_row, i[some]) & take(of_column, j[some]), size)
        parts.append(sparse.csr_array(to_host(inside)))
        if (entries := entries + parts[-1].nnz) > MAX_ENTRIES:
            return None
    return sparse.vstack(parts).tocsc().astype(float)


def _relax(incidence: "csc_array", budget: Budget) -> "OptimizeResult":
    """The cheapest cover by fractions of concepts."""
    from scipy import optimize

    cells, concepts = incidence.shape
    iteration = _ITERATION_NS * incidence.nnz
    result = _interruptible(
        optimize.linprog,
        np.ones(concepts),
        A_ub=-incidence,
        b_ub=-np.ones(cells),
        method="highs-ds",
        options=_limits(budget, "maxiter", iteration),
    )
    budget.spend(result.nit * iteration)
    return result


def _branch(incidence: "csc_array", budget: Budget) -> "OptimizeResult":
    """The cheapest cover by whole concepts."""
    from scipy import optimize

    ones = np.ones(incidence.shape[1])
    return _interruptible(
        optimize.milp,
        ones,
        integrality=ones,
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(incidence, lb=1),
        options={"mip_rel_gap": 0} | _limits(budget, "node_limit", _NODE_NS * incidence.nnz),
    )


def _limits(budget: Budget, option: str, step: float) -> dict[str, float]:
    """The solver's options for as many steps of the cost `step` as the budget has left."""
    rest = budget.part(1)
    steps = math.ceil(min(max(rest.work / step, 1), _MOST_STEPS))
    return {option: steps, "time_limit": max(rest.seconds, 0)}


def _round_up(bound: float) -> int:
    return math.ceil(bound - _TOLERANCE) if math.isfinite(bound) else 0


def _colours(incidence: "csc_array", is_taken: np.ndarray) -> np.ndarray:
    """For each cell, the first of the taken concepts that has it."""
    return incidence[:, is_taken].argmax(axis=1).ravel()


def _interruptible(function: Callable[..., Any], *args: Any, **kwargs: Any) -> "OptimizeResult":
    """Call native code in a thread, so that the caller still sees Ctrl-C."""
    outcome: Future[Any] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return result_of(outcome)
