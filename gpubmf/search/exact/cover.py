"""The search for the smallest exact factorization, and for its proof."""

from collections.abc import Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.method import Solution
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.exact import setcover
from gpubmf.search.exact.colouring import (
    classes_in,
    colour_by,
    colourings,
    factors_of,
    ordering_cost,
    sweep_cost,
)
from gpubmf.search.exact.fooling import fooling_sets
from gpubmf.search.exact.reduction import Reduced


class ExactCover:
    """The best colouring and the largest fooling set of a matrix that have been found so far."""

    def __init__(
        self,
        data: BitMatrix,
        starts: Sequence[Solution],
        rng: np.random.Generator,
        problem: Reduced,
    ) -> None:
        """`starts` cover no zero. The result has no more factors than any exact one of them."""
        self.data, self.rng, self.problem = data, rng, problem
        cells = problem.cells
        self._starts = [colour_by(problem, s.extents, s.intents) for s in starts]
        self._starts += [cells[:, 1], cells[:, 0]] if problem.least_rows == 1 else [cells[:, 1]]
        self._starts.sort(key=classes_in)
        self.colours = self._starts[0]
        self._fooling, self._solver_bound = cells[:0], 0

    @property
    def upper(self) -> int:
        return len(self.problem.lonely) + classes_in(self.colours)

    @property
    def lower(self) -> int:
        return len(self.problem.lonely) + max(len(self._fooling), self._solver_bound)

    @property
    def witness(self) -> np.ndarray:
        """The fooling set, as (row, column) of the data."""
        return self.problem.original(np.concatenate((self.problem.lonely, self._fooling)))

    def raise_lower(self, budget: Budget) -> None:
        """Look for a larger fooling set."""
        enough = classes_in(self.colours)
        for cells in fooling_sets(self.problem, budget, self.rng):
            if len(cells) > len(self._fooling):
                self._fooling = cells
            if len(cells) == enough:
                return

    def reduce_upper(self, budget: Budget) -> None:
        """Look for a colouring with fewer classes."""
        enough = self.lower - len(self.problem.lonely)
        most = 1.5 * self.upper
        starts = [s for s in (self.colours, *self._starts) if classes_in(s) <= most]
        for colours in colourings(self.problem, starts, enough, budget, self.rng):
            self.colours = colours

    def solve(self, budget: Budget) -> None:
        """Try to close the gap by integer programming."""
        if self.lower < self.upper:
            known = classes_in(self.colours)
            self._solver_bound, colours = setcover.solve(self.problem, known, budget)
            if colours is not None and classes_in(colours) < known:
                self.colours = colours

    @property
    def is_quick(self) -> bool:
        """Whether `solution` takes well under a second."""
        return sweep_cost(self.problem, self.upper) + ordering_cost(self.data, self.upper) < 5e8

    def solution(self) -> Solution:
        return factors_of(self.data, self.problem, self.colours)
