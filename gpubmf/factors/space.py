"""The maps from attribute space to factor space (Belohlavek and Vychodil 2010; Outrata 2010)."""

from gpubmf.bits.devices import Array
from gpubmf.bits.matrix import BitMatrix
from gpubmf.bits.primitives import complement, derive, transpose
from gpubmf.bits.regression import regress
from gpubmf.factors.cover import coverable


def contained(data: BitMatrix, intents: Array) -> Array:
    """For each intent (k, [m]), the rows that have all of it: (k, [n]).

    An unknown cell does not count against a row.
    """
    data = coverable(data)
    return derive(intents, data.columns, data.rows)


def regressed(data: BitMatrix, intents: Array) -> Array:
    """For each intent (k, [m]), the rows whose regression takes it: (k, [n])."""
    zeros = complement(data.rows, data.shape[1])
    if data.missing is not None:
        zeros &= ~data.missing.rows
    return transpose(regress(data.rows, zeros, intents), intents.shape[0])


RULES = {"contain": contained, "regress": regressed}
