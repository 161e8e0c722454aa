"""The two sweeps over cells in which each step depends on the one before. They run on the host."""

import numpy as np

from gpubmf.kernels.cpu.jit import (
    Ints,
    Ints32,
    Line,
    Lines,
    OutInts,
    OutInts32,
    OutLine,
    OutLines,
    OutTable32,
    Table32,
    inline,
    kernel,
)
from gpubmf.kernels.cpu.lanes import lowest, popcount, without_lowest
from gpubmf.kernels.cpu.sets import assign, fill, has, list_members


@inline
def _flip(line: OutLine, index: int) -> None:
    line[index >> 6] ^= np.uint64(1) << np.uint64(index & 63)


@kernel
def drop_dominating(
    cells: Table32,
    extents: Lines,
    intents: Lines,
    remaining: OutLines,
    dropped: OutTable32,
    n_dropped: int,
    members: OutInts,
) -> int:
    """For each of `cells` that remains, drop all other remaining cells in its rectangle.

    They are appended to `dropped`, whose new length is returned.
    """
    for c in range(len(cells)):
        i, j = cells[c, 0], cells[c, 1]
        if not has(remaining[j], i):
            continue
        _flip(remaining[j], i)
        for s in range(list_members(intents[c], members)):
            column = remaining[members[s]]
            for w in range(len(column)):
                word = column[w] & extents[c, w]
                column[w] ^= word
                while word:
                    dropped[n_dropped, 0], dropped[n_dropped, 1] = 64 * w + lowest(word), members[s]
                    n_dropped += 1
                    word = without_lowest(word)
        _flip(remaining[j], i)
    return n_dropped


@inline
def _narrow(shared: OutLine, line: Line, open_to: OutLines, colour: int) -> None:
    """``shared &= line``, and close the class `colour` to the indices that this removes."""
    for w in range(len(line)):
        lost = shared[w] & ~line[w]
        shared[w] ^= lost
        while lost:
            _flip(open_to[64 * w + lowest(lost)], colour)
            lost = without_lowest(lost)


@inline
def _open(shared: OutLine, line: Line, open_to: OutLines, colour: int) -> None:
    """``shared = line``, and open the class `colour` to those indices."""
    assign(shared, line)
    for w in range(len(line)):
        word = line[w]
        while word:
            _flip(open_to[64 * w + lowest(word)], colour)
            word = without_lowest(word)


@kernel
def first_fit(
    cells: Table32,
    visit: Ints32,
    rank: Ints,
    colours: OutInts32,
    rows: Lines,
    columns: Lines,
    least_rows: int,
    extents: OutLines,
    intents: OutLines,
    used_columns: OutLines,
    row_fits: OutLines,
    column_fits: OutLines,
    order: OutInts32,
    ends: OutInts,
) -> int:
    """Go through `cells` class by class, and put each into the first new class that it fits.

    Old classes come by `rank`, and their cells in the order `visit`. `colours` is rewritten, and
    the number of new classes, never above the old one, is returned. A class keeps the rows that
    have all its columns, at least `least_rows`, and the columns that all its rows have.
    """
    for r in range(len(rank) + 1):
        ends[r] = 0
    for c in range(len(cells)):
        ends[rank[colours[c]] + 1] += 1
    for r in range(len(rank)):
        ends[r + 1] += ends[r]
    for c in visit:
        order[ends[rank[colours[c]]]] = c
        ends[rank[colours[c]]] += 1
    for fits in row_fits, column_fits:
        for line in range(len(fits)):
            fill(fits[line], 0)

    classes = 0
    for c in order:
        i, j = cells[c, 0], cells[c, 1]
        colour = classes
        for w in range(-(-classes // 64)):
            word = row_fits[i, w] & column_fits[j, w]
            while word and colour == classes:
                other, support = 64 * w + lowest(word), 0
                for v in range(columns.shape[1] if least_rows > 1 else 0):
                    support += popcount(extents[other, v] & columns[j, v])
                if least_rows == 1 or support >= least_rows:
                    colour = other
                word = without_lowest(word)
            if colour < classes:
                break
        colours[c] = colour
        if colour == classes:
            assert classes < len(extents), "the old classes were not compatible"
            classes += 1
            _open(extents[colour], columns[j], row_fits, colour)
            _open(intents[colour], rows[i], column_fits, colour)
            fill(used_columns[colour], 0)
            _flip(used_columns[colour], j)
            continue
        _narrow(intents[colour], rows[i], column_fits, colour)
        if not has(used_columns[colour], j):
            _flip(used_columns[colour], j)
            _narrow(extents[colour], columns[j], row_fits, colour)
    return classes
