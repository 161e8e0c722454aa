"""Steps on single lines that several kernels share."""

import numpy as np

from gpubmf.kernels.cpu.jit import Ints, Line, OutInts, OutLine, inline
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    lowest,
    nonzero,
    ones_in,
    splat,
    store,
    times,
    total,
    without_lowest,
)


@inline
def has(line: Line, index: int) -> bool:
    return line[index >> 6] >> np.uint64(index & 63) & np.uint64(1) != 0


@inline
def fill(line: OutLine, word: int) -> None:
    for at in range(0, len(line), LANE):
        store(line, at, splat(word))


@inline
def assign(line: OutLine, source: Line) -> None:
    for at in range(0, len(line), LANE):
        store(line, at, load(source, at))


@inline
def size_of(line: Line) -> int:
    size = splat(0)
    for at in range(0, len(line), LANE):
        size += ones_in(load(line, at))
    return total(size)


@inline
def list_members(line: Line, members: OutInts) -> int:
    """Write the indices in `line` to `members`, and return how many they are."""
    size = 0
    for at in range(0, len(line), LANE):
        busy = np.uint64(nonzero(load(line, at)))
        while busy:
            w = at + lowest(busy)
            busy = without_lowest(busy)
            word = line[w]
            while word:
                members[size] = 64 * w + lowest(word)
                size += 1
                word = without_lowest(word)
    return size


@inline
def next_member(line: Line, start: int) -> int:
    """The first index in `line` at or after `start`, or -1."""
    for w in range(start >> 6, len(line)):
        skipped = np.uint64(max(0, start - 64 * w))
        word = line[w] >> skipped << skipped
        if word:
            return 64 * w + lowest(word)
    return -1


@inline
def list_lanes(line: Line, start: int, stop: int, lanes: OutInts) -> int:
    """Write where the lanes of ``line[start:stop]`` that hold anything begin; return how many."""
    size = 0
    for at in range(start, stop, LANE):
        lanes[size] = at
        size += nonzero(load(line, at)) != 0
    return size


@inline
def overlap(x: Line, y: Line, weights: Ints, lanes: Ints, n_lanes: int) -> int:
    """The weighted size of ``x & y`` within the listed lanes."""
    ones = splat(0)
    for t in range(n_lanes):
        at = lanes[t]
        ones += times(ones_in(load(x, at) & load(y, at)), load(weights, at))
    return total(ones)
