"""GreEss."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpubmf.engine.climb import climb_boxes
from gpubmf.engine.context import Context
from gpubmf.engine.essential import essential_part
from gpubmf.engine.method import Cost, Method, Step
from gpubmf.kernels.devices import Array, Extents, Intents, Line, require_memory, to_host
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear, product
from gpubmf.kernels.words import copy, members, stack, take


def greess(context: Context) -> Iterator[Step]:
    """Cover the essential ones of X (n, m) with seeds, then grow one concept from each seed.

    It never covers a zero and ends with an exact factorization, often a shorter one than GreConD's.
    The seeds are all found first, whatever the limits. It has no options.

    References
    ----------
    Belohlavek and Trnecka, "From-below approximations in Boolean matrix factorization: geometry
    and new algorithm", J. Comput. Syst. Sci. 81(8), 2015.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 1]]
    >>> gpubmf.assess(X, gpubmf.factorize(X, "greess")).errors.tolist()
    [16, 10, 5, 2, 0]
    """
    needed = 6 * 8 * (context.columns.size + context.m * context.rows.shape[1])
    require_memory(needed, f"GreEss on {context.m:,} distinct columns", context.columns)
    if boxes := list(_seed_boxes(context)):
        rows, columns = (stack(side) for side in zip(*boxes, strict=True))
        yield from climb_boxes(context, copy(context.columns), rows, columns)


class _Seeds(NamedTuple):
    """Rectangles of the essential part, with what bounds the concepts that contain each."""

    extents: Extents
    intents: Intents
    box_rows: Array
    box_columns: Array
    core_rows: Array
    core_columns: Array

    def one(self, index: int) -> "_Seeds":
        return _Seeds(*(part[index, :] for part in self))


def _seed_boxes(context: Context) -> Iterator[tuple[Array, Array]]:
    """Climb in the essential part, scoring each rectangle by its core, until all is covered."""
    essential = Context.of(essential_part(context.matrix))

    def close(extents: Extents) -> _Seeds:
        intents = essential.intents(extents)
        rows, columns = context.extents(intents), context.intents(extents)
        return _Seeds(
            extents, intents, rows, columns, context.extents(columns), context.intents(rows)
        )

    def successors(extent: Line, intent: Line) -> _Seeds | None:
        """The seeds with one more column: any that meets the extent and is not in the intent."""
        meeting = members(product(extent[None, :], essential.rows)[0, :] ^ intent)
        return close(take(essential.columns, meeting) & extent) if len(meeting) else None

    def scores_of(core_rows: Array, core_columns: Array) -> np.ndarray:
        return to_host(context.gains(core_rows, core_columns, uncovered))

    if not (first := successors(context.all_rows, context.no_columns)):
        return
    uncovered, cores = copy(essential.columns), (first.core_rows, first.core_columns)
    bounds = np.array(scores_of(*cores))
    argmax = LazyArgmax(lambda some: scores_of(*(take(side, some) for side in cores)), *cores)
    while score := bounds[best := argmax(bounds)]:
        seed = first.one(best)
        while seeds := successors(seed.extents, seed.intents):
            scores = scores_of(seeds.core_rows, seeds.core_columns)
            if scores.max() <= score:
                break
            score, seed = scores.max(), seeds.one(int(scores.argmax()))
        yield copy(seed.box_rows), copy(seed.box_columns)  # A view would hold on to all seeds.
        clear(uncovered, seed.core_rows, seed.core_columns)


METHOD = Method(
    greess,
    "GreEss",
    exact=True,
    covers_zeros=False,
    merge_rows=True,
    merge_columns=True,
    copies=4,
    cost=Cost(first_per_column=7, each=100, calls=70),
)
