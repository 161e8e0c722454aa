"""All that is random in the rounds of the chains, drawn on their device for many rounds at once."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpubmf.kernels.devices import Array, Intents, beside, namespace
from gpubmf.kernels.draws import below, draw
from gpubmf.kernels.words import BLOCK, WORD, blocks, integers, keep, take
from gpubmf.search.problem import Problem

MOST_VICTIMS = 3
NEIGHBOURS = 5
STARTS = 4
"""For each emptied factor."""
SLACK_UNIT = 256

_COLUMN, _ROW, _ROW_IN_ANY, _ROW_IN_VICTIM, _VICTIM_AND_COLUMN = range(5)
_KINDS = np.repeat(np.arange(5), (7, 5, 2, 3, 3))
"""What a start is, drawn from these: a column, a row, the part of a row that is within some factor
or within the emptied one, or the emptied factor with one more column."""
_LEVELS = 256
_EXPONENTIAL = [round(-SLACK_UNIT * math.log((i + 0.5) / _LEVELS)) for i in range(_LEVELS)]
_ARRAYS_AT_ONCE = 16


class Starts(NamedTuple):
    """How to make each start, (b, victims, s): from which factor, and what to keep and to add."""

    of_victim: Array
    other_slot: Array
    masks: Intents
    extras: Intents


class Throw(NamedTuple):
    """The draws of one round, for b chains."""

    first: Array
    """The first slot to empty, (b, 1)."""
    old_luck: Array
    """(b, k)"""
    new_luck: Array
    starts: Starts
    refill_coins: Array
    coins: Array
    slack: Array
    """How much worse a result may be, in units of the temperature over `SLACK_UNIT`, (b,)."""


class Dice:
    """The stream of draws of b chains with k slots."""

    def __init__(self, problem: Problem, b: int, k: int, seed: int) -> None:
        self._rows, self._b, self._k = problem.data.rows, b, k
        self._xp = xp = namespace(self._rows)
        self._key, self._drawn = beside(np.array([seed], dtype=np.uint64), self._rows), 0
        tables = _KINDS, _EXPONENTIAL, problem.seed_rows, problem.seed_columns
        self._kinds, self._exponential, self._seed_rows, self._seed_columns = (
            integers(table, self._rows) for table in tables
        )
        self.first_slots = k * xp.arange(b, device=self._rows.device)[:, None, None]
        """Where each chain begins, among the factors of all."""

    def throws(self, rounds: int) -> Iterator[Throw]:
        size = self._b * (self._k + MOST_VICTIMS * STARTS * self._rows.shape[1])
        for some in blocks(rounds, size, BLOCK // _ARRAYS_AT_ONCE):
            yield from self._throws(some.stop - some.start)

    def _throws(self, rounds: int) -> Iterator[Throw]:
        b, k = self._b, self._k
        for_lucks, for_starts = 2 * k, 4 * MOST_VICTIMS * STARTS
        for_coins = 3 * (2 * MOST_VICTIMS + NEIGHBOURS)
        edges = np.cumsum((0, 1, 1, for_lucks, for_starts, for_coins)).tolist()
        words = self._words((rounds, b, edges[-1]))
        first, slack, lucks, starts, coins = (
            words[:, :, start:stop] for start, stop in itertools.pairwise(edges)
        )
        first, slack = below(first, k), self._pick(self._exponential, slack[:, :, 0])
        lucks = below(lucks, _LEVELS) + 1
        # The victims are chosen more by luck than the neighbours are.
        old_luck, new_luck = lucks[:, :, :k] * lucks[:, :, :k], lucks[:, :, k:]
        parts = self._starts(self._xp.reshape(starts, (rounds, b, MOST_VICTIMS, STARTS, 4)))
        coins = self._coins(self._xp.reshape(coins, (rounds, b, -1, 3)))
        for r in range(rounds):
            own_starts = Starts(*(part[r, ...] for part in parts))
            own_coins = coins[r, :, :MOST_VICTIMS], coins[r, :, MOST_VICTIMS:]
            own_lucks = old_luck[r, ...], new_luck[r, ...]
            yield Throw(first[r, ...], *own_lucks, own_starts, *own_coins, slack[r, ...])

    def _words(self, shape: tuple[int, ...]) -> Array:
        start, self._drawn = self._drawn, self._drawn + math.prod(shape)
        numbers = self._xp.arange(start, self._drawn, device=self._rows.device)
        return self._xp.reshape(draw(self._key, numbers), shape)

    def _pick(self, table: Array, words: Array) -> Array:
        """A random entry of `table` for each word."""
        return self._look_up(table, below(words, table.shape[0]))

    def _look_up(self, table: Array, positions: Array) -> Array:
        entries = take(table, self._xp.reshape(positions, (-1,)))
        return self._xp.reshape(entries, (*positions.shape, *table.shape[1:]))

    def _starts(self, words: Array) -> Starts:
        xp, kinds = self._xp, self._pick(self._kinds, words[..., 0])
        rows = self._look_up(self._rows, self._pick(self._seed_rows, words[..., 1]))
        j = self._pick(self._seed_columns, words[..., 2])[..., None]
        is_its_word = xp.arange(rows.shape[-1], device=rows.device) == j // WORD
        columns = xp.astype(is_its_word, xp.uint64) << xp.astype(j % WORD, xp.uint64)
        is_whole_factor = (kinds == _VICTIM_AND_COLUMN)[..., None]
        masks = xp.where(is_whole_factor, ~columns, keep(kinds >= _ROW_IN_ANY, rows))
        has_column = is_whole_factor | (kinds == _COLUMN)[..., None]
        extras = xp.where(has_column, columns, keep(kinds == _ROW, rows))
        return Starts(kinds >= _ROW_IN_VICTIM, below(words[..., 3], self._k), masks, extras)

    def _coins(self, words: Array) -> Array:
        """Who joins on a tie: nobody, everybody or, half of the time, a random quarter."""
        kinds, quarter = below(words[..., 0], 4), words[..., 1] & words[..., 2]
        everybody = quarter | ~quarter
        return self._xp.where(kinds > 1, quarter, everybody * self._xp.astype(kinds, quarter.dtype))
