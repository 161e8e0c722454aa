"""Kernels that close sets: derive and best_closure.

To find the columns that a large set of rows shares, a few of the rows are intersected. That
leaves few columns, and only those are tested against the whole set.
"""

import numpy as np

from gpubmf.kernels.cpu.jit import (
    Ints,
    Line,
    Lines,
    OutInts,
    OutLine,
    OutLines,
    OutTable,
    inline,
    kernel,
)
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    next_one,
    nonzero,
    ones_in,
    splat,
    store,
    times,
    total,
)
from gpubmf.kernels.cpu.sets import assign, fill, has, list_lanes, list_members, overlap

_PATIENCE = 4
FEW_ROWS = 128
"""In a wide matrix, intersecting so many rows is cheaper than testing the columns."""
_GOLDEN = 0x9E3779B1


@inline
def _intersect(shared: OutLine, line: Line) -> int:
    """``shared &= line``; returns the new size of `shared`."""
    ones = splat(0)
    for at in range(0, len(line), LANE):
        lane = load(shared, at) & load(line, at)
        store(shared, at, lane)
        ones += ones_in(lane)
    return total(ones)


@inline
def _sample(
    chosen: Line, lanes: Ints, n_lanes: int, lines: Lines, shared: OutLine, least: int
) -> int:
    """Intersect `shared` with scattered lines of `chosen`, and return its size.

    This ends when several in a row remove nothing, or when the size is below `least`.
    """
    idle = scatter = 0
    size = 64 * len(shared) + least
    while idle < _PATIENCE and size >= least:
        scatter = (scatter + _GOLDEN) & 0xFFFFFFFF
        at = lanes[scatter * n_lanes >> 32]
        w = at + next_one(nonzero(load(chosen, at)), scatter >> 11 & 7)
        before, size = size, _intersect(shared, lines[64 * w + next_one(chosen[w], scatter >> 17)])
        idle = 0 if size < before else idle + 1
    return size


@inline
def _intersect_all(members: Ints, n_members: int, lines: Lines, shared: OutLine, least: int) -> int:
    """The same with all listed lines, four at a time."""
    size, last = least, n_members - 1
    for s in range(0, n_members, 4):
        a, b = lines[members[s]], lines[members[min(s + 1, last)]]
        c, d = lines[members[min(s + 2, last)]], lines[members[min(s + 3, last)]]
        ones = splat(0)
        for at in range(0, len(a), LANE):
            lane = load(shared, at) & load(a, at) & load(b, at) & load(c, at) & load(d, at)
            store(shared, at, lane)
            ones += ones_in(lane)
        size = total(ones)
        if size < least:
            break
    return size


@inline
def _within(chosen: Line, lanes: Ints, n_lanes: int, line: Line) -> bool:
    t = 0
    while t < n_lanes and not nonzero(load(chosen, lanes[t]) & ~load(line, lanes[t])):
        t += 1
    return t == n_lanes


@inline
def _confirm(
    chosen: Line, lanes: Ints, n_lanes: int, crosslines: Lines, shared: OutLine, members: OutInts
) -> None:
    """Remove from `shared` the crosslines that do not hold all of `chosen`."""
    for s in range(list_members(shared, members)):
        j = members[s]
        if not _within(chosen, lanes, n_lanes, crosslines[j]):
            shared[j >> 6] ^= np.uint64(1) << np.uint64(j & 63)


@kernel
def derive(
    sets: Lines,
    lines: Lines,
    crosslines: Lines,
    everything: Line,
    results: OutLines,
    shared: OutLine,
    lists: OutTable,
    start: int,
    stop: int,
) -> None:
    lanes, members = lists[0], lists[1]
    for i in range(start, stop):
        chosen = sets[i]
        assign(shared, everything)
        n_lanes = list_lanes(chosen, 0, len(chosen), lanes)
        ones = splat(0)
        for t in range(n_lanes):
            ones += ones_in(load(chosen, lanes[t]))
        if total(ones) <= 32 + len(crosslines) // 8:
            _intersect_all(members, list_members(chosen, members), lines, shared, 0)
        else:
            _sample(chosen, lanes, n_lanes, lines, shared, 0)
            _confirm(chosen, lanes, n_lanes, crosslines, shared, members)
        assign(results[i], shared)


@kernel
def best_closure(
    extent: Line,
    intent: Line,
    allowed: Line,
    rows: Lines,
    columns: Lines,
    cells: Lines,
    line_weights: Ints,
    word_weights: Ints,
    bounds: OutInts,
    floor: int,
    left: OutInts,
    found: OutLines,
    lists: OutTable,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Return the best (gain, column) of a range, with its extent and intent in `found`.

    A candidate's gain is approached from above, and it is dropped as soon as it cannot win. The
    candidate with the highest known bound goes first. `bounds` may be empty.

    All slices of a batch share `left`, which starts at -1 throughout. It holds the ones of `cells`
    that each column has in `extent`, once counted, and at its end a gain that has been reached.
    """
    outer, lanes, members, seen = lists[0], lists[1], lists[2], lists[3]
    narrow = found[0, : -(-len(extent) // LANE) * LANE]
    shared = found[1, : -(-len(intent) // LANE) * LANE]
    fill(narrow, 0)
    n_outer = list_lanes(extent, 0, len(extent), outer)
    surplus = -len(columns)  # How much more than its size an intent can weigh.
    for j in range(len(columns)):
        surplus += line_weights[j]
    likeliest = start
    for j in range(start, stop if len(bounds) else 0):
        likeliest = j if bounds[j] > bounds[likeliest] else likeliest

    best, winner = floor, -1
    for turn in range(start, stop):
        j = likeliest if turn == start else turn - (turn <= likeliest)
        needed = max(best + (j > winner), left[-1])
        if (len(bounds) and bounds[j] < needed) or has(intent, j) or not has(allowed, j):
            continue
        n_lanes, ones = 0, splat(0)
        for t in range(n_outer):
            at = outer[t]
            lane = load(extent, at) & load(columns[j], at)
            store(narrow, at, lane)
            ones += times(ones_in(lane), load(word_weights, at))
            lanes[n_lanes] = at
            n_lanes += nonzero(lane) != 0
        size, gain, n_members, is_closed = total(ones), 0, 0, False
        if size:
            assign(shared, allowed)
            least = (needed - 1) // size + 1 - surplus
            is_closed = size <= FEW_ROWS and len(intent) > len(extent)
            if is_closed:
                width = _intersect_all(members, list_members(narrow, members), rows, shared, least)
            else:
                width = _sample(narrow, lanes, n_lanes, rows, shared, least)
            if width < least:
                gain = size * (width + surplus)
            else:
                n_members = list_members(shared, members)
        for s in range(n_members):
            known = seen[s] = left[members[s]]
            gain += line_weights[members[s]] * (size if known < 0 else min(size, known))
        for s in range(n_members):
            if gain < needed:
                break
            d = members[s]
            if seen[s] < 0:
                if left[d] < 0:
                    left[d] = overlap(extent, cells[d], word_weights, outer, n_outer)
                gain -= line_weights[d] * max(0, size - left[d])
        for s in range(n_members):
            if gain < needed:
                break
            d = members[s]
            if left[d]:
                gain -= line_weights[d] * min(size, left[d])
                is_shared = is_closed or d == j or has(intent, d)
                if is_shared or _within(narrow, lanes, n_lanes, columns[d]):
                    ones_of_d = overlap(narrow, cells[d], word_weights, lanes, n_lanes)
                    gain += line_weights[d] * ones_of_d
        if len(bounds):
            bounds[j] = min(bounds[j], gain)
        if gain >= needed:
            best, winner = gain, j
            left[-1] = gain

    if winner >= 0:
        for at in range(0, len(extent), LANE):
            store(narrow, at, load(extent, at) & load(columns[winner], at))
        n_lanes = list_lanes(narrow, 0, len(extent), lanes)
        assign(shared, allowed)
        _sample(narrow, lanes, n_lanes, rows, shared, 0)
        _confirm(narrow, lanes, n_lanes, columns, shared, members)
    return best, winner
