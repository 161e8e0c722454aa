"""The kernels of `gpubmf.kernels.refit`. In each, an item is one chain."""

from typing import NamedTuple

from gpubmf.kernels.cpu.jit import Lines, OutInts, OutStack, OutTable, Stack, Table, inline, kernel
from gpubmf.kernels.cpu.lanes import LANE, load, ones_in, popcount, splat, total
from gpubmf.kernels.cpu.refit.covers import Covers, Matrix, Room, find_covers
from gpubmf.kernels.cpu.refit.sides import find_free, fit_columns, fit_rows, size_of
from gpubmf.kernels.cpu.sets import assign, fill
from gpubmf.kernels.refit import LIKENESS, SAMPLED_WORDS, STRANGERS, Rules


class Steps(NamedTuple):
    """What to refit."""

    slots: Table
    starts: Stack
    """(b * t, s, [m]); s is 0 if there are none."""
    coins: Lines
    passes: int


@kernel
def refit(
    extents: OutStack,
    intents: OutStack,
    steps: Steps,
    matrix: Matrix,
    rules: Rules,
    covers: Covers,
    room: Room,
    start: int,
    stop: int,
) -> None:
    n_steps, n_starts = steps.slots.shape[1], steps.starts.shape[1]
    for chain in range(start, stop):
        own_extents, own_intents = extents[chain], intents[chain]
        for slot in steps.slots[chain, : n_steps if n_starts else 0]:
            fill(own_extents[slot], 0)
            if slot >= rules.fixed:
                fill(own_intents[slot], 0)
        for at in range(n_steps):
            slot, coins = steps.slots[chain, at], steps.coins[chain, at]
            extent, intent, is_fixed = own_extents[slot], own_intents[slot], slot < rules.fixed
            find_covers(own_extents, own_intents, slot, covers, room.members)
            most_loads = rules.rows.most_load, rules.columns.most_load
            find_free(
                own_extents, slot, most_loads[0], matrix.all_rows, room.counter, room.free_rows
            )
            find_free(
                own_intents,
                slot,
                most_loads[1],
                matrix.all_columns,
                room.counter,
                room.free_columns,
            )
            assign(room.columns, intent)
            if not is_fixed:
                fill(extent, 0)
                fill(intent, 0)
            best = 0
            for s in range(1 if is_fixed else max(1, n_starts)):
                if n_starts and not is_fixed:
                    assign(room.columns, steps.starts[chain * n_steps + at, s])
                gain = 0
                for left in range(steps.passes - 1, -1, -1):
                    row_price = 0 if left else rules.rows.price
                    gain = -row_price * fit_rows(matrix, rules, covers, room, row_price, coins)
                    if not is_fixed:
                        price = 0 if left else rules.columns.price
                        gain += fit_columns(matrix, rules, covers, room, price, coins)
                if is_fixed or gain - rules.factor_price > best:
                    best = gain - rules.factor_price
                    assign(extent, room.rows)
                    assign(intent, room.columns)


@kernel
def appraise(
    extents: Stack,
    intents: Stack,
    matrix: Matrix,
    n_ones: int,
    rules: Rules,
    covers: Covers,
    members: OutInts,
    results: OutTable,
    start: int,
    stop: int,
) -> None:
    for chain in range(start, stop):
        find_covers(extents[chain], intents[chain], -1, covers, members)
        ones = known = splat(0)
        for j in range(len(matrix.ones)):
            cover = covers.lines[covers.class_of[j]]
            for at in range(0, matrix.ones.shape[1], LANE):
                cells = load(cover[: matrix.ones.shape[1]], at)
                if len(matrix.unknown):
                    cells &= ~load(matrix.unknown[j], at)
                ones += ones_in(cells & load(matrix.ones[j], at))
                known += ones_in(cells)
        missed, wrong = n_ones - total(ones), total(known) - total(ones)
        cost, used = rules.reward * missed + rules.penalty * wrong, 0
        for factor in range(extents.shape[1]):
            width = size_of(intents[chain, factor])
            used += width > 0
            cost += rules.rows.price * size_of(extents[chain, factor]) + rules.columns.price * width
        results[chain, 0] = cost + rules.factor_price * used
        results[chain, 1], results[chain, 2] = missed + wrong, used


@inline
def _likeness(lines: Lines, one: int, other: int, stride: int) -> int:
    both = either = 0
    for w in range(0, lines.shape[1], stride):
        both += popcount(lines[one, w] & lines[other, w])
        either += popcount(lines[one, w] | lines[other, w])
    return LIKENESS * both // (either + 1) if both else 0


@kernel
def relatives(
    extents: Stack,
    intents: Stack,
    slots: Table,
    probes: int,
    luck: Table,
    preference: OutInts,
    chosen: OutTable,
) -> None:
    stride, given = -(-extents.shape[2] // SAMPLED_WORDS), slots.shape[1]
    for chain in range(len(slots)):
        for factor in range(len(preference)):
            kinship = STRANGERS
            for probe in slots[chain, :probes]:
                kinship += _likeness(extents[chain], probe, factor, stride)
                kinship += _likeness(intents[chain], probe, factor, 1)
            preference[factor] = kinship * luck[chain, factor]
        for place in range(chosen.shape[1]):
            best = slots[chain, place] if place < given else 0
            for factor in range(len(preference) if place >= given else 0):
                best = factor if preference[factor] > preference[best] else best
            chosen[chain, place], preference[best] = best, 0
