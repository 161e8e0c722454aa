"""The fewest factors that give a matrix exactly."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.exact.colouring import sweep_cost
from gpubmf.search.exact.cover import ExactCover
from gpubmf.search.exact.reduction import reduce

_ALWAYS_AFFORDABLE = 1e7


def exact_covers(
    data: BitMatrix,
    starts: Sequence[Solution],
    budget: Budget,
    rng: np.random.Generator,
    least_rows: int = 1,
) -> Iterator[Solution]:
    """Yield exact factorizations, each smaller than the last. `starts` cover no zero."""
    if budget.timed_out:
        return
    reduced = reduce(data, budget.part(0.5), least_rows)
    if sweep_cost(reduced, data.shape[1]) > max(budget.left, _ALWAYS_AFFORDABLE):
        return
    cover = ExactCover(data, starts, rng, reduced)
    try:
        cover.raise_lower(budget.part(0.05))
        cover.reduce_upper(budget)
    except KeyboardInterrupt:
        if cover.is_quick:
            yield cover.solution()
        raise
    yield cover.solution()
