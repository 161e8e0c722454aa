"""What a search minimises."""

import numpy as np

from gpubmf.engine.method import Goal, Solution
from gpubmf.factors.cover import greedy_order
from gpubmf.factors.objective import Objective
from gpubmf.kernels.devices import Array, Extents, Intents, namespace, to_host
from gpubmf.kernels.primitives import count, prefix_cover
from gpubmf.kernels.refit import Target
from gpubmf.kernels.words import blank, take
from gpubmf.matrix.bitmatrix import BitMatrix

Found = tuple[int, Solution]
"""A solution with its cost."""


class Problem:
    """A matrix, what is asked of its factors, and how hard to try."""

    def __init__(self, data: BitMatrix, objective: Objective, goal: Goal, effort: float) -> None:
        self.data, self.objective, self.goal, self.effort = data, objective, goal, effort
        self.is_exact = goal.k is None and not goal.max_error
        self.is_plain = not (objective.has_size or objective.limits)
        """Whether only errors count, and any rectangle is allowed."""
        worth, least_rows = objective.worth, objective.min_rows
        if not objective.overcover:
            worth = 1, 1 << max(data.shape).bit_length()  # More than any line can gain.
        supports = count(data.columns)
        unknown = data.missing and data.missing.columns
        self.target = Target(data.columns, unknown, supports, data.shape[0], worth, least_rows)
        supports = to_host(supports)
        self.ones = int(supports.sum())
        self.empty_cost = worth[0] * self.ones
        widths = to_host(count(data.rows))
        self.seed_rows = _favouring_large(widths)
        self.width = float(widths[self.seed_rows].mean()) if self.ones else 0.0
        self.seed_columns = _favouring_large(supports)
        # A refit skips the columns that are too sparse to gain on its rows.
        typical = np.median(supports[self.seed_columns]) if self.ones else 0
        self.likely_columns = (
            len(supports) if unknown is not None else (2 * supports > typical).sum()
        )

    def turned(self) -> "Problem":
        """The same problem on the transposed matrix."""
        return Problem(self.data.T, self.objective.turned(), self.goal, self.effort)

    def curves(self, extents: Extents, intents: Intents) -> tuple[np.ndarray, np.ndarray]:
        """The cost and the error of each prefix of stacked factorizations, (b, k + 1) each."""
        fresh = to_host(prefix_cover(extents, intents, self.target.ones, self.target.unknown))
        covered = np.cumulative_sum(fresh, axis=1, include_initial=True)
        under, over = self.ones - covered[:, :, 0], covered[:, :, 1]
        reward, penalty = self.target.worth
        return reward * under + penalty * over, under + over

    def score(self, extents: Extents, intents: Intents) -> tuple[np.ndarray, np.ndarray]:
        """The cost and the error of stacked factorizations, (b,) each."""
        costs, errors = self.curves(extents, intents)
        return costs[:, -1], errors[:, -1]

    def covers_zeros(self, solution: Solution) -> bool:
        factors = solution.extents[None, ...], solution.intents[None, ...]
        return bool(to_host(prefix_cover(*factors, *self.target[:2]))[:, :, 1].any())

    def best_prefix(self, extents: Extents, intents: Intents, k: int | None, enough: int) -> Found:
        """The shortest prefix with an error of `enough`, or else the cheapest of at most k.

        The order given and the greedy order are both tried. Returns its cost too.
        """
        order = greedy_order(self.data, extents, intents, self.target.worth)
        options = []
        for rows, columns in (extents, intents), (take(extents, order), take(intents, order)):
            curves = self.curves(rows[None, ...], columns[None, ...])
            costs, errors = (curve[0, : None if k is None else k + 1] for curve in curves)
            size = int((errors <= enough).argmax() if errors.min() <= enough else costs.argmin())
            solution = Solution(rows[:size, :], columns[:size, :], int(errors[size]))
            options.append((int(costs[size]), solution))
        return min(options, key=lambda found: merit(found, enough))


def merit(found: Found, enough: int) -> tuple[float, int, int]:
    """Lower is better: reaching the error `enough` with few factors, then a low cost."""
    cost, solution = found
    k = solution.extents.shape[0]
    return k if solution.error <= enough else np.inf, cost, k


def padded(solution: Solution, k: int) -> tuple[Array, Array]:
    """The factors, followed by empty ones up to k."""
    extents, intents = (
        namespace(lines).concat((lines, blank((k - lines.shape[0], lines.shape[1]), lines)))
        for lines in (solution.extents, solution.intents)
    )
    return extents, intents


def _favouring_large(sizes: np.ndarray) -> np.ndarray:
    """Lines to draw from: each that has a one, once; then as many again in proportion to size."""
    lines, ends = np.flatnonzero(sizes), np.cumsum(sizes)
    marks = np.arange(len(lines)) * int(ends[-1]) // max(1, len(lines))
    return np.concatenate((lines, np.searchsorted(ends, marks, side="right")))
