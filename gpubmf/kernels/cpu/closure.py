"""Closing a set of rows: finding the columns that they all share.

A few of the rows are intersected. That leaves few suspects, and only those are tested against the
whole set. The same serves for a set of columns.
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
    subroutine,
)
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    lowest,
    next_one,
    nonzero,
    ones_in,
    splat,
    store,
    total,
    without_lowest,
)
from gpubmf.kernels.cpu.sets import assign, fill, list_lanes, list_members

_GOLDEN = 0x9E3779B1
"""Its multiples lie evenly scattered among the 32-bit numbers."""
_FEW_MEMBERS = 32
_TESTS_PER_INTERSECTION = 8
"""Intersecting one line costs about as much as testing so many suspects, for each lane."""
_TESTS_PER_SAMPLE = 10
"""Choosing four scattered lines costs about as much as testing so many suspects."""

Four = tuple[int, int, int, int]


@inline
def intersect(shared: OutLine, source: Line, lines: Lines, four: Four) -> int:
    """Make `shared` what `source` has in common with four of `lines`, and return its size."""
    a, b, c, d = lines[four[0]], lines[four[1]], lines[four[2]], lines[four[3]]
    ones = splat(0)
    for at in range(0, len(a), LANE):
        lane = load(source, at) & load(a, at) & load(b, at) & load(c, at) & load(d, at)
        store(shared, at, lane)
        ones += ones_in(lane)
    return total(ones)


@inline
def first_four(word: np.uint64, w: int) -> Four:
    """The lowest four indices in word `w` of a line. If it has fewer, some come twice."""
    a = lowest(word)
    b = next_one(word, a + 1)
    c = next_one(word, b + 1)
    d = next_one(word, c + 1)
    return 64 * w + a, 64 * w + b, 64 * w + c, 64 * w + d


@inline
def without_first_four(word: np.uint64) -> np.uint64:
    return without_lowest(without_lowest(without_lowest(without_lowest(word))))


@inline
def _scattered(chosen: Line, lanes: Ints, turn: int) -> int:
    """A member of `chosen`, far from those of the turns before. `lanes` lists its lanes."""
    scatter = turn * _GOLDEN & 0xFFFFFFFF
    at = lanes[scatter * len(lanes) >> 32]
    w = at + next_one(nonzero(load(chosen, at)), scatter >> 11 & 7)
    return 64 * w + next_one(chosen[w], scatter >> 17)


@inline
def sample(
    chosen: Line, lanes: Ints, lines: Lines, source: Line, shared: OutLine, least: int
) -> int:
    """Make `shared` what `source` has in common with some lines of `chosen`; return its size.

    It ends when further lines remove too little to pay, or when the size is below `least`.
    """
    worthwhile = _TESTS_PER_SAMPLE + lines.shape[1] // (2 * LANE)
    size, turn = 64 * len(source) + worthwhile, 0
    while True:
        four = (
            _scattered(chosen, lanes, turn + 1),
            _scattered(chosen, lanes, turn + 2),
            _scattered(chosen, lanes, turn + 3),
            _scattered(chosen, lanes, turn + 4),
        )
        before, size = size, intersect(shared, source, lines, four)
        if size < least or size <= worthwhile or before - size < worthwhile:
            return size
        source, turn = shared, turn + 4


@inline
def list_suspects(shared: Line, chosen: Line, at: int, crosslines: Lines, suspects: OutInts) -> int:
    """List the `crosslines` in `shared` that hold the lane of `chosen` at `at`; return how many."""
    lane, kept = load(chosen, at), 0
    for s in range(list_members(shared, suspects)):
        suspects[kept] = j = suspects[s]
        kept += not nonzero(lane & ~load(crosslines[j], at))
    return kept


@inline
def within(chosen: Line, lanes: Ints, line: Line) -> bool:
    """Whether `line` holds all that `chosen` has in the listed lanes."""
    t = 0
    while t < len(lanes) and not nonzero(load(chosen, lanes[t]) & ~load(line, lanes[t])):
        t += 1
    return t == len(lanes)


@subroutine
def close(chosen: Line, lines: Lines, crosslines: Lines, shared: OutLine, lists: OutTable) -> None:
    """Intersect `shared` with all the `lines` in `chosen`. `crosslines` is their transpose."""
    lanes = lists[0, : list_lanes(chosen, 0, len(chosen), lists[0])]
    ones = splat(0)
    for t in range(len(lanes)):
        ones += ones_in(load(chosen, lanes[t]))
    if total(ones) <= _FEW_MEMBERS + len(crosslines) // _TESTS_PER_INTERSECTION:
        for t in range(len(lanes)):
            for w in range(lanes[t], min(lanes[t] + LANE, len(chosen))):
                word = chosen[w]
                while word:
                    if not intersect(shared, shared, lines, first_four(word, w)):
                        return
                    word = without_first_four(word)
        return
    sample(chosen, lanes, lines, shared, shared, 0)
    suspects = lists[1]
    n_suspects = list_suspects(shared, chosen, lanes[len(lanes) // 2], crosslines, suspects)
    fill(shared, 0)
    for s in range(n_suspects):
        j = suspects[s]
        if within(chosen, lanes, crosslines[j]):
            shared[j >> 6] |= np.uint64(1) << np.uint64(j & 63)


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
    for i in range(start, stop):
        assign(shared, everything)
        close(sets[i], lines, crosslines, shared, lists)
        assign(results[i], shared)
