"""Choosing among fixed intents again and again, where each takes the rows that gain by it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpubmf.kernels.climbing import Box
from gpubmf.kernels.devices import Array, Cells, Extents, Intents, to_host
from gpubmf.kernels.dispatch import primitive
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear, count, dot, overlaps, vote
from gpubmf.kernels.words import Weights, flags_of, integers, take


class Stakes(NamedTuple):
    """The cells that are still uncovered, which at first are all, and what they count for."""

    ones: Cells
    zeros: Cells
    worth: tuple[int, int]
    """The reward for covering a one, and the penalty for covering a zero."""
    weights: Weights


class Election:
    """Get one from `election`. It keeps an upper bound of each candidate's score."""

    def __init__(self, candidates: Intents, stakes: Stakes) -> None:
        self._candidates, self._stakes = candidates, stakes
        ones, _, (reward, _), weights = stakes
        unweighted = np.ones(ones.shape[0], dtype=np.int64)
        self._column_weights = unweighted if weights.lines is None else to_host(weights.lines)
        supports = to_host(count(ones, weights.words))
        self._bounds = reward * dot(candidates, supports * self._column_weights)
        self._freed: np.ndarray | None = None
        self._is_untouched = True
        """Until a cell is covered, the ones tell where the zeros are. That halves the work."""

    def best(self) -> tuple[Box, int]:
        """The rectangle with the highest score, the first on a tie, and that score."""
        candidates, bounds = self._candidates, self._bounds
        if self._freed is not None:
            # A score can rise, but only by the penalty of the zeros that became free in it.
            bounds += self._stakes.worth[1] * dot(candidates, self._freed)
            self._freed = None

        def scores(some: np.ndarray) -> np.ndarray:
            intents = take(candidates, some)
            if self._is_untouched:
                return self._first_scores(intents, some)
            return to_host(self._vote(intents)[1])

        winner = LazyArgmax(scores, self._stakes.ones, candidates)(bounds)
        extents, _ = self._vote(candidates[winner : winner + 1, :])
        return Box(extents[0, :], candidates[winner, :]), int(bounds[winner])

    @cached_property
    def _any_gain(self) -> Array:
        return integers(np.ones(self._candidates.shape[0]), self._candidates)

    @cached_property
    def _widths(self) -> np.ndarray:
        return dot(self._candidates, self._column_weights)

    def _vote(self, intents: Intents) -> tuple[Extents, Array]:
        ones, zeros, worth, weights = self._stakes
        return vote(intents, ones, zeros, self._any_gain[: intents.shape[0]], worth, weights)

    def _first_scores(self, intents: Intents, some: np.ndarray) -> np.ndarray:
        """A row pays the penalty for each column, and gets it back with the reward for a one."""
        ones, _, (reward, penalty), weights = self._stakes
        charges = penalty * self._widths[some]
        quorum = integers(charges + 1, ones)
        extents, sums = vote(intents, ones, None, quorum, (reward + penalty, 1), weights)
        return to_host(sums) - charges * to_host(count(extents, weights.words))

    def cover(self, rectangle: Box) -> int:
        """Remove the rectangle that `best` gave from the stakes, and return the zeros in it."""
        ones, zeros, _, weights = self._stakes
        freed = to_host(overlaps(rectangle.rows[None, :], zeros, weights.words))[0]
        freed = freed * self._column_weights * flags_of(rectangle.columns, len(freed))
        self._is_untouched = False
        self._freed = freed if freed.any() else None
        clear(ones, *rectangle)
        clear(zeros, *rectangle)
        return int(freed.sum())


@primitive
def election(candidates: Intents, stakes: Stakes) -> Election:
    """An election among `candidates`, which changes the cells of `stakes` as it covers them."""
    return Election(candidates, stakes)
