"""The essential part of a matrix: the ones that, covered by concepts, get all others covered."""

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.kernels.devices import Array, beside, namespace, to_host
from gpubmf.kernels.primitives import count, derive, pack, product, transpose, unpack
from gpubmf.kernels.words import batch_size, blocks, copy, full, occupied, select, take
from gpubmf.matrix.bitmatrix import BitMatrix


def essential_part(matrix: BitMatrix, budget: Budget | None = None) -> BitMatrix:
    """The ones (i, j) for which no smaller row has column j, and no smaller column has row i.

    "Smaller" is a proper subset. At worst this compares all pairs of lines, a block at a time.
    If the `budget` runs out, some other ones are left in.
    """
    essential = transpose(_not_inherited(matrix.T, budget), matrix.shape[1])
    essential &= _not_inherited(matrix, budget)
    return BitMatrix(matrix.shape, columns=essential)


def _not_inherited(matrix: BitMatrix, budget: Budget | None) -> Array:
    """The ones that their row shares with no proper subset of it, packed by column.

    Rows are taken by rising size. One that has inherited all its ones has nothing to pass on.
    """
    (n, m), rows, columns = matrix.shape, matrix.rows, matrix.columns
    sizes = count(rows)
    on_host = to_host(sizes)
    waiting = np.argsort(on_host, kind="stable")
    waiting = waiting[(on_host[waiting] > 0) & (on_host[waiting] < on_host.max())]
    own, step = copy(columns), max(m // 2, batch_size(columns))
    while len(waiting) and not (budget and budget.used == 1):
        some, waiting = waiting[:step], waiting[step:]
        subsets = take(rows, some)
        levels, level_of = np.unique(on_host[some], return_inverse=True)
        supersets = derive(subsets, columns, rows)
        spans = blocks(len(levels), n)
        larger = [pack(sizes > beside(levels[span], sizes)[:, None]) for span in spans]
        supersets &= take(namespace(rows).concat(larger), level_of)
        subsets, supersets = select(occupied(supersets), subsets, supersets)
        own &= ~product(transpose(subsets, m), supersets)
        has_own = unpack(product(full(m, own)[None, :], own), n)
        waiting = waiting[to_host(has_own)[0, waiting]]
        if budget:
            budget.spend(columns.size + on_host[some].sum() * columns.shape[1] / 4)
    return own
