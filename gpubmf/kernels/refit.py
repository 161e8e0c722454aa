"""The primitive of local search: refit one factor in each of many factorizations."""

import functools
from typing import NamedTuple

from gpubmf.kernels.devices import Array, Extents, Intents, Lines, namespace
from gpubmf.kernels.dispatch import primitive
from gpubmf.kernels.primitives import complement, pack_stack, reals
from gpubmf.kernels.words import WORD, blank, block_size, blocks, keep, n_words, popcount

_FLOAT32_EXACT = 2**24


class Target(NamedTuple):
    """The matrix that is being fitted."""

    ones: Array
    """Its columns, (m, [n])."""
    unknown: Array | None
    """Its unknown cells, likewise."""
    supports: Array
    """The number of ones in each column, int64 (m,)."""
    n: int
    worth: tuple[int, int]
    """The reward for covering a one, and the penalty for covering a zero."""
    least_rows: int
    """A rectangle with fewer rows counts as empty."""


@primitive
def refit(
    extents: Extents,
    intents: Intents,
    slots: Array,
    starts: Array | None,
    passes: int,
    row_coins: Lines,
    column_coins: Lines,
    target: Target,
) -> None:
    """Replace factor ``slots[c]`` of each factorization c by the best rectangle from its starts.

    The factorizations are `extents` (b, k, [n]) and `intents` (b, k, [m]), changed in place. Only
    the known cells that the other factors leave uncovered count. A pass takes the rows that gain
    on the current columns, then the columns that gain on those rows; a row or column that breaks
    even joins if it is in the factorization's `row_coins` (b, [n]) or `column_coins` (b, [m]).

    Each of the `starts` (b, s, [m]) gets `passes` passes; None stands for the factor's own intent.
    The first with the highest gain wins. The factor becomes empty if none gains.
    """
    (b, _, words), m = extents.shape, target.ones.shape[0]
    budget = block_size(extents)
    for some in blocks(b, WORD * words * WORD * n_words(m), budget):
        factors = extents[some, ...], intents[some, ...]
        own_starts = None if starts is None else starts[some, ...]
        coins = row_coins[some, :], column_coins[some, :]
        refitted = _refitted(*factors, slots[some], own_starts, passes, coins, target)
        extents[some, ...], intents[some, ...] = refitted


def _refitted(
    extents: Extents,
    intents: Intents,
    slots: Array,
    starts: Array | None,
    passes: int,
    coins: tuple[Array, Array],
    target: Target,
) -> tuple[Array, Array]:
    """`refit` for as many factorizations as fit in memory, by products of stacked matrices."""
    xp, device = namespace(extents), extents.device
    (b, k, words), m = extents.shape, target.ones.shape[0]
    is_slot = xp.arange(k, device=device) == slots[:, None]
    spans = list(blocks(words, WORD * max(m, k) * b, block_size(extents)))
    longest_sum = max(m, WORD * (spans[0].stop - spans[0].start))
    real = xp.float32 if longest_sum * max(target.worth) < _FLOAT32_EXACT else xp.float64
    others = reals(keep(~is_slot, intents), real)[:, :, :m].mT
    zeros = complement(target.ones, target.n)
    if target.unknown is not None:
        zeros &= ~target.unknown

    @functools.lru_cache(maxsize=1)
    def values(start: int, stop: int) -> Array:
        """What each cell is worth to each factorization, (b, m, rows), for a span of words."""
        reward, penalty = target.worth
        worth = reward * reals(target.ones[:, start:stop], real)
        worth -= penalty * reals(zeros[:, start:stop], real)
        is_free = others @ reals(extents[:, :, start:stop], real) == 0
        return xp.astype(is_free, real) * worth

    columns = _chosen(is_slot, intents) if starts is None else starts
    rows = blank((b, columns.shape[1], words), extents)
    row_coins, column_coins = (coin[:, None, :] for coin in coins)
    for _ in range(passes):
        voters = reals(columns, real)[:, :, :m]
        scores = xp.zeros(voters.shape, dtype=xp.int64, device=device)
        for span in spans:
            worth = values(span.start, span.stop)
            joins = voters @ worth + reals(row_coins[:, :, span], real) > 0
            rows[:, :, span] = pack_stack(joins)
            scores += xp.astype(xp.astype(joins, real) @ worth.mT, xp.int64)
        columns = pack_stack(scores + reals(column_coins, xp.int64)[:, :, :m] > 0)

    gains = xp.sum(xp.where(scores > 0, scores, 0), axis=2)
    gains = xp.where(xp.sum(popcount(rows), axis=2) >= target.least_rows, gains, 0)
    is_best = xp.arange(gains.shape[1], device=device) == xp.argmax(gains, axis=1, keepdims=True)
    is_best &= gains > 0
    return (
        xp.where(is_slot[:, :, None], _chosen(is_best, rows), extents),
        xp.where(is_slot[:, :, None], _chosen(is_best, columns), intents),
    )


def _chosen(is_chosen: Array, lines: Lines) -> Array:
    """Of each stack of `lines` (b, s, [n]), the chosen one or an empty one: (b, 1, [n])."""
    return namespace(lines).max(keep(is_chosen, lines), axis=1, keepdims=True)
