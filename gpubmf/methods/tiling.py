"""Tiling, also known as GreCon."""

import math
from collections.abc import Iterator

import numpy as np

from gpubmf import checks
from gpubmf.engine.concepts import all_intents, in_set_order
from gpubmf.engine.context import Context
from gpubmf.engine.method import Cost, Method, Step
from gpubmf.kernels.devices import Array, Cells, Intents, to_host
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear
from gpubmf.kernels.words import batch_size, blocks, copy, occupied, take


def tiling(
    context: Context,
    *,
    min_support: float | None = None,
    mandatory_first: bool = False,
    max_concepts: int = 1_000_000,
) -> Iterator[Step]:
    """Cover the ones of X (n, m) greedily, choosing each factor among all formal concepts.

    It never covers a zero and ends with an exact factorization.

    Parameters
    ----------
    min_support : float, optional
        Keep only the concepts with at least this share of the rows, and those of single columns.
    mandatory_first : bool
        First take the concepts that every exact cover by concepts has, as GreCon does.
    max_concepts : int
        More concepts than this is a `TooLargeError`.

    References
    ----------
    Geerts, Goethals and Mielikäinen, "Tiling databases", Discovery Science 2004. Belohlavek and
    Vychodil, J. Comput. Syst. Sci. 76(1), 2010, Algorithm 1.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 1]]
    >>> gpubmf.assess(X, gpubmf.factorize(X, "tiling")).errors.tolist()
    [16, 10, 5, 2, 1, 0]
    """
    least = math.ceil(checks.share("min_support", min_support or 0) * context.n_objects)
    limit = checks.whole("max_concepts", max_concepts, least=1)
    checks.flag("mandatory_first", mandatory_first)
    intents = all_intents(context, least, limit, "raise min_support or max_concepts")
    if least > 1 or mandatory_first:
        of_columns = context.intents(context.columns[occupied(context.columns)])
        intents = in_set_order(context.xp.concat((intents, of_columns)))
    uncovered = copy(context.columns)
    if mandatory_first:
        yield from _greedy(context, _mandatory(context, of_columns), uncovered)
    yield from _greedy(context, intents, uncovered)


def _mandatory(context: Context, of_columns: Array) -> Array:
    """The intents of columns that are also a row."""
    rows = {row.tobytes() for row in to_host(context.rows)}
    intents = in_set_order(of_columns)
    return take(intents, np.flatnonzero([intent.tobytes() in rows for intent in to_host(intents)]))


def _greedy(context: Context, intents: Intents, uncovered: Cells) -> Iterator[Step]:
    def evaluate(some: np.ndarray) -> np.ndarray:
        chosen = take(intents, some)
        return to_host(context.gains(context.extents(chosen), chosen, uncovered))

    batch, every = batch_size(context.columns, context.rows), np.arange(intents.shape[0])
    bounds = np.zeros_like(every)
    for some in blocks(len(every), budget=batch):
        bounds[some] = evaluate(every[some])
    argmax = LazyArgmax(evaluate, context.columns, context.rows)
    while len(bounds) and bounds[best := argmax(bounds)] > 0:
        intent = intents[best, :]
        extent = context.extents(intent[None, :])[0, :]
        yield Step(extent, intent, int(bounds[best]))
        clear(uncovered, extent, intent)


METHOD = Method(
    tiling,
    "Tiling",
    exact=True,
    covers_zeros=False,
    merge_rows=True,
    merge_columns=True,
    copies=3,
    cost=Cost(first=4000, calls=30),
)
