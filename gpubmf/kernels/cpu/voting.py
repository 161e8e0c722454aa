"""The vote kernel, on bit-sliced counters.

Plane p of a counter holds bit p of the two's-complement score of 512 indices at a time. A counter
starts at minus the quorum, so the winners are the indices whose top plane ends up clear.
"""

from typing import Any

from gpubmf.kernels.cpu.jit import Ints, Lines, OutInts, OutLines, OutTable, inline, kernel
from gpubmf.kernels.cpu.lanes import (
    LANE,
    load,
    lowest,
    ones_in,
    shift_up,
    splat,
    store,
    times,
    total,
)
from gpubmf.kernels.cpu.sets import list_members

STRETCH = 16 * LANE
"""The words that one counter spans."""
PLANES = 65
"""More than any counter takes, and odd, so that its lanes do not all share one cache set."""


@inline
def reset(counter: OutLines, words: int, reach: int, quorum: int) -> int:
    """Prepare for scores that stay within `reach` of zero; return the planes that this takes."""
    planes = 1
    while (reach + quorum) >> (planes - 1):
        planes += 1
    for at in range(0, words, LANE):
        for plane in range(planes):
            store(counter[at // LANE], LANE * plane, splat(-(-quorum >> plane & 1)))
    return planes


@inline
def tally(counter: OutLines, at: int, planes: int, up: Any, down: Any, amount: int) -> None:
    """Add `amount` to the indices in the lane `up`, and take it from those in `down`."""
    slices = counter[at // LANE]
    while amount:
        carry = up | down
        for plane in range(lowest(amount), planes):
            before = load(slices, LANE * plane)
            store(slices, LANE * plane, before ^ carry)
            carry &= before ^ down
        amount &= amount - 1


@inline
def winners_at(counter: OutLines, at: int, planes: int) -> Any:
    return ~load(counter[at // LANE], LANE * (planes - 1))


@kernel
def vote(
    selectors: Lines,
    pro: Lines,
    contra: Lines,
    quorum: Ints,
    reward: int,
    penalty: int,
    line_weights: Ints,
    word_weights: Ints,
    winners: OutLines,
    totals: OutTable,
    counter: OutLines,
    members: OutInts,
    start: int,
    stop: int,
) -> None:
    """An item is one selector on one stretch. `contra` may have no lines."""
    nothing = splat(0)
    for item in range(start, stop):
        stretch, i = item // len(selectors), item % len(selectors)
        first = stretch * STRETCH
        words = min(STRETCH, pro.shape[1] - first)
        n_members = list_members(selectors[i], members)
        voters = 0
        for s in range(n_members):
            voters += line_weights[members[s]]
        planes = reset(counter, words, voters * max(reward, penalty), quorum[i])
        for s in range(n_members):
            j = members[s]
            for at in range(0, words, LANE):
                up = load(pro[j], first + at)
                down = load(contra[j], first + at) if len(contra) else nothing
                if reward == penalty:
                    tally(counter, at, planes, up, down, reward * line_weights[j])
                else:
                    tally(counter, at, planes, up, nothing, reward * line_weights[j])
                    tally(counter, at, planes, nothing, down, penalty * line_weights[j])
        size = excess = nothing
        for at in range(0, words, LANE):
            won, weight = winners_at(counter, at, planes), load(word_weights, first + at)
            store(winners[i], first + at, won)
            size += times(ones_in(won), weight)
            for plane in range(planes - 1):
                ones = ones_in(won & load(counter[at // LANE], LANE * plane))
                excess += shift_up(times(ones, weight), plane)
        totals[stretch, i] = total(excess) + quorum[i] * total(size)
