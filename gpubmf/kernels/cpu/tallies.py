"""A count for each index, held in *planes*: plane p is the line of the counts' binary digits p."""

from gpubmf.kernels.cpu.jit import Ints, Line, Lines, OutLines, inline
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


@inline
def digits_of(number: int) -> int:
    """How many binary digits a number has."""
    digits = 0
    while number >> digits:
        digits += 1
    return digits


@inline
def add_line(planes: OutLines, line: Line, amount: int) -> None:
    """Add `amount` to the count of each index in `line`."""
    while amount:
        for at in range(0, len(line), LANE):
            carry = load(line, at)
            for digit in range(lowest(amount), len(planes)):
                before = load(planes[digit], at)
                store(planes[digit], at, before ^ carry)
                carry &= before
        amount &= amount - 1


@inline
def sum_within(planes: Lines, chosen: Line, weights: Ints, lanes: Ints) -> int:
    """The weighted sum of the counts of the indices that `chosen` has in the listed lanes."""
    whole = splat(0)
    for t in range(len(lanes)):
        at = lanes[t]
        lane, weight = load(chosen, at), load(weights, at)
        for digit in range(len(planes)):
            whole += shift_up(times(ones_in(lane & load(planes[digit], at)), weight), digit)
    return total(whole)
