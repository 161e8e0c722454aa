"""The Boolean rank, between two bounds that anyone can check."""

from dataclasses import dataclass

import numpy as np

from gpubmf import checks
from gpubmf.engine.budget import Budget
from gpubmf.engine.driver import in_greedy_order, run
from gpubmf.engine.interruption import keeping
from gpubmf.engine.method import MOSTLY_ON_THE_HOST, Goal, deadline_after
from gpubmf.factors.factorization import Factorization
from gpubmf.kernels.placement import place
from gpubmf.matrix.convert import MatrixLike, as_matrix
from gpubmf.methods import naivecol
from gpubmf.search.exact.cover import ExactCover
from gpubmf.search.exact.reduction import reduce

_SOLVER_WORK = 1e10
"""What the solver may spend for each unit of effort, beside the budget of the search."""


@dataclass(frozen=True, eq=False, repr=False)
class BooleanRank:
    """Bounds on the fewest factors that give a matrix exactly.

    Attributes
    ----------
    lower : int
    upper : int
        The number of factors of `factorization`, which is exact.
    witness : int array (w, 2)
        A fooling set: positions (i, j) of ones of which no two can share a factor.
    interrupted : bool
        Whether Ctrl-C ended the search early. The bounds hold all the same.
    """

    lower: int
    factorization: Factorization
    witness: np.ndarray
    interrupted: bool = False

    @property
    def upper(self) -> int:
        return self.factorization.k

    @property
    def proved(self) -> bool:
        """Whether the bounds meet."""
        return self.lower == self.upper

    @property
    def proof(self) -> str:
        """What gives `lower`: the "fooling set", or an "integer program" that went past it."""
        return "fooling set" if self.lower == len(self.witness) else "integer program"

    def __repr__(self) -> str:
        value = f"{self.upper}" if self.proved else f"{self.lower} to {self.upper}"
        return f"<BooleanRank {value}, lower bound by {self.proof}>"


def boolean_rank(
    X: MatrixLike,
    *,
    seed: int = 0,
    effort: float | None = None,
    time_limit: float | None = None,
    threshold: float | None = None,
    missing: MatrixLike | None = None,
    device: str = "auto",
) -> BooleanRank:
    """Bound the Boolean rank of X (n, m) from both sides, and stop as soon as the bounds meet.

    The upper bound is the exact factorization of the "search" method. The lower bound is a fooling
    set or, where the reduced problem is small, the bound of an exact set cover, which gets about
    ten seconds' worth of steps times `effort`. Unknown cells may be covered or not. Without a time
    limit the clock decides nothing, so a seed gives the same result on every run.

    Parameters
    ----------
    seed, effort, time_limit
        As for the "search" method. A first exact factorization is made whatever the limit.
    threshold, missing, device
        As in `factorize`.

    Raises
    ------
    Interrupted
        On Ctrl-C, with the bounds so far in ``.partial``.
    TooLargeError
        If the ones that decide the rank do not fit in memory, at up to 80 bytes each.

    Examples
    --------
    >>> import gpubmf
    >>> rank = gpubmf.boolean_rank([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    >>> rank, rank.witness.tolist()
    (<BooleanRank 2, lower bound by fooling set>, [[0, 0], [2, 2]])
    """
    given = as_matrix(X, threshold=threshold, missing=missing)
    job = given.job(passes=0, calls=MOSTLY_ON_THE_HOST.calls, copies=3)
    data = given.beside(place(given.words, device, job))
    rng = np.random.default_rng(checks.whole("seed", seed))
    goal = Goal(deadline=deadline_after(time_limit))
    budget = Budget.of(effort, goal.seconds_left, 4)
    start = run(naivecol.METHOD, data.replace(missing=None), Goal(), {})
    options = {"seed": seed, "effort": effort, "time_limit": time_limit}
    options = {name: checks.scalar(value) for name, value in options.items()}
    about = {"method": "search", "options": options, "stop_reason": "exact", "rule": "contain"}
    cover = None

    def bounds(*, interrupted: bool) -> BooleanRank:
        best, lower, witness = start, 0, np.zeros((0, 2), dtype=np.int64)
        if cover:
            lower, witness = cover.lower, cover.witness
            if cover.is_quick or (cover.upper < best.extents.shape[0] and not interrupted):
                best = in_greedy_order(data, cover.solution())
        found = Factorization.of(given, best.extents, best.intents, **about)
        return BooleanRank(lower, found, witness, interrupted)

    with keeping(lambda: bounds(interrupted=True)):
        if start.extents.shape[0]:
            cover = ExactCover(data, [start], rng, reduce(data, budget.part(0.3)))
            cover.raise_lower(budget.part(0.05))
            cover.reduce_upper(budget.part(0.2))
            cover.solve(Budget(_SOLVER_WORK * float(effort or 1), budget.part(0.5).seconds))
            cover.raise_lower(budget.part(0.5))
            cover.reduce_upper(budget)
    return bounds(interrupted=False)
