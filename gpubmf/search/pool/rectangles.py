"""A pool of the rectangles in many solutions, and the best k among them by linear programming.

Separate walks get different parts of a matrix right. The program has a share from 0 to 1 for each
rectangle, and most come out whole. A *dive* rounds the largest of the others up, and solves again.
"""

import math
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from gpubmf.engine.budget import Budget
from gpubmf.kernels import watch
from gpubmf.kernels.words import members
from gpubmf.search.pool.layout import Factors, Layout
from gpubmf.search.problem import Found

_MOST_RECTANGLES = 10_000
_SOLVES, _MOST_STEPS = 5, 12
"""A dive is planned as that many solves, and rounds up at least one in so many open factors."""
_TOLERANCE = 1e-6
_LISTING_SHARE = 0.15
_SHRINKAGE = 0.9
# Work, in nanoseconds.
_ADDING_WORK, _LISTING_WORK, _CELL_WORK = 1_500, 8_000, 50
_SOLVE_OVERHEAD, _ENTRY_WORK, _ITERATION_WORK = 2_500_000, 300, 2
"""The last two are for each entry of the constraints."""
_MOST_WORK = 2e9
"""The solver cannot be interrupted, so no program may be larger than this allows."""


class Program(NamedTuple):
    """Maximise ``gains @ x`` with ``constraints @ x <= limits``. The rectangles come first in x."""

    gains: np.ndarray
    constraints: sparse.csr_array
    limits: np.ndarray

    @property
    def work(self) -> float:
        """Roughly that of a dive, with an iteration for every other constraint."""
        per_entry = _SOLVES * _ENTRY_WORK + len(self.limits) / 2 * _ITERATION_WORK
        return _SOLVES * _SOLVE_OVERHEAD + self.constraints.nnz * per_entry


class Rectangle(NamedTuple):
    """The words of an extent and of an intent on the board."""

    extent: bytes
    intent: bytes


class Pool:
    """Rectangles to choose factors from. Those that were last of use are kept, and come first."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self._layout, self._rng = layout, rng
        self._rectangles: OrderedDict[Rectangle, None] = OrderedDict()

    def add(self, factors: Factors, budget: Budget) -> None:
        is_used = factors.extents.any(axis=1) & factors.intents.any(axis=1)
        pairs = zip(factors.extents[is_used], factors.intents[is_used], strict=True)
        self._renew([Rectangle(extent.tobytes(), intent.tobytes()) for extent, intent in pairs])
        budget.spend(_ADDING_WORK * len(factors.extents))

    def _renew(self, rectangles: list[Rectangle]) -> None:
        for rectangle in rectangles:
            self._rectangles[rectangle] = None
            self._rectangles.move_to_end(rectangle, last=False)
        while len(self._rectangles) > _MOST_RECTANGLES:
            self._rectangles.popitem()

    def choose(self, k: int, best: Found, budget: Budget) -> Factors | None:
        """At most k rectangles that may beat the `best` solution, if the budget finds such."""
        budget, layout = budget.part(1, most=_MOST_WORK), self._layout
        if budget.left < _SOLVES * _SOLVE_OVERHEAD:
            return None
        self.add(layout.to_board(best[1], budget), budget)
        cells = self._list_cells(budget.part(_LISTING_SHARE))
        while len(cells) > k and budget.used < 1:
            program = _program(cells, layout.worth.ravel(), k, self._rng)
            budget.spend(_SOLVE_OVERHEAD + _CELL_WORK * sum(map(len, cells)))
            if program.work < budget.left:
                to_beat = layout.prices[0] * layout.problem.ones - best[0]
                return self._chosen(program, len(cells), to_beat, budget)
            # The work grows about as the square of the number of rectangles.
            cells = cells[: int(_SHRINKAGE * len(cells) * math.sqrt(budget.left / program.work))]
        return None

    def _list_cells(self, budget: Budget) -> list[np.ndarray]:
        """The numbers of the cells in each rectangle, for as many as the budget allows."""
        width, cells = self._layout.worth.shape[1], []
        for rectangle in self._rectangles:
            if budget.used == 1:
                break
            rows, columns = (members(np.frombuffer(line, np.uint64)) for line in rectangle)
            cells.append(np.add.outer(width * rows, columns).ravel())
            budget.spend(_LISTING_WORK + _CELL_WORK * len(cells[-1]))
        return cells

    def _chosen(
        self, program: Program, size: int, to_beat: float, budget: Budget
    ) -> Factors | None:
        rectangles = list(self._rectangles)
        is_chosen, was_useful = _dive(program, size, to_beat, budget)
        self._renew([rectangles[at] for at in np.flatnonzero(was_useful)])
        if not is_chosen.any():
            return None
        sides = zip(*(rectangles[at] for at in np.flatnonzero(is_chosen)), strict=True)
        return Factors(*(np.stack([np.frombuffer(x, np.uint64) for x in side]) for side in sides))


def _program(
    cells: list[np.ndarray], worth: np.ndarray, k: int, rng: np.random.Generator
) -> Program:
    """The program for k of the rectangles that have these `cells`.

    Ones that lie in the same rectangles are one variable, and so are zeros. A variable of ones is
    at most the sum of its rectangles' shares, and one of zeros is at least each of them.
    """
    size = len(cells)
    rectangle = np.repeat(np.arange(size), [len(some) for some in cells])
    numbers, cell = np.unique(np.concatenate(cells), return_inverse=True)
    inside = sparse.csr_array((np.ones(len(cell)), (cell, rectangle)), (len(numbers), size))
    # Whole numbers this small add up exactly, and equal sums mean equal sets but for a rare chance.
    sums = inside @ rng.integers(1, 2**53 // size, size=size)
    signed = np.sign(worth[numbers]) * sums
    _, first, group = np.unique(signed, return_index=True, return_inverse=True)
    gains, inside = np.bincount(group, worth[numbers]), inside[first]

    ones, zeros = inside[gains > 0], inside[gains < 0].tocoo()
    zero_of_pair = sparse.eye_array(zeros.shape[0], format="csr")[zeros.row]
    rectangle_of_pair = sparse.eye_array(size, format="csr")[zeros.col]
    blocks = [
        [sparse.csr_array(np.ones((1, size))), None, None],
        [-ones, sparse.eye_array(ones.shape[0]), None],
        [rectangle_of_pair, None, -zero_of_pair],
    ]
    constraints = sparse.block_array(blocks, format="csr")
    limits = np.zeros(constraints.shape[0])
    limits[0] = k
    gains = np.concatenate((np.zeros(size), gains[gains > 0], gains[gains < 0]))
    return Program(gains, constraints, limits)


def _dive(
    program: Program, size: int, to_beat: float, budget: Budget
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `size` rectangles are chosen, and which had a share on the way.

    None is chosen if no choice gains more than `to_beat`. Few are if the budget ends too soon.
    """
    is_chosen, was_useful = np.zeros((2, size), dtype=bool)
    bounds = np.tile([0.0, 1.0], (len(program.gains), 1))
    entries = program.constraints.nnz
    while True:
        bounds[:size, 0] = is_chosen
        result = optimize.linprog(
            -program.gains,
            A_ub=program.constraints,
            b_ub=program.limits,
            bounds=bounds,
            method="highs-ds",
            options={"maxiter": 1 + int(budget.left / (_ITERATION_WORK * entries))},
        )
        work = _SOLVE_OVERHEAD + entries * (_ENTRY_WORK + _ITERATION_WORK * result.nit)
        budget.spend(work)
        watch.pulse()
        if not result.success:
            return is_chosen, was_useful
        shares = result.x[:size]
        was_useful |= shares > _TOLERANCE
        if -result.fun < to_beat + 1 - _TOLERANCE and not is_chosen.any():
            return is_chosen, was_useful
        is_chosen |= shares > 1 - _TOLERANCE
        undecided = np.flatnonzero((shares > _TOLERANCE) & ~is_chosen)
        room = int(program.limits[0]) - int(is_chosen.sum())
        if not len(undecided) or not room:
            return is_chosen, was_useful
        # Each step rounds up enough of them to be done in time.
        steps = min(_MOST_STEPS, 1 + budget.left / work)
        largest_first = undecided[np.argsort(-shares[undecided], kind="stable")]
        is_chosen[largest_first[: math.ceil(room / steps)]] = True
        if budget.used == 1:
            return is_chosen, was_useful
