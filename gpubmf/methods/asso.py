"""Asso."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from gpubmf import checks
from gpubmf.engine.context import Context
from gpubmf.engine.method import Cost, Method, Step
from gpubmf.errors import InputError
from gpubmf.factors.cover import known_zeros
from gpubmf.kernels.devices import Intents, require_memory, to_host
from gpubmf.kernels.duplicates import equal_lines
from gpubmf.kernels.election import Stakes, election
from gpubmf.kernels.primitives import pack, vote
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
"""Letting a row vote on a word of columns, in the cost of comparing a word of two columns."""
_PAIR_COST = 32
_FEW_CANDIDATES = 256
_WORTH_MERGING = 0.5
"""Among more than a few, equal candidates are dropped if at most this share of all remains."""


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
    stakes = Stakes(copy(context.columns), known_zeros(context.matrix), worth, context.weights)
    reward, penalty = worth
    for rectangle, score, zeros in election(candidates, stakes).winners():
        ones = (score + penalty * zeros) // reward
        yield Step(*rectangle, ones - zeros)


def _associations(context: Context, tau: Fraction, strict: bool) -> Intents:
    """The candidate intents, in the order of their columns."""
    if strict and tau == 1:
        raise InputError("no confidence is above tau=1; lower tau, or pass strict=False")
    m, columns = context.m, context.columns
    require_memory(24 * m * n_words(m), f"Asso's table for {m:,} distinct columns", columns)
    supports = to_host(context.sizes(columns)).tolist()
    p, q = tau.as_integer_ratio()
    least = [s * p // q + 1 if strict or not s else -(-s * p // q) for s in supports]
    least = integers(least, columns)
    # Short or sparse columns are cheaper as votes of their rows than as overlaps of all pairs.
    by_votes = sum(supports) * n_words(m) * _VOTE_COST
    by_pairs = m * m * (_PAIR_COST + columns.shape[1])
    if tau and by_votes < by_pairs:
        words = context.weights.words
        rows = Weights(None if words is None else take(words, np.arange(context.n) // WORD))
        candidates = vote(columns, context.rows, None, least, weights=rows)[0]
    else:
        candidates = blank((m, n_words(m)), columns)
        for some in blocks(m, 4 * m, block_size(columns)):
            part = columns if some.stop - some.start == m else columns[some, :]
            counts = context.overlaps(part, columns)  # Lines with themselves take half the time.
            candidates[some, :] = pack(counts >= least[some, None])
    groups = equal_lines(candidates, _WORTH_MERGING) if m > _FEW_CANDIDATES else None
    return take(candidates, groups.first) if groups else candidates


METHOD = Method(
    asso,
    "Asso",
    exact=False,
    covers_zeros=True,
    merge_rows=True,
    merge_columns=True,
    copies=2,
    cost=Cost(first_per_column=0.4, each=12, host_share=0.05),
)
