"""One round of PaNDa: grow an all-ones core, then extend it with noise."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gpubmf.engine.context import Context
from gpubmf.engine.method import Step
from gpubmf.kernels.devices import Array, beside, to_host
from gpubmf.kernels.primitives import clear, count, dot, overlaps, pack, transpose, unpack
from gpubmf.kernels.words import line_of, members, take
from gpubmf.methods.panda.costs import SizeCost, TypedXorCost

_FIRST_WINDOW_WORDS = 1 << 12
_ONES, _ZEROS, _DATA = range(3)


class Rules(NamedTuple):
    published: bool
    """Cores are made of uncovered ones, and never become empty."""
    adds_rows: bool = True
    must_pay: bool = True
    """A pattern that raises the cost ends the run."""
    row_tolerance: Fraction = Fraction(1)
    column_tolerance: Fraction = Fraction(1)
    order: str = "frequency"


def _layers(context: Context, *, with_data: bool) -> Array:
    """The ones and the zeros by column and, if asked for, the ones again, in one array.

    The first two layers lose the cells that patterns cover. One call can count in all layers.
    """
    m = context.m
    layers = context.xp.concat([context.columns] * (3 if with_data else 2))
    layers[m : 2 * m, :] ^= context.all_rows
    return layers


class Miner:
    """The cells that are still uncovered, and the pattern being grown in them.

    The pattern is `extent` (1, [n]) x `columns`, and `counts` holds its rows, its columns, and
    the ones and zeros that it newly covers. A move is made if the cost does not rise.
    """

    def __init__(self, context: Context, rules: Rules, cost: SizeCost | TypedXorCost) -> None:
        self.context, self.rules, self.cost = context, rules, cost
        self.layers = _layers(
            context, with_data=min(rules.row_tolerance, rules.column_tolerance) < 1
        )
        m = context.m
        self.ones, self.zeros = self.layers[:m, :], self.layers[m : 2 * m, :]
        self._layer_starts = np.arange(0, self.layers.shape[0], m)[:, None]
        self.frequency = np.array(to_host(count(self.ones)))

    def next_pattern(self) -> Step | None:
        if not self.frequency.any():
            return None
        skipped = self._grow_core()
        if not self.counts[0]:
            return None
        self._extend(skipped)
        _, _, ones, zeros = map(int, self.counts)
        if ones <= zeros or (self.rules.must_pay and self.cost.delta(*self.counts) > 0):
            return None
        extent, intent = self.extent[0, :], self._intent()
        self.cost.accept(ones, zeros)
        self.frequency[self.columns] -= self._within(self.ones, np.array(self.columns))
        clear(self.ones, extent, intent)
        clear(self.zeros, extent, intent)
        return Step(extent, intent, ones - zeros)

    def _intent(self) -> Array:
        return line_of(self.columns, self.context.m, self.ones)

    def _within(self, cells: Array, columns: np.ndarray) -> np.ndarray:
        """How many of `cells` each of `columns` has in the pattern's rows."""
        return to_host(overlaps(self.extent, take(cells, columns)))[0]

    def _in_all_layers(self, columns: np.ndarray) -> Array:
        """The lines of `columns`, layer after layer."""
        return take(self.layers, (self._layer_starts + columns).ravel())

    def _add_first(self, queue: np.ndarray, grown: Callable[[np.ndarray], tuple]) -> int | None:
        """Add the first column of `queue` that may join, and return its position.

        `grown` gives, for some columns, whether each is admissible and the four counts with it.
        """
        start, size = 0, max(8, _FIRST_WINDOW_WORDS // max(8, self.ones.shape[1]))
        now = self.cost.delta(*self.counts)
        while start < len(queue):
            admissible, *counts = grown(queue[start : start + size])
            passes = admissible & (self.cost.delta(*counts) <= now)
            if passes[first := int(passes.argmax())]:
                self.counts[:] = [c[first] if isinstance(c, np.ndarray) else c for c in counts]
                self.columns.append(int(queue[start + first]))
                return start + first
            start, size = start + size, min(4 * size, 64 * _FIRST_WINDOW_WORDS)
        return None

    def _column_order(self) -> np.ndarray:
        scores = self.frequency
        if self.rules.order == "pairs":
            partners = to_host(count(transpose(self.ones, self.context.n))) - 1
            scores = dot(self.ones, np.maximum(partners, 0))
        return np.argsort(-scores, kind="stable")

    def _grow_core(self) -> np.ndarray:
        """Grow the core, and return the columns that it passed over."""
        published = self.rules.published
        source = self.ones if published else self.context.columns

        def narrowed(some: np.ndarray) -> tuple:
            rows, width = self._within(source, some), len(self.columns) + 1
            if published:
                return rows > 0, rows, width, rows * width, 0
            in_core = take(self.ones, np.array(self.columns)) & self.extent
            ones = to_host(overlaps(in_core, take(source, some))).sum(axis=0)
            return True, rows, width, ones + self._within(self.ones, some), 0

        queue = self._column_order()
        self.columns, self.extent = [int(queue[0])], take(source, queue[:1])
        self.counts = np.array([int(count(self.extent)[0]), 1, self.frequency[queue[0]], 0])
        queue, skipped = queue[1:], []
        while self.counts[0]:
            if self.rules.order == "correlation":
                queue = queue[np.lexsort((queue, -self._within(self.ones, queue)))]
            if (position := self._add_first(queue, narrowed)) is None:
                break
            self.extent = self.extent & source[self.columns[-1], :]
            skipped.append(queue[:position])
            queue = queue[position + 1 :]
        return np.concatenate([*skipped, queue])

    def _extend(self, queue: np.ndarray) -> None:
        """Alternate a pass over the rows with the first column of `queue` that may join."""
        context, rules, xp = self.context, self.rules, self.context.xp
        # For each layer and row, its cells in the pattern's columns.
        shape = len(self._layer_starts), context.n
        self.per_row = xp.zeros(shape, dtype=xp.int32, device=self.ones.device)
        self.column_holes = np.zeros(context.m, dtype=np.int64)
        for column in self.columns:
            self._tally(column)

        def widened(some: np.ndarray) -> tuple:
            rows, width, ones, zeros = self.counts
            lines = self._in_all_layers(some)
            inside = to_host(overlaps(self.extent, lines)).reshape(-1, len(some))
            admissible: np.ndarray | bool = True
            if rules.column_tolerance < 1:
                holes = self.column_holes[some] = rows - inside[_DATA]
                admissible &= holes <= int(rules.column_tolerance * int(rows))
            if rules.row_tolerance < 1 and np.any(admissible):
                limit = int(rules.row_tolerance * int(width + 1))
                at_limit = pack(self.per_row[_DATA:, :] <= int(width) - limit) & self.extent
                lacking = ~lines[_DATA * len(some) :, :]
                admissible &= to_host(overlaps(at_limit, lacking))[0] == 0
            return admissible, rows, width + 1, ones + inside[_ONES], zeros + inside[_ZEROS]

        while True:
            if rules.adds_rows:
                self._add_rows()
            if (position := self._add_first(queue, widened)) is None:
                return
            self._tally(self.columns[-1])
            queue = queue[position + 1 :]

    def _tally(self, column: int) -> None:
        xp, lines = self.context.xp, self.layers[column :: self.context.m, :]
        self.per_row += xp.astype(unpack(lines, self.context.n), xp.int32)

    def _add_rows(self) -> None:
        context, rules, cost = self.context, self.rules, self.cost
        width = len(self.columns)
        joining = self.extent ^ context.all_rows
        if rules.row_tolerance < 1:
            joining &= pack(self.per_row[_DATA:, :] >= width - int(rules.row_tolerance * width))
        if isinstance(cost, SizeCost):
            least = -(-cost.per_line // cost.per_error)
            margins = self.per_row[_ONES, :] - self.per_row[_ZEROS, :]
            joining &= pack(margins[None, :] >= least)
        rows = members(joining[0, :])
        if not len(rows):
            return
        brings = to_host(context.xp.take(self.per_row[:_DATA, :], beside(rows, joining), axis=1))
        if isinstance(cost, SizeCost) and rules.column_tolerance == 1:
            self.counts += len(rows), 0, *brings.sum(axis=1)
        else:
            joining = line_of(rows[self._sweep(rows, brings)], context.n, joining)
        self.extent = self.extent | joining

    def _sweep(self, rows: np.ndarray, brings: np.ndarray) -> np.ndarray:
        from gpubmf.kernels.sweeps.panda import admit_rows

        admitted = np.empty_like(rows)
        admit_rows(
            to_host(self._intent() & ~take(self.context.rows, rows)),
            np.ascontiguousarray(brings, dtype=np.int64),
            self.counts,
            self.column_holes,
            *self.rules.column_tolerance.as_integer_ratio(),
            self.cost.state if isinstance(self.cost, TypedXorCost) else rows[:0],
            np.empty(len(self.columns), dtype=np.int64),
            admitted,
        )
        return admitted == 1
