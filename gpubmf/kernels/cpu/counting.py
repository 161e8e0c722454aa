"""Kernels that count or unite: overlaps, product, gains, clear and prefix_cover."""

import numpy as np

from gpubmf.kernels.cpu.jit import (
    Ints,
    Line,
    Lines,
    OutInts,
    OutLine,
    OutLines,
    OutTable,
    OutTables,
    Stack,
    kernel,
)
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    load_whole,
    lowest,
    nonzero,
    ones_in,
    popcount,
    shift_up,
    splat,
    store,
    store_whole,
    times,
    total,
    without_lowest,
)
from gpubmf.kernels.cpu.sets import fill, list_lanes, list_members, overlap

TILE_LINES = 64
TILE_WORDS = 512
GROUP = 32


@kernel
def overlaps(
    x: Lines,
    y: Lines,
    weights: Ints,
    half: int,
    sizes: OutTable,
    lanes: OutInts,
    start: int,
    stop: int,
) -> None:
    """An item is a tile of pairs, taken a stretch of words at a time so that it stays in cache.

    With `half`, it leaves out the pairs below the diagonal.
    """
    (p, words), q = x.shape, len(y)
    across = -(-q // TILE_LINES)
    for item in range(start, stop):
        top, left = item // across * TILE_LINES, item % across * TILE_LINES
        right = min(left + TILE_LINES, q)
        for first in range(0, words, TILE_WORDS):
            for i in range(top, min(top + TILE_LINES, p)):
                n_lanes = list_lanes(x[i], first, min(first + TILE_WORDS, words), lanes)
                begin = max(left, i) if half else left
                if not n_lanes or begin >= right:
                    continue
                for j in range(begin, right - 3, 4):
                    a = b = c = d = splat(0)
                    for t in range(n_lanes):
                        at = lanes[t]
                        lane, weight = load(x[i], at), load(weights, at)
                        a += times(ones_in(lane & load(y[j], at)), weight)
                        b += times(ones_in(lane & load(y[j + 1], at)), weight)
                        c += times(ones_in(lane & load(y[j + 2], at)), weight)
                        d += times(ones_in(lane & load(y[j + 3], at)), weight)
                    sizes[i, j] += total(a)
                    sizes[i, j + 1] += total(b)
                    sizes[i, j + 2] += total(c)
                    sizes[i, j + 3] += total(d)
                for j in range(right - (right - begin) % 4, right):
                    sizes[i, j] += overlap(x[i], y[j], weights, lanes, n_lanes)


@kernel
def product(
    selectors: Lines,
    lines: Lines,
    everything: Line,
    unions: OutLines,
    members: OutInts,
    start: int,
    stop: int,
) -> None:
    """Lines are united a few dozen at a time, until the union is `everything`.

    `lines` may be longer than `unions`, by zeros.
    """
    words, last = unions.shape[1], selectors.shape[1] - 1
    whole = lines.shape[1] - lines.shape[1] % (4 * LANE)
    for i in range(start, stop):
        union, n_members, is_begun = unions[i], 0, False
        if last < 0:
            fill(union, 0)
        for w in range(last + 1):
            word = selectors[i, w]
            size = popcount(word)
            # Writing two members whether or not they exist saves a branch that cannot be foreseen.
            members[n_members] = 64 * w + lowest(word)
            word = without_lowest(word)
            members[n_members + 1] = 64 * w + lowest(word)
            for s in range(2, size):
                word = without_lowest(word)
                members[n_members + s] = 64 * w + lowest(word)
            n_members += size
            if n_members < GROUP and w < last:
                continue
            for at in range(0, whole, 4 * LANE):
                a = b = c = d = splat(0)
                if is_begun:
                    a, b = load(union, at), load(union, at + LANE)
                    c, d = load(union, at + 2 * LANE), load(union, at + 3 * LANE)
                for s in range(n_members):
                    line = lines[np.uint64(members[s])]
                    a |= load_whole(line, at)
                    b |= load_whole(line, at + LANE)
                    c |= load_whole(line, at + 2 * LANE)
                    d |= load_whole(line, at + 3 * LANE)
                store_whole(union, at, a)
                store_whole(union, at + LANE, b)
                store_whole(union, at + 2 * LANE, c)
                store(union, at + 3 * LANE, d)
            for at in range(whole, words, LANE):
                a = load(union, at) if is_begun else splat(0)
                for s in range(n_members):
                    a |= load(lines[members[s]], at)
                store(union, at, a)
            is_begun = True
            n_members, lacking = 0, splat(0)
            for at in range(0, words if w < last else 0, LANE):
                lacking |= load(union, at) ^ load(everything, at)
            if not nonzero(lacking):
                break


@kernel
def gains(
    extents: Lines,
    intents: Lines,
    cells: Lines,
    line_weights: Ints,
    word_weights: Ints,
    totals: OutInts,
    lists: OutTable,
    start: int,
    stop: int,
) -> None:
    lanes, members = lists[0], lists[1]
    for i in range(start, stop):
        n_lanes = list_lanes(extents[i], 0, extents.shape[1], lanes)
        gain = 0
        for t in range(list_members(intents[i], members) if n_lanes else 0):
            j = members[t]
            gain += line_weights[j] * overlap(extents[i], cells[j], word_weights, lanes, n_lanes)
        totals[i] = gain


@kernel
def clear(cells: OutLines, extent: Line, intent: Line, lists: OutTable) -> None:
    lanes, members = lists[0], lists[1]
    n_lanes = list_lanes(extent, 0, len(extent), lanes)
    for s in range(list_members(intent, members)):
        column = cells[members[s]]
        for t in range(n_lanes):
            store(column, lanes[t], load(column, lanes[t]) & ~load(extent, lanes[t]))


@kernel
def prefix_cover(
    extents: Stack,
    factors: Stack,
    ones: Lines,
    unknown: Lines,
    fresh: OutTables,
    cover: OutLine,
    start: int,
    stop: int,
) -> None:
    """An item is one factorization on a stretch of words as long as `cover`.

    `factors` (b, m, [k]) is the transposed intents. Unknown cells, if `unknown` has lines, start
    as covered.
    """
    stretches = -(-extents.shape[2] // len(cover))
    for item in range(start, stop):
        b, first = item // stretches, item % stretches * len(cover)
        span = slice(first, first + len(cover))
        for j in range(len(ones)):
            column, is_first = ones[j, span], True
            for w in range(factors.shape[2]):
                word = factors[b, j, w]
                while word:
                    factor, word = 64 * w + lowest(word), without_lowest(word)
                    if is_first:
                        for at in range(0, len(column), LANE):
                            store(
                                cover, at, load(unknown[j, span], at) if len(unknown) else splat(0)
                            )
                    extent, is_first = extents[b, factor, span], False
                    hits = misses = splat(0)
                    for at in range(0, len(column), LANE):
                        before, cells = load(cover, at), load(column, at)
                        new = load(extent, at) & ~before
                        store(cover, at, before | new)
                        hits += ones_in(new & cells)
                        misses += ones_in(new & ~cells)
                    both = total(hits + shift_up(misses, 32))
                    fresh[item, factor, 0] += both & 0xFFFFFFFF
                    fresh[item, factor, 1] += both >> 32
