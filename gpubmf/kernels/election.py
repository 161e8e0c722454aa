"""Choosing among fixed intents again and again, where each takes the rows that gain by it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpubmf.kernels.climbing import Box
from gpubmf.kernels.devices import Array, Cells, Extents, Intents, to_host
from gpubmf.kernels.dispatch import primitive
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear, count, dot, overlaps, vote
from gpubmf.kernels.words import Weights, blank, flags_of, integers, least_batch, take

_MOST_ROUNDS = 16
"""More would be held in vain too often, since the caller can stop at any winner."""


class Stakes(NamedTuple):
    """The cells that are still uncovered, which at first are all, and what they count for."""

    ones: Cells
    zeros: Cells
    worth: tuple[int, int]
    """The reward for covering a one, and the penalty for covering a zero."""
    weights: Weights


type Winner = tuple[Box, int, int]
"""A rectangle that was covered, its score, and the zeros in it."""


def _column_weights(stakes: Stakes) -> np.ndarray:
    weights = stakes.weights.lines
    return np.ones(stakes.ones.shape[0], dtype=np.int64) if weights is None else to_host(weights)


def _cover(stakes: Stakes, rectangle: Box, column_weights: np.ndarray) -> np.ndarray:
    """Remove a rectangle from the stakes, and return the zeros that it had in each column."""
    ones, zeros, _, weights = stakes
    freed = to_host(overlaps(rectangle.rows[None, :], zeros, weights.words))[0]
    clear(ones, *rectangle)
    clear(zeros, *rectangle)
    return freed * column_weights * flags_of(rectangle.columns, len(freed))


class Election:
    """Get one from `election`. It keeps an upper bound of each candidate's score."""

    def __init__(self, candidates: Intents, stakes: Stakes) -> None:
        self._candidates, self._stakes = candidates, stakes
        ones, _, (reward, _), weights = stakes
        self._column_weights = _column_weights(stakes)
        supports = to_host(count(ones, weights.words))
        self._bounds = reward * dot(candidates, supports * self._column_weights)
        self._freed: np.ndarray | None = None
        self._is_untouched = True
        """Until a cell is covered, the ones tell where the zeros are. That halves the work."""

    def winners(self) -> Iterator[Winner]:
        """Cover the best rectangle again and again, as long as it has a score."""
        while True:
            rectangle, score = self.best()
            if not score:
                return
            yield rectangle, score, self.cover(rectangle)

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
        freed = _cover(self._stakes, rectangle, self._column_weights)
        self._is_untouched = False
        self._freed = freed if freed.any() else None
        return int(freed.sum())


@primitive
def hold_rounds(
    candidates: Intents, stakes: Stakes, bounds: Array, groups: int, rounds: int
) -> tuple[Array, Extents]:
    """Some rounds of an election, which change the `stakes` and the `bounds` (p,) in place.

    Candidate i belongs to group ``i % groups``. In a round, each group's leader by bound is scored,
    and its bound becomes its score. If the leader of all is then among those, it wins and is
    covered. Otherwise the round has no winner, and the next one scores that leader.

    Returns for each round a record, int64 (rounds, 4), and the winner's rows. The record holds 1,
    the winner, its score and the zeros that it covers. Without a winner, both are all zeros.
    """
    ones, zeros, worth, weights = stakes
    highest, column_weights = np.array(to_host(bounds)), _column_weights(stakes)
    records, extents = np.zeros((rounds, 4), np.int64), blank((rounds, ones.shape[1]), ones)
    any_gain = integers(np.ones(groups), ones)
    for turn in range(rounds):
        leaders = np.array([g + groups * highest[g::groups].argmax() for g in range(groups)])
        rows, scores = vote(take(candidates, leaders), ones, zeros, any_gain, worth, weights)
        highest[leaders] = to_host(scores)
        if (winner := int(highest.argmax())) in leaders:
            rectangle = Box(rows[winner % groups, :], candidates[winner, :])
            freed = _cover(stakes, rectangle, column_weights)
            records[turn] = 1, winner, highest[winner], freed.sum()
            extents[turn, :] = rectangle.rows
            highest += worth[1] * dot(candidates, freed)
    bounds[...] = integers(highest, ones)
    return integers(records, ones), extents


class QueuedElection(Election):
    """For a GPU, where the bounds stay while many rounds are queued between two reads.

    A round should load at most `round_loads` words, and all of a queue at most `queue_loads`.
    When `winners` gives a rectangle, some of the next may have been covered already.
    """

    def __init__(
        self, candidates: Intents, stakes: Stakes, round_loads: int, queue_loads: int
    ) -> None:
        super().__init__(candidates, stakes)
        widest = max(1, to_host(count(candidates)).max())
        loads = int(2 * widest * stakes.ones.shape[1])
        fill_the_card = least_batch(stakes.ones, candidates)
        self._groups = min(candidates.shape[0], fill_the_card, max(1, round_loads // loads))
        self._rounds = min(_MOST_ROUNDS, max(1, queue_loads // (self._groups * loads)))

    def winners(self) -> Iterator[Winner]:
        candidates, bounds = self._candidates, integers(self._bounds, self._candidates)
        while True:
            records, rows = hold_rounds(
                candidates, self._stakes, bounds, self._groups, self._rounds
            )
            for turn, (is_won, winner, score, zeros) in enumerate(to_host(records).tolist()):
                if is_won and not score:
                    return
                if is_won:
                    yield Box(rows[turn, :], candidates[winner, :]), score, zeros


@primitive
def election(candidates: Intents, stakes: Stakes) -> Election:
    """An election among `candidates`, which takes over the cells of `stakes` and changes them."""
    return Election(candidates, stakes)
