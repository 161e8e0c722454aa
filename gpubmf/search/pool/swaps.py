"""Annealing by swaps, in one of three styles."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.kernels import watch
from gpubmf.kernels.devices import namespace, require_memory
from gpubmf.kernels.sweeps.board import LISTED, MISSED, OVERCOVERED, WORK
from gpubmf.kernels.sweeps.swaps import BEST_COST, BEST_ERROR, Rules, Walk, lay_factors, swap
from gpubmf.kernels.words import occupied
from gpubmf.search.pool.layout import Axis, empty_board, with_factors
from gpubmf.search.pool.styles import Style
from gpubmf.search.problem import Found, Problem

_LAST_HEAT = 0.1
_GRAIN = 16
"""Worths are this many times the prices, so that parts of a cell are whole numbers too."""
_STEP = 8
"""An extra weight is a cell's worth over this."""
_MOST_WEIGHTS = 1 << 17
_TOLERANCES = 1024

_MOST_CELLS = 1 << 25
_BYTES_PER_CELL = 32
_SETUP_SHARE = 0.1
# Work, in nanoseconds.
_SETUP_PER_WORD, _SETUP_PER_CELL = 40, 12
_WALK_OVERHEAD, _SLICE_OVERHEAD = 500_000, 40_000
_LONGEST_SLICE = 10_000_000
_SLICES = 24
_REPORT_WORK = 200_000_000
_SWAPS_PER_FACTOR = 1500


class Swaps:
    """A board for one problem, on which any number of walks can be made."""

    @classmethod
    def within(cls, problem: Problem, budget: Budget, rng: np.random.Generator) -> "Swaps | None":
        """The swaps, unless the problem is not plain, or is too large for them or the budget."""
        data, allowance = problem.data, _SETUP_SHARE * budget.left
        work = _SETUP_PER_WORD * data.columns.size
        if not problem.is_plain or work + _WALK_OVERHEAD > allowance:
            return None
        budget.spend(work)
        rows, columns = Axis.of_rows(data), Axis.of_rows(data.T)
        cells = len(rows.source) * len(columns.source)
        if cells > _MOST_CELLS or _SETUP_PER_CELL * cells > allowance:
            return None
        require_memory(_BYTES_PER_CELL * cells, "the swaps of a search")
        budget.spend(_SETUP_PER_CELL * cells)
        return cls(problem, rows, columns, rng)

    def __init__(
        self, problem: Problem, rows: Axis, columns: Axis, rng: np.random.Generator
    ) -> None:
        self._problem, self._axes, self._rng = problem, (rows, columns), rng
        overcover = problem.objective.overcover
        reward, penalty = problem.worth if overcover else (1, 1)
        self._prices = reward, penalty = _GRAIN * reward, _GRAIN * penalty
        zero = -penalty if overcover else -math.inf
        self._board = empty_board(problem.data, rows, columns, reward, zero)
        self._ones = int(self._board.tally[LISTED])
        longest = max(len(rows.source), len(columns.source))
        self._walk = Walk(
            dice=rng.integers(2**64, size=1, dtype=np.uint64),
            record=np.zeros(4, dtype=np.int64),
            weighted=np.empty(_MOST_WEIGHTS + 1, dtype=np.int64),
            extra=np.empty(_MOST_WEIGHTS + 1, dtype=np.float32),
            is_changed=np.zeros(0, dtype=np.uint8),
            shared=np.zeros(0, dtype=np.int64),
            scores=np.empty(longest, dtype=np.float32),
            joins=np.empty(longest, dtype=np.uint8),
        )
        self._exponentials = rng.exponential(size=_TOLERANCES)
        self.fill_pool([])

    def ample_work(self, k: int) -> float:
        """The work beyond which several walks do better than a single one."""
        return _SWAPS_PER_FACTOR * (k + 10) * (400 + 4 * self._ones / k)

    def fill_pool(self, solutions: Sequence[Solution]) -> None:
        """Let the factors of these solutions be the rectangles that swaps may start from."""
        rows, columns = self._axes
        if not (solutions := [s for s in solutions if s.extents.shape[0]]):
            self._pool = self._board.rows.pool[:0], self._board.columns.pool[:0]
            return
        concat = namespace(solutions[0].extents).concat
        extents = rows.to_board(concat([solution.extents for solution in solutions]))
        intents = columns.to_board(concat([solution.intents for solution in solutions]))
        self._pool = extents, intents

    def anneal(self, start: Solution, k: int, style: Style, budget: Budget) -> Iterator[Found]:
        """Walk from `start` with k factors. The last that this yields is the best of the walk."""
        self._load(start, k, budget)
        board, walk, enough = self._board, self._walk, self._problem.goal.max_error
        length = int(min(budget.left / _SLICES, _LONGEST_SLICE)) + _SLICE_OVERHEAD
        reported, unreported_work = walk.record[BEST_COST], 0
        while walk.record[BEST_ERROR] > enough and (used := budget.used) < 1:
            swap(board, walk, self._rules(style, used), length)
            unreported_work += self._charge(budget)
            if unreported_work > _REPORT_WORK and walk.record[BEST_COST] < reported:
                reported, unreported_work = walk.record[BEST_COST], 0
                yield self._best()
        yield self._best()

    def _charge(self, budget: Budget) -> int:
        work = int(self._board.tally[WORK]) + _SLICE_OVERHEAD
        self._board.tally[WORK] = 0
        budget.spend(work)
        watch.pulse()
        return work

    def _lay_all(self, sign: int, budget: Budget) -> None:
        factor = 0
        while factor < len(self._board.loss):
            factor = lay_factors(self._board, factor, sign, _LONGEST_SLICE)
            self._charge(budget)

    def _load(self, start: Solution, k: int, budget: Budget) -> None:
        """Replace the factors on the board by those of `start`."""
        self._lay_all(-1, budget)
        board, sides = self._board, []
        for side, axis, lines, pool in zip(
            board[:2], self._axes, start[:2], self._pool, strict=True
        ):
            factors = axis.to_board(lines) if lines.shape[0] else side.factors[:0]
            sides.append(with_factors(side, factors, k, pool))
        self._board = board._replace(rows=sides[0], columns=sides[1], loss=np.zeros(k, np.int64))
        self._lay_all(1, budget)
        self._walk = self._walk._replace(
            is_changed=np.zeros(k, dtype=np.uint8), shared=np.zeros(k, dtype=np.int64)
        )
        errors = board.tally[[MISSED, OVERCOVERED]]
        self._walk.record[[BEST_COST, BEST_ERROR]] = errors @ self._prices, errors.sum()
        budget.spend(_WALK_OVERHEAD + _SETUP_PER_WORD * (start.extents.size + start.intents.size))

    def _rules(self, style: Style, used: float) -> Rules:
        """The rules of a walk of which the share `used` is gone."""
        unit, tally = min(self._prices), self._board.tally
        # The losses of swaps scatter like the root of the number of cells at stake.
        scatter = math.sqrt(unit * max(unit, int(self._board.loss.min())))
        temperature = scatter * (style.heat + (_LAST_HEAT - style.heat) * used)
        tolerances = (temperature * self._exponentials).astype(np.int64)
        wrong = int(tally[MISSED] + tally[OVERCOVERED]) * self._ones / self._problem.ones
        tenure = int(min(style.tenure * wrong, _MOST_WEIGHTS) * (1 - used))
        return Rules(*self._prices, self._problem.goal.max_error, tolerances, tenure, _STEP)

    def _best(self) -> Found:
        (rows, columns), board, record = self._axes, self._board, self._walk.record
        anchor = self._problem.target.ones
        is_used = occupied(board.rows.best) & occupied(board.columns.best)
        extents = rows.to_matrix(board.rows.best[is_used], anchor)
        intents = columns.to_matrix(board.columns.best[is_used], anchor)
        return int(record[BEST_COST]) // _GRAIN, Solution(extents, intents, int(record[BEST_ERROR]))
