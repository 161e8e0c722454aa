"""Taking out of factors what their product does not need."""

from dataclasses import replace

import numpy as np

from gpubmf.factors.cover import covered, covered_twice
from gpubmf.factors.factorization import Factorization, FactorsLike, as_factorization
from gpubmf.factors.objective import Objective
from gpubmf.kernels.devices import Cells, Extents, Intents, Line, beside, to_host
from gpubmf.kernels.primitives import product, transpose
from gpubmf.kernels.words import copy, line_of, members, occupied, put, take
from gpubmf.matrix.convert import MatrixLike, as_matrix


def prune(
    X: MatrixLike,
    factorization: FactorsLike,
    *,
    threshold: float | None = None,
    missing: MatrixLike | None = None,
) -> Factorization:
    """Take rows and columns out of factors, as long as their product stays the same.

    It is the opposite of `enlarge`. The last factor is pruned first, and one that is left empty is
    dropped. No factor falls below the `min_rows` or `min_columns` of the fit.

    Parameters
    ----------
    X : (n, m) Boolean matrix
    factorization : Factorization or (A, B)
    threshold, missing
        As in `as_matrix`.

    Returns
    -------
    Factorization

    Examples
    --------
    >>> import gpubmf
    >>> X = [[1, 1], [1, 0]]
    >>> gpubmf.prune(X, ([[1, 1], [1, 0]], [[1, 0], [1, 1]])).factors[1]
    Factor(rows=(0,), columns=(1,))
    """
    data = as_matrix(X, threshold=threshold, missing=missing)
    factors = as_factorization(factorization, data)
    needed = covered(factors.extents, factors.intents, data.shape[1])
    extents, intents = pruned(factors.extents, factors.intents, needed, factors.objective)
    slim = replace(
        factors,
        packed_A=factors.packed_A.replace(rows=None, columns=extents),
        packed_B=factors.packed_B.replace(rows=intents, columns=None),
    )
    return replace(slim[occupied(extents)], stop_reason=factors.stop_reason)


def pruned(
    extents: Extents, intents: Intents, needed: Cells, objective: Objective, rigid: int = 0
) -> tuple[Extents, Intents]:
    """Each factor cut down to the rows and columns of the `needed` cells that it alone covers.

    The first `rigid` factors keep their columns.
    """
    k, m = extents.shape[0], needed.shape[0]
    extents, old_intents = copy(extents), to_host(intents)
    new_intents, holders = np.array(old_intents), transpose(intents, m)
    for factor in reversed(range(k)):
        columns = members(old_intents[factor])
        own_holders = take(holders, columns)
        alone = extents[factor, :] & take(needed, columns) & ~covered_twice(extents, own_holders)
        all_of_them = beside(line_of(np.arange(len(columns)), len(columns), columns), extents)
        rows = product(all_of_them[None, :], alone)[0, :]
        extents[factor, :] = _at_least(objective.min_rows, rows, extents[factor, :])
        if factor >= rigid:
            busy = line_of(columns[to_host(occupied(alone))], m, columns)
            new_intents[factor] = _at_least(objective.min_columns, busy, old_intents[factor])
            gone = members(old_intents[factor] & ~new_intents[factor])
            put(holders, gone, take(holders, gone) & ~line_of([factor], k, holders))
    return extents, beside(new_intents, intents)


def _at_least(least: int, part: Line, whole: Line) -> Line:
    """`part` of `whole`, filled up to `least` members unless it is empty."""
    if least == 1 or not 0 < (size := len(members(part))) < least:
        return part
    return part | line_of(members(whole & ~part)[: least - size], 64 * part.shape[0], part)
