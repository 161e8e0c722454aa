"""Fooling sets: ones of which no two can share a factor, so that each needs its own."""

from collections.abc import Iterator

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.factors.cover import covered_twice
from gpubmf.kernels.devices import Array, Lines, require_memory, to_host
from gpubmf.kernels.primitives import product, transpose
from gpubmf.kernels.words import WORD, blank, blocks, full, members, n_words, take
from gpubmf.search.exact.reduction import Reduced

_TABLE_BITS = 1 << 30
_BLOCK_WORDS = 1 << 19
_PATIENCE_PER_CELL = 20


def fooling_sets(
    problem: Reduced, budget: Budget, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield ever larger fooling sets among ``problem.cells``.

    Cells that are compatible with few others are taken first. When none can be added, one that
    clashes with a single member replaces that member, which may make room for more.
    """
    context, xp = problem.context, problem.context.xp
    size = _TABLE_BITS // (context.n + context.m)
    if not len(pool := problem.cells[_lowest(problem.degrees, size)]):
        return
    part, i, j = problem.part_with(pool)
    # The tables, and a few copies of the clashes of a set that has a cell in each line.
    lines = part.n + part.m + 3 * min(part.n, part.m)
    require_memory(lines * len(pool) // 8, "the search for a fooling set", part.columns)
    with_row, with_column = _table(part.columns, j, part.n), _table(part.rows, i, part.m)

    def compatible(cell: int) -> Array:
        return with_row[int(i[cell]), :] & with_column[int(j[cell]), :]

    chosen: list[int] = []
    clashes, free = with_row[:0, :], full(len(pool), with_row)
    best = idle = 0
    while True:
        added = []
        while len(words := np.flatnonzero(on_host := to_host(free))):
            chosen.append(64 * int(words[0]) + int(members(on_host[words[:1]])[0]))
            added.append(compatible(chosen[-1]))
            free = free & ~added[-1]
        if added:
            clashes = xp.concat((clashes, xp.stack(added)))
        if len(chosen) > best:
            best, idle = len(chosen), 0
            yield pool[chosen]
        budget.spend(40_000 + clashes.size + len(pool) / 4)
        if budget.used == 1 or (idle := idle + 1) > _PATIENCE_PER_CELL * len(pool):
            return

        everyone = full(len(chosen), clashes)[None, :]
        options = members(~covered_twice(clashes, everyone)[0, :] & full(len(pool), clashes))
        options = options[~np.isin(options, chosen)]
        if len(options) and rng.random() > 0.002:
            newcomer = int(options[int(len(options) * rng.random() ** 3)])
        else:
            newcomer = int(len(pool) * rng.random() ** 2)
        stays = (clashes[:, newcomer // 64] >> newcomer % 64) & 1 == 0
        chosen = [*np.compress(to_host(stays), chosen).tolist(), newcomer]
        clashes = xp.concat((clashes[stays], compatible(newcomer)[None, :]))
        free = (
            full(len(pool), clashes) & ~product(full(len(chosen), clashes)[None, :], clashes)[0, :]
        )


def _lowest(degrees: np.ndarray, most: int) -> np.ndarray:
    """The positions of the `most` lowest degrees, in rising order and the earliest on a tie."""
    if not (size := min(len(degrees), most)):
        return np.empty(0, dtype=np.int64)
    low = np.flatnonzero(degrees <= np.partition(degrees, size - 1)[size - 1])
    return low[np.argsort(degrees[low], kind="stable")[:size]]


def _table(lines: Lines, which: np.ndarray, width: int) -> Array:
    """The transpose of ``lines[which]``, made a block at a time."""
    table = blank((width, n_words(len(which))), lines)
    for some in blocks(table.shape[1], width, _BLOCK_WORDS):
        table[:, some] = transpose(take(lines, which[WORD * some.start : WORD * some.stop]), width)
    return table
