"""The refit kernel. Rows are scored on bit-sliced counters, so one layout of the matrix serves."""

import numpy as np

from gpubmf.kernels.cpu.jit import (
    Ints,
    Line,
    Lines,
    OutInts,
    OutLine,
    OutLines,
    OutStack,
    OutTable,
    Stack,
    inline,
    kernel,
)
from gpubmf.kernels.cpu.lanes import LANE, load, ones_in, splat, store, total
from gpubmf.kernels.cpu.sets import assign, fill, has, list_lanes, list_members
from gpubmf.kernels.cpu.voting import STRETCH, reset, tally, winners_at


@inline
def _cover_of_others(
    extents: Lines, intents: Lines, slot: int, unknown: Lines, covers: OutLines, lists: OutTable
) -> int:
    """Let ``covers[cover_of[j]]`` be the cells of column j that do not count.

    Columns that are in the same factors share a line: each factor splits the classes of columns
    that it holds a part of. Returns the number of classes.
    """
    cover_of, members, size, moving, moves_to = lists[0], lists[1], lists[2], lists[3], lists[4]
    m = len(covers) - 1
    for j in range(m):
        cover_of[j], size[j], moving[j] = j if len(unknown) else 0, 1, 0
    if not len(unknown):
        size[0] = m
        fill(covers[0], 0)
    for j in range(len(unknown)):
        assign(covers[j], unknown[j])
    classes = max(1, len(unknown))
    for factor in range(len(extents)):
        extent = extents[factor]
        n_members = list_members(intents[factor], members) if factor != slot else 0
        for s in range(n_members):
            moving[cover_of[members[s]]] += 1
        for s in range(n_members):
            old = cover_of[members[s]]
            if moving[old]:
                new = moves_to[old] = old if moving[old] == size[old] else classes
                classes += new != old
                size[old] -= moving[old]
                size[new], moving[old] = moving[old], 0
                for at in range(0, len(extent), LANE):
                    store(covers[new], at, load(covers[old], at) | load(extent, at))
            cover_of[members[s]] = moves_to[old]
    return classes


@inline
def _fit_rows(
    columns: Line,
    ones: Lines,
    covers: Lines,
    cover_of: Ints,
    worth: tuple[int, int],
    coins: Line,
    everyone: Line,
    rows: OutLine,
    counter: OutLines,
    members: OutInts,
) -> int:
    """Write the rows that gain on `columns`, and return how many they are."""
    reward, penalty = worth
    n_members = list_members(columns, members)
    size = nothing = splat(0)
    for first in range(0, ones.shape[1], STRETCH):
        words = min(STRETCH, ones.shape[1] - first)
        planes = reset(counter, words, n_members * max(worth), 1)
        for at in range(0, words, LANE):
            tally(counter, at, planes, load(coins, first + at), nothing, 1)
        for s in range(n_members):
            column, cover = ones[members[s]], covers[cover_of[members[s]]]
            for at in range(0, words, LANE):
                free, cells = ~load(cover, first + at), load(column, first + at)
                if reward == penalty:
                    tally(counter, at, planes, free & cells, free & ~cells, reward)
                else:
                    tally(counter, at, planes, free & cells, nothing, reward)
                    tally(counter, at, planes, nothing, free & ~cells, penalty)
        for at in range(0, words, LANE):
            won = winners_at(counter, at, planes) & load(everyone, first + at)
            store(rows, first + at, won)
            size += ones_in(won)
    return total(size)


@inline
def _fit_columns(
    rows: Line,
    ones: Lines,
    supports: Ints,
    covers: Lines,
    worth: tuple[int, int],
    coins: Line,
    columns: OutLine,
    lists: OutTable,
) -> int:
    """Write the columns that gain on `rows`, and return their gain."""
    reward, penalty = worth
    cover_of, lanes, cells = lists[0], lists[1], lists[2]
    n_lanes = list_lanes(rows, 0, len(rows), lanes)
    for c in range(len(covers)):
        free = splat(0)
        for t in range(n_lanes):
            free += ones_in(load(rows, lanes[t]) & ~load(covers[c], lanes[t]))
        cells[c] = total(free)
    gain = 0
    for w in range(len(coins)):
        word = np.uint64(0)
        for j in range(64 * w, min(64 * w + 64, len(ones))):
            score = -penalty * cells[cover_of[j]]
            if (reward + penalty) * supports[j] + score < 0:
                continue
            column, cover, hits = ones[j], covers[cover_of[j]], splat(0)
            for t in range(n_lanes if score else 0):
                at = lanes[t]
                hits += ones_in(load(rows, at) & load(column, at) & ~load(cover, at))
            score += (reward + penalty) * total(hits)
            word |= np.uint64(score + has(coins, j) > 0) << np.uint64(j & 63)
            gain += max(score, 0)
        columns[w] = word
    return gain


@kernel
def refit(
    extents: OutStack,
    intents: OutStack,
    slots: Ints,
    starts: Stack,
    passes: int,
    row_coins: Lines,
    column_coins: Lines,
    ones: Lines,
    unknown: Lines,
    supports: Ints,
    everyone: Line,
    reward: int,
    penalty: int,
    least_rows: int,
    covers: OutLines,
    counter: OutLines,
    rows: OutLine,
    columns: OutLine,
    lists: OutTable,
    start: int,
    stop: int,
) -> None:
    """An item is one factorization. `unknown` and `starts` may be empty."""
    cover_of, members = lists[0], lists[1]
    worth = reward, penalty
    for chain in range(start, stop):
        slot = slots[chain]
        extent, intent = extents[chain, slot], intents[chain, slot]
        classes = _cover_of_others(extents[chain], intents[chain], slot, unknown, covers, lists)
        assign(columns, intent)
        fill(extent, 0)
        fill(intent, 0)
        best = 0
        for s in range(max(1, starts.shape[1])):
            if starts.shape[1]:
                assign(columns, starts[chain, s])
            size = gain = 0
            for _ in range(passes):
                size = _fit_rows(
                    columns, ones, covers, cover_of, worth, row_coins[chain], everyone, rows,
                    counter, members,
                )  # fmt: skip
                gain = _fit_columns(
                    rows,
                    ones,
                    supports,
                    covers[:classes],
                    worth,
                    column_coins[chain],
                    columns,
                    lists,
                )
            if gain > best and size >= least_rows:
                best = gain
                assign(extent, rows)
                assign(intent, columns)
