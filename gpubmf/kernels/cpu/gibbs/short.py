"""The resample kernel for short packed lines. A lane holds one word of each of eight lines.

So nothing is summed across a lane, and no branch depends on a draw.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpubmf.kernels.cpu.gibbs.steps import HALF, Chains, ones_and_zeros, toss
from gpubmf.kernels.cpu.jit import Lines, OutLine, OutLines, OutStack, inline, kernel
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    ones_in,
    popcount,
    shift_down,
    shift_up,
    splat,
    store,
    total,
)
from gpubmf.kernels.gibbs import ONES, SIZE, SURPRISE, ZEROS

Lane: TypeAlias = Any
"""Eight words. Its type exists only inside Numba."""

_ALL = np.uint64(2**64 - 1)
_EACH_LINE = np.uint64(1) << np.arange(LANE, dtype=np.uint64)


class Tile(NamedTuple):
    """Scratch for eight lines. The last axis of each array is the line."""

    ones: OutLines
    known: OutLines
    earlier: OutLines
    """What the factors that were drawn already cover."""
    later: OutStack
    """For each factor, what those after it cover."""
    codes: OutLines
    sums: OutLine

    @classmethod
    def of(cls, k: int, words: int, code_words: int) -> "Tile":
        shapes = (words,), (words,), (words,), (k, words), (code_words,), ()
        return cls(*(np.zeros((*shape, LANE), np.uint64) for shape in shapes))


@inline
def _as_mask(bits: Lane) -> Lane:
    """A lane of 0 and 1 as empty and full words."""
    return ~(bits + splat(_ALL))


@inline
def _fill(tile: Tile, ones: Lines, unknown: Lines, top: int, height: int) -> None:
    for w in range(ones.shape[1]):
        store(tile.known[w], 0, splat(0))
        for t in range(height):
            tile.ones[w, t] = ones[top + t, w]
            tile.known[w, t] = ~unknown[top + t, w] if unknown.shape[1] else _ALL


@inline
def _find_later(tile: Tile, patterns: Lines) -> None:
    k, words = patterns.shape
    for w in range(words):
        store(tile.later[k - 1, w], 0, splat(0))
        store(tile.earlier[w], 0, splat(0))
    for factor in range(k - 1, 0, -1):
        members = _as_mask(shift_down(load(tile.codes[factor >> 6], 0), factor & 63) & splat(1))
        for w in range(words):
            cells = load(tile.later[factor, w], 0) | members & splat(patterns[factor, w])
            store(tile.later[factor - 1, w], 0, cells)


@inline
def _count(tile: Tile, cells: Lane, w: int) -> Lane:
    known = cells & load(tile.known[w], 0)
    return shift_up(ones_in(known & load(tile.ones[w], 0)), HALF) + ones_in(known)


@inline
def _draw_factor(
    chains: Chains, tile: Tile, chain: int, top: int, height: int, factor: int
) -> None:
    pattern, sums = chains.patterns[chain, factor], splat(0)
    for w in range(len(pattern)):
        taken = load(tile.earlier[w], 0) | load(tile.later[factor, w], 0)
        sums += _count(tile, splat(pattern[w]) & ~taken, w)
    store(tile.sums, 0, sums)

    joined = surprises = 0
    for t in range(height):
        ones, zeros = ones_and_zeros(np.int64(tile.sums[t]))
        joins, surprise = toss(chains, chain, top + t, factor, ones, zeros)
        joined |= int(joins) << t
        surprises += surprise
    bits = ones_in(splat(joined) & load(_EACH_LINE, 0))
    members = _as_mask(bits)
    ones, zeros = ones_and_zeros(total(sums & members))
    tally = chains.tallies[chain, factor]
    tally[SIZE] += popcount(np.uint64(joined))
    tally[SURPRISE] += surprises
    tally[ONES] += ones
    tally[ZEROS] += zeros

    code, place = tile.codes[factor >> 6], factor & 63
    store(code, 0, load(code, 0) & ~shift_up(splat(1), place) | shift_up(bits, place))
    for w in range(len(pattern)):
        store(tile.earlier[w], 0, load(tile.earlier[w], 0) | members & splat(pattern[w]))


@kernel
def resample(
    chains: Chains, ones: Lines, unknown: Lines, tile: Tile, start: int, stop: int
) -> None:
    """An item is eight lines of a chain. `unknown` may have no words."""
    (b, n, code_words), k = chains.codes.shape, chains.odds.shape[1]
    for item in range(start, stop):
        top, chain = LANE * (item // b), item % b
        height = min(LANE, n - top)
        if chain == 0 or item == start:
            _fill(tile, ones, unknown, top, height)
        for t in range(height):
            for v in range(code_words):
                tile.codes[v, t] = chains.codes[chain, top + t, v]
        _find_later(tile, chains.patterns[chain])
        for factor in range(k):
            _draw_factor(chains, tile, chain, top, height, factor)
        for t in range(height):
            for v in range(code_words):
                chains.codes[chain, top + t, v] = tile.codes[v, t]
        sums = splat(0)
        for w in range(ones.shape[1]):
            sums += _count(tile, load(tile.earlier[w], 0), w)
        covered_ones, covered_zeros = ones_and_zeros(total(sums))
        chains.tallies[chain, k, ONES] += covered_ones
        chains.tallies[chain, k, ZEROS] += covered_zeros
