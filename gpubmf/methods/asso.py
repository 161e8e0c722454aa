"""Asso."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from gpubmf import checks
from gpubmf.engine.context import Context
from gpubmf.engine.method import Cost, Method, Step
from gpubmf.errors import InputError
from gpubmf.factors.cover import known_zeros
from gpubmf.kernels.devices import Array, Intents, require_memory, to_host
from gpubmf.kernels.duplicates import equal_lines
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear, pack, vote
from gpubmf.kernels.words import (
    WORD,
    Weights,
    blank,
    block_size,
    blocks,
    copy,
    integers,
    n_words,
    take,
)

_VOTE_COST = 16


def asso(
    context: Context,
    *,
    tau: float = 0.8,
    strict: bool = True,
    w_plus: float = 1,
    w_minus: float = 1,
) -> Iterator[Step]:
    """Choose intents greedily among the association rules of X (n, m); each row joins if it gains.

    It may cover zeros, and it stops when no candidate gains. The candidates take m^2 bits.

    Parameters
    ----------
    tau : float
        Column a's candidate holds the columns b for which a => b has a confidence above `tau`.
    strict : bool
        False admits a confidence equal to `tau` too, as the article does.
    w_plus, w_minus : float
        The reward for covering a one, and the penalty for covering a zero.

    References
    ----------
    Miettinen, Mielikäinen, Gionis, Das and Mannila, "The discrete basis problem", IEEE TKDE
    20(10), 2008.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 1, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 1, 1], [0, 0, 0, 1, 1]]
    >>> gpubmf.factorize(X, "asso", k=2, tau=0.9).factors[1]
    Factor(rows=(3, 4), columns=(3, 4))
    """
    ratio = checks.positive("w_plus", w_plus) / checks.positive("w_minus", w_minus)
    worth = checks.weight_ratio("w_plus / w_minus", ratio)
    candidates = _associations(context, checks.share("tau", tau), checks.flag("strict", strict))
    ones, zeros = copy(context.columns), known_zeros(context.matrix)

    quorum = integers(np.ones(candidates.shape[0]), ones)

    def fit(intents: Intents) -> tuple[Array, Array]:
        return vote(intents, ones, zeros, quorum[: intents.shape[0]], worth, context.weights)

    # A candidate's score can rise, but only by the penalty of the zeros that became free in it.
    bounds = worth[0] * context.sum_over(candidates, context.sizes(ones))
    argmax = LazyArgmax(lambda some: to_host(fit(take(candidates, some))[1]), ones, candidates)
    while bounds[best := argmax(bounds)] > 0:
        intent = candidates[best, :]
        extent = fit(intent[None, :])[0][0, :]
        freed = context.gain(extent, intent, zeros)
        covered = (int(bounds[best]) + worth[1] * freed) // worth[0]
        yield Step(extent, intent, covered - freed)
        if freed:
            per_column = context.overlaps(extent[None, :], zeros)[0, :]
            bounds += worth[1] * context.sum_over(candidates & intent, per_column)
        clear(ones, extent, intent)
        clear(zeros, extent, intent)


def _associations(context: Context, tau: Fraction, strict: bool) -> Array:
    """The distinct candidate intents, in the order of their columns."""
    if strict and tau == 1:
        raise InputError("no confidence is above tau=1; lower tau, or pass strict=False")
    m, columns = context.m, context.columns
    require_memory(24 * m * n_words(m), f"Asso's table for {m:,} distinct columns", columns)
    supports = to_host(context.sizes(columns)).tolist()
    p, q = tau.as_integer_ratio()
    least = [s * p // q + 1 if strict or not s else -(-s * p // q) for s in supports]
    least = integers(least, columns)
    # Short or sparse columns are cheaper as votes of their rows than as overlaps of all pairs.
    if tau and sum(supports) * n_words(m) * _VOTE_COST < m * m * (32 + columns.shape[1]):
        words = context.weights.words
        rows = Weights(None if words is None else take(words, np.arange(context.n) // WORD))
        candidates = vote(columns, context.rows, None, least, weights=rows)[0]
    else:
        candidates = blank((m, n_words(m)), columns)
        for some in blocks(m, 4 * m, block_size(columns)):
            counts = context.overlaps(columns[some, :], columns)
            candidates[some, :] = pack(counts >= least[some, None])
    groups = equal_lines(candidates)
    return take(candidates, groups.first) if groups else candidates


METHOD = Method(
    asso,
    "Asso",
    exact=False,
    covers_zeros=True,
    merge_rows=True,
    merge_columns=True,
    copies=2,
    cost=Cost(first_per_column=0.4, each=12),
)
