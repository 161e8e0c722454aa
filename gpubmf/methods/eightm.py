"""8M."""

import itertools
from collections.abc import Iterator

from gpubmf import checks
from gpubmf.engine.context import Context
from gpubmf.engine.method import Cost, Goal, Method, Solution
from gpubmf.errors import InputError
from gpubmf.factors.cover import covered
from gpubmf.kernels.devices import Array, Intents, to_host
from gpubmf.kernels.primitives import complement, transpose
from gpubmf.kernels.regression import regress
from gpubmf.kernels.words import members, occupied, select, singletons, stack

DEFAULT_K = 10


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
    xp, m = context.xp, context.m
    if not k or not (start := list(itertools.islice(_start(context), init or max(1, k - 2)))):
        return
    intents = stack(start)
    zeros = complement(context.rows, m), complement(context.columns, context.n)
    visits_to_k = int(len(start) == k)
    for step in itertools.cycle(("add", "add", "remove")):
        extents, intents = _refine(context, zeros, intents, cycles)
        cover = covered(extents, intents, m)
        if intents.shape[0] <= k:
            error = int(xp.sum(context.sizes(cover ^ context.columns)))
            used = occupied(extents) & occupied(intents)
            used_extents, used_intents = select(used, extents, intents)
            yield Solution(used_extents, used_intents, error)
            visits_to_k += intents.shape[0] == k
            if visits_to_k == 2 or 0 < goal.max_error >= error:
                return
        if step == "remove":
            extents, intents = (xp.concat((a[:-3, :], a[-2:, :])) for a in (extents, intents))
            continue
        uncovered = context.columns & ~cover
        left = to_host(context.sizes(uncovered))
        if not left.any():
            return
        column = int(left.argmax())
        extents = xp.concat((extents, uncovered[column : column + 1, :]))
        intents = xp.concat((intents, singletons([column], m, intents)))


def _start(context: Context) -> Iterator[Array]:
    """The closure of each column that no earlier closure holds."""
    waiting = to_host(occupied(context.columns)).copy()
    while waiting[column := int(waiting.argmax())]:
        intent = context.intents(context.columns[column : column + 1, :])[0, :]
        waiting[members(intent)] = False
        yield intent


def _refine(
    context: Context, zeros: tuple[Array, Array], intents: Intents, cycles: int
) -> tuple[Array, Array]:
    """`zeros` holds the zeros by row and by column."""
    xp, k = context.xp, intents.shape[0]
    rows, columns = context.rows, context.columns
    for _ in range(cycles):
        before = intents
        extents = transpose(regress(rows, zeros[0], intents), k)
        choices = regress(columns, zeros[1], extents, context.weights.words)
        intents = transpose(choices, k)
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
    cost=Cost(each=75, calls=15),
)
