"""A last step, in which each line chooses all of its factors afresh.

The other moves change one factor at a time, so they miss a row that would gain by trading one
factor for another.
"""

from gpubmf.engine.method import Solution
from gpubmf.factors.cover import known_zeros
from gpubmf.kernels.devices import Array, Lines, namespace
from gpubmf.kernels.primitives import count, product, transpose
from gpubmf.kernels.regression import regress
from gpubmf.kernels.words import occupied, select
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.problem import Found, Problem

_CYCLES = 2
# Work, in nanoseconds.
_WORK_PER_LINE, _WORK_PER_WORD = 15, 1
"""For each factor."""


def polishing_work(problem: Problem, k: int) -> float:
    data = problem.data
    words = data.rows.size + data.columns.size
    return _CYCLES * k * (_WORK_PER_LINE * sum(data.shape) + _WORK_PER_WORD * words)


def polished(problem: Problem, solution: Solution) -> Found:
    """A solution that is no worse. The problem must be plain, and let zeros be covered."""
    extents, intents = solution.extents, solution.intents
    for _ in range(_CYCLES):
        intents = _with_better_columns(problem.data, extents, intents, problem.worth)
        extents = _with_better_columns(problem.data.T, intents, extents, problem.worth)
    return problem.scored(*select(occupied(extents) & occupied(intents), extents, intents))


def _with_better_columns(
    data: BitMatrix, extents: Lines, intents: Lines, worth: tuple[int, int]
) -> Lines:
    """The intents, after each column has taken the factors of a regression if those gain more."""
    ones, zeros, (reward, penalty) = data.columns, known_zeros(data), worth

    def gains(factors_of_column: Lines) -> Array:
        cover = product(factors_of_column, extents)
        return reward * count(cover & ones) - penalty * count(cover & zeros)

    old, new = transpose(intents, data.shape[1]), regress(ones, zeros, extents, None, worth)
    is_better = gains(new) > gains(old)
    return transpose(namespace(ones).where(is_better[:, None], new, old), extents.shape[0])
