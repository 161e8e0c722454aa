"""The measure of the 2016 talk."""

import numpy as np

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.quality.assessment import Assessment


def slides_measure(
    assessment: Assessment, *, factors: int | None = None, coverage: float | None = None
) -> float:
    """One minus a weighted mean of the relative error along the curve.

    With `factors` it is the talk's q_l (the DBP view), with `coverage` its q_c (the AFP view), and
    with both its combined measure, in which `factors` plays no part. The talk leaves the range of
    the sum open; here it runs to the larger of M and the number of factors.

    Returns
    -------
    float
        Higher is better.

    References
    ----------
    Belohlavek, Outrata and Trnecka, "How to assess quality of BMF algorithms?", IEEE IS 2016.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    >>> round(gpubmf.slides_measure(gpubmf.assess(X, gpubmf.factorize(X)), factors=2), 3)
    0.929
    """
    if factors is None and coverage is None:
        raise InputError("pass factors=, coverage= or both")
    size = assessment.k
    if coverage is None:
        size = min(size, checks.whole("factors", factors))
    elif factors is None and (needed := assessment.factors_for(coverage)) is not None:
        size = needed
    j = np.arange(1, max(assessment.M, size) + 1)
    errors = assessment.errors[np.minimum(j, size)] / assessment.errors[0]
    views = [] if factors is None else [j / len(j)]
    if coverage is not None:
        c = float(checks.positive("coverage", checks.share("coverage", coverage)))
        views.append(1 + (errors - (1 - c)) / c)
    weights = np.mean(views, axis=0)
    return float(1 - weights @ errors / weights.sum()) if weights.any() else 1.0
