"""8M."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpubmf import checks
from gpubmf.engine.context import Context
from gpubmf.engine.method import Cost, Goal, Method, Solution
from gpubmf.errors import InputError
from gpubmf.kernels.devices import Cells, Extents, Intents, Line, Lines, to_host
from gpubmf.kernels.primitives import complement, product, transpose
from gpubmf.kernels.regression import regress
from gpubmf.kernels.words import in_blocks, members, occupied, select, singletons, stack

DEFAULT_K = 10


class _Zeros(NamedTuple):
    by_row: Lines
    by_column: Cells


def eight_m(
    context: Context, goal: Goal, *, init: int | None = None, cycles: int = 3
) -> Iterator[Solution]:
    """Alternate Boolean regressions of the rows and columns of X (n, m), adding factors in steps.

    It may cover zeros, and its first factors are not the best few. Without `k` it takes 10.
    This is a reconstruction from the published outline: it does not give the 8M column of the
    2018 paper's tables.

    Parameters
    ----------
    init : int, optional
        How many factors it starts with, from 1 to k. By default k - 2.
    cycles : int
        The most rounds of regression after each step.

    References
    ----------
    Mickey, Mundle and Engelman, "Boolean factor analysis", BMDP Statistical Software Manual, 1992.
    Belohlavek and Trnecka, "The 8M algorithm from today's perspective", CLA 2018.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 1, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 1, 1], [0, 0, 0, 1, 1]]
    >>> gpubmf.assess(X, gpubmf.factorize(X, "8m", k=3)).errors.tolist()
    [14, 10, 2, 1]
    """
    k = DEFAULT_K if goal.k is None else goal.k
    cycles = checks.whole("cycles", cycles, least=1)
    if init is not None and checks.whole("init", init, least=1) > k:
        raise InputError(f"init must be at most k = {k}, not {init}")
    start = list(itertools.islice(_start(context), init or max(1, k - 2)))
    if not k or not start:
        return
    intents = stack(start)
    zeros = _Zeros(complement(context.rows, context.m), complement(context.columns, context.n))
    # It ends on having k factors for the second time, or at once if it starts with them.
    visits_to_k = 1 if len(start) == k else 0
    for step in itertools.cycle(("add", "add", "remove")):
        extents, intents = _refine(context, zeros, intents, cycles)
        uncovered, error = _errors(context, extents, intents)
        if intents.shape[0] <= k:
            is_used = occupied(extents) & occupied(intents)
            used_extents, used_intents = select(is_used, extents, intents)
            yield Solution(used_extents, used_intents, error)
            if intents.shape[0] == k:
                visits_to_k += 1
            has_coverage = goal.max_error > 0 and error <= goal.max_error
            if visits_to_k == 2 or has_coverage:
                return
        # Only the intents change here, since refining finds the extents anew.
        if step == "remove":
            older, two_newest = intents[:-3, :], intents[-2:, :]
            intents = context.xp.concat((older, two_newest))
        elif uncovered.any():
            fullest_column = singletons([uncovered.argmax()], context.m, intents)
            intents = context.xp.concat((intents, fullest_column))
        else:
            return


def _errors(context: Context, extents: Extents, intents: Intents) -> tuple[np.ndarray, int]:
    """The uncovered ones of each column, and all wrong cells."""
    factors_of_column = transpose(intents, context.m)
    uncovered, wrong = np.empty((2, context.m), dtype=np.int64)

    def count(some: slice) -> None:
        ones = context.columns[some, :]
        differences = ones ^ product(factors_of_column[some, :], extents)
        counts = context.sizes(differences & ones), context.sizes(differences)
        uncovered[some], wrong[some] = to_host(stack(counts))

    in_blocks(count, context.m, extents.shape[1], extents)
    return uncovered, int(wrong.sum())


def _start(context: Context) -> Iterator[Line]:
    """The closure of each column that no earlier closure holds."""
    waiting = to_host(occupied(context.columns)).copy()
    while waiting[column := int(waiting.argmax())]:
        intent = context.intents(context.columns[column : column + 1, :])[0, :]
        waiting[members(intent)] = False
        yield intent


def _refine(
    context: Context, zeros: _Zeros, intents: Intents, cycles: int
) -> tuple[Extents, Intents]:
    """Regress the rows on the intents and the columns on the extents, until nothing changes."""
    xp, k = context.xp, intents.shape[0]
    for _ in range(cycles):
        before = intents
        factors_of_row = regress(context.rows, zeros.by_row, intents)
        extents = transpose(factors_of_row, k)
        factors_of_column = regress(
            context.columns, zeros.by_column, extents, context.weights.words
        )
        intents = transpose(factors_of_column, k)
        if xp.all(intents == before):
            break
    return extents, intents


METHOD = Method(
    eight_m,
    "8M",
    exact=False,
    covers_zeros=True,
    prefixes=False,
    merge_rows=True,
    copies=4,
    cost=Cost(each=75, calls=15, host_share=0.02),
)
