"""The maps from attribute space to factor space (Belohlavek and Vychodil 2010; Outrata 2010).

Each gives, for each intent (k, [m]), the rows of the data that get it: (k, [n]).
"""

import numpy as np

from gpubmf.factors.cover import known_zeros
from gpubmf.factors.objective import Objective
from gpubmf.factors.rationing import is_rationed, rationed
from gpubmf.kernels.devices import Extents, Intents, to_host
from gpubmf.kernels.primitives import count, derive, pack, product, transpose
from gpubmf.kernels.regression import regress
from gpubmf.kernels.words import occupied, take
from gpubmf.matrix.bitmatrix import BitMatrix


def contained(data: BitMatrix, intents: Intents, objective: Objective) -> Extents:
    """A row gets the factors that it contains: all, or as few as will do if they are rationed."""
    candidates = _all_contained(data, intents)
    if not is_rationed(objective):
        return candidates
    zeros = known_zeros(data.T)
    return rationed(data.rows, zeros, candidates, intents, objective, covers_all=True)


def _all_contained(data: BitMatrix, intents: Intents) -> Extents:
    """A row gets each factor whose columns it is known to have.

    An unknown cell is no evidence either way. A factor that needs one is given only to explain a
    one of the row that is left over, and of two that explain as much, the smaller is given.
    """
    certain = derive(intents, data.columns, data.rows)
    if data.missing is None:
        return certain
    (n, m), k = data.shape, intents.shape[0]
    zeros = known_zeros(data.T)
    has_known_cell = pack(occupied(data.rows | zeros)[None, :])
    left_over = data.rows & ~product(transpose(certain, n), intents)
    smallest_first = np.argsort(to_host(count(intents)), kind="stable")
    choices = regress(left_over, zeros, take(intents, smallest_first), worth=_no_zeros(m))
    needed = take(transpose(choices, k), np.argsort(smallest_first))
    return (certain & has_known_cell) | needed


def regressed(data: BitMatrix, intents: Intents, objective: Objective) -> Extents:
    """A row gets, one at a time, the factor that lowers the cost of its known cells most."""
    worth = objective.worth if objective.overcover else _no_zeros(data.shape[1])
    zeros = known_zeros(data.T)
    candidates = transpose(regress(data.rows, zeros, intents, worth=worth), intents.shape[0])
    if not is_rationed(objective):
        return candidates
    return rationed(data.rows, zeros, candidates, intents, objective, covers_all=False)


def _no_zeros(width: int) -> tuple[int, int]:
    """A reward and a penalty under which one zero outweighs all the ones of a row."""
    return 1, width + 1


RULES = {"contain": contained, "regress": regressed}
