"""Readings of the printed tables that depart from their own formulas. They only explain."""

from dataclasses import replace

import numpy as np

from gpubmf.kernels import metric
from gpubmf.quality.assessment import Assessment, combine


def q_without_last_factor(scores: Assessment, w: float) -> float:
    """q as Table 4 seems to have it: the last factor counts in k, but its coverage does not."""
    errors = np.append(scores.errors[:-1], scores.errors[-2:-1])[None, :]
    _, terms, closing = metric.afp_terms(errors, np.array([scores.k]), scores.M)
    if metric.percents(errors)[0, -1] == 100:
        closing = closing * (1 - errors[0, -1] / errors[0, 0])
    return float(combine(metric.dbp_terms(errors).sum(), terms.sum() + closing[0], w))


def ignoring_covered_zeros(scores: Assessment) -> Assessment:
    """The curve from which the talk took Asso's numbers of factors."""
    return replace(scores, overcover=np.zeros_like(scores.overcover))


def cut_at(scores: Assessment, size: int | None) -> Assessment:
    """The curve of the first `size` factors."""
    first = slice(None if size is None else size + 1)
    return replace(scores, undercover=scores.undercover[first], overcover=scores.overcover[first])
