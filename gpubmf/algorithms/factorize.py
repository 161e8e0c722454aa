"""The door to every algorithm."""

import math
from collections.abc import Callable
from typing import Any

from gpubmf import checks
from gpubmf.algorithms import METHODS
from gpubmf.algorithms.driver import Outcome, run
from gpubmf.algorithms.method import Goal, Method
from gpubmf.bits.convert import as_matrix
from gpubmf.bits.devices import Array, minds_the_card
from gpubmf.bits.matrix import BitMatrix
from gpubmf.bits.placement import Job, run_placed
from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization

_TYPICAL_K = 50


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a long call. `partial` holds what had been found by then."""

    def __init__(self, partial: Any) -> None:
        super().__init__(partial)
        self.partial = partial


@minds_the_card
def factorize(
    X: Any,
    method: str = "grecond",
    *,
    k: int | None = None,
    coverage: float | None = None,
    threshold: float | None = None,
    missing: Any = None,
    device: str = "auto",
    progress: Callable[[int, float], None] | None = None,
    **options: Any,
) -> Factorization:
    """Find Boolean matrices A (n, k) and B (k, m) whose Boolean product is close to X.

    Parameters
    ----------
    X : (n, m) Boolean matrix
        Anything that `as_matrix` takes.
    method : str
        A key of `gpubmf.METHODS`; ``help(gpubmf.METHODS[name].function)`` describes its options.
    k : int, optional
        The most factors. There are fewer if no more are needed or none helps.
    coverage : float, optional
        Stop at this coverage, from 0 to 1: one minus the wrong cells over the ones of X.
    threshold, missing
        As in `as_matrix`. Only "search" honours unknown cells.
    device : {"auto", "cpu", "cuda"}
        Where the work is done. The factors come back on the device of X.
    progress : callable, optional
        Called now and then with the number of factors and the coverage so far.
    **options
        The method's own options.

    Raises
    ------
    Interrupted
        On Ctrl-C, with the factors so far in ``.partial``. "search" returns them instead.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    >>> f = gpubmf.factorize(X)
    >>> f.k, f.stop_reason, bool((gpubmf.boolean_product(f.A, f.B) == X).all())
    (2, 'exact', True)
    """
    chosen = lookup(method, options)
    k = None if k is None else checks.whole("k", k)
    target = 1 if coverage is None else checks.share("coverage", coverage)
    data = as_matrix(X, threshold=threshold, missing=missing)
    if data.missing is not None and not chosen.honours_missing:
        able = ", ".join(name for name, other in METHODS.items() if other.honours_missing)
        raise InputError(
            f"the data have {data.missing.count():,} unknown cells, which {method} cannot honour; "
            f"methods that can: {able}"
        )
    ones = data.count() if progress or target < 1 else 0

    def report(factors: int, error: int) -> None:
        if progress:
            progress(factors, 1 - error / max(1, ones))

    goal = Goal(k, math.floor((1 - target) * ones))

    def work(anchor: Array) -> Outcome:
        return run(chosen, data.beside(anchor), goal, options, progress and report)

    outcome = run_placed(work, data.words, device, _job(chosen, data, k))
    settings = {"k": k, "coverage": coverage} | chosen.defaults | options
    settings.pop("start", None)
    covers_zeros = chosen.covers_zeros and settings.get("overcover", True) and outcome.error
    result = Factorization.of(
        data,
        outcome.extents,
        outcome.intents,
        method=method,
        options=settings,
        stop_reason=outcome.stop_reason,
        rule="regress" if covers_zeros else "contain",
    )
    if outcome.stop_reason == "interrupted" and not chosen.anytime:
        raise Interrupted(result)
    return result


def _job(method: Method, data: BitMatrix, k: int | None) -> Job:
    factors = min(*data.shape, _TYPICAL_K if k is None else k)
    passes = method.cost.passes(data.shape[1], factors)
    calls = method.cost.calls * (1 + factors)
    return data.job(passes=passes, calls=calls, copies=method.copies + 2)


def lookup(method: str, options: Any = ()) -> Method:
    """The method of that name, if it has all of the named `options`."""
    chosen = METHODS[checks.one_of("method", method, METHODS)]
    for option in options:
        if option not in chosen.defaults:
            valid = ", ".join(["k", "coverage", *chosen.defaults])
            raise InputError(f"{method} has no option {option!r}; valid are: {valid}")
    return chosen
