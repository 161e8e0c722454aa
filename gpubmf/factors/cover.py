"""Which cells a list of factors, extents (k, [n]) and intents (k, [m]), covers.

Sets of cells are packed by column, (m, [n]).
"""

import numpy as np

from gpubmf.kernels.devices import Array, Extents, Intents, to_host
from gpubmf.kernels.lazy import LazyArgmax
from gpubmf.kernels.primitives import clear, complement, gains, product, transpose, vote
from gpubmf.kernels.words import copy, integers, take
from gpubmf.matrix.bitmatrix import BitMatrix


def covered(extents: Extents, intents: Intents, m: int) -> Array:
    """The cells in at least one factor."""
    return product(transpose(intents, m), extents)


def covered_twice(extents: Extents, factors_of_column: Array) -> Array:
    """The cells in at least two factors, for the columns (p, [k]) of the transposed intents."""
    twice = integers(np.full(factors_of_column.shape[0], 2), extents)
    return vote(factors_of_column, extents, None, twice)[0]


def known_zeros(data: BitMatrix) -> Array:
    """The cells that are known to be zero, as a new array."""
    zeros = complement(data.columns, data.shape[0])
    if data.missing is not None:
        zeros &= ~data.missing.columns
    return zeros


def coverable(data: BitMatrix) -> BitMatrix:
    """The cells that can be covered without an error: the ones and the unknown cells."""
    if data.missing is None:
        return data
    return BitMatrix(data.shape, columns=data.columns | data.missing.columns)


def own_cells(data: BitMatrix, extents: Extents, intents: Intents) -> tuple[np.ndarray, np.ndarray]:
    """How many ones, and how many known zeros, each factor alone covers."""
    alone = ~covered_twice(extents, transpose(intents, data.shape[1]))
    ones = to_host(gains(extents, intents, alone & data.columns))
    alone &= known_zeros(data)
    return ones, to_host(gains(extents, intents, alone))


def greedy_order(
    data: BitMatrix, extents: Extents, intents: Intents, worth: tuple[int, int] = (1, 1)
) -> np.ndarray:
    """The order in which each factor lowers the error most, the earliest on a tie.

    `worth` weighs a one that is not covered against a zero that is.
    """
    ones, zeros = copy(data.columns), known_zeros(data)
    bounds = worth[0] * to_host(gains(extents, intents, ones))
    waiting, order = np.arange(extents.shape[0]), []

    def evaluate(some: np.ndarray) -> np.ndarray:
        factors = take(extents, waiting[some]), take(intents, waiting[some])
        bounds[waiting[some]] = worth[0] * to_host(gains(*factors, ones))
        return bounds[waiting[some]] - worth[1] * to_host(gains(*factors, zeros))

    argmax = LazyArgmax(evaluate, extents, intents)
    while len(waiting):
        best = argmax(bounds[waiting])
        order.append(factor := int(waiting[best]))
        waiting = np.delete(waiting, best)
        for cells in ones, zeros:
            clear(cells, extents[factor, :], intents[factor, :])
    return np.array(order, dtype=np.int64)
