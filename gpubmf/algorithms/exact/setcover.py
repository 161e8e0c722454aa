"""The reduced problem as an exact set cover, where it is small."""

import math
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np

from gpubmf.algorithms.concepts import all_intents
from gpubmf.algorithms.context import Context
from gpubmf.algorithms.exact.reduction import Reduced
from gpubmf.bits.cpu.threads import result_of
from gpubmf.bits.devices import to_host
from gpubmf.bits.primitives import transpose, unpack
from gpubmf.bits.words import blocks, take
from gpubmf.errors import TooLargeError

MAX_CELLS = 20_000
MAX_CONCEPTS = 50_000
MAX_ENTRIES = 5_000_000


def solve(problem: Reduced, seconds: float) -> tuple[int, np.ndarray | None]:
    """Cover ``problem.cells`` with the fewest concepts, by integer programming.

    Returns a proved lower bound, and the best colouring found, if any.
    """
    from scipy import optimize, sparse

    if len(problem.cells) > MAX_CELLS or seconds <= 0:
        return 0, None
    (rows, i), (columns, j) = (np.unique(a, return_inverse=True) for a in problem.cells.T)
    context = Context.of(problem.context.matrix.take_rows(rows).T.take_rows(columns).T)
    try:
        intents = all_intents(context, 1, MAX_CONCEPTS, "")
    except TooLargeError:
        return 0, None
    size = intents.shape[0]
    of_row, of_column = (
        transpose(context.extents(intents), context.n),
        transpose(intents, context.m),
    )
    parts, entries = [], 0
    for some in blocks(len(i), size):
        inside = unpack(take(of_row, i[some]) & take(of_column, j[some]), size)
        parts.append(sparse.csr_array(to_host(inside)))
        if (entries := entries + parts[-1].nnz) > MAX_ENTRIES:
            return 0, None
    incidence = sparse.vstack(parts).tocsc()
    result = _interruptible(
        optimize.milp,
        np.ones(size),
        integrality=np.ones(size),
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(incidence.astype(float), lb=1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    bound = result.mip_dual_bound
    lower = math.ceil(bound - 1e-4) if bound is not None and math.isfinite(bound) else 0
    return lower, None if result.x is None else incidence[:, result.x > 0.5].argmax(axis=1).ravel()


def _interruptible(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Call native code in a thread, so that the caller still sees Ctrl-C."""
    outcome: Future[Any] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return result_of(outcome)
