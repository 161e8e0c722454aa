"""Merging equal rows and columns before an algorithm runs, and undoing it afterwards."""

from dataclasses import dataclass

import numpy as np

from gpubmf.engine.context import Context
from gpubmf.kernels.devices import Array, Extents, Intents, Lines
from gpubmf.kernels.duplicates import equal_lines, weighted_layout
from gpubmf.kernels.primitives import transpose
from gpubmf.kernels.words import Weights, integers, take
from gpubmf.matrix.bitmatrix import BitMatrix

_WORTH_IT = 0.75
"""Lines are merged only if at most this share of them remains."""
_FEW_ROWS = 512


@dataclass(frozen=True)
class Merged:
    """A context, and where each row and column of the original stands in it."""

    context: Context
    row_at: np.ndarray | None = None
    column_at: np.ndarray | None = None

    def restore(self, extents: Extents, intents: Intents) -> tuple[Array, Array]:
        """Factors of the context as factors of the original."""
        return (
            _spread(extents, self.context.n, self.row_at),
            _spread(intents, self.context.m, self.column_at),
        )


def merge(matrix: BitMatrix, *, rows: bool, columns: bool) -> Merged:
    """Merge along the given axes where it pays. Columns keep their order, which breaks ties."""
    n = matrix.shape[0]
    row_at = column_at = line_weights = word_weights = None
    if rows and n > _FEW_ROWS and (groups := equal_lines(matrix.rows, _WORTH_IT)):
        classes, weights = weighted_layout(groups.sizes)
        if len(classes) <= _WORTH_IT * n:
            filled = np.flatnonzero(classes >= 0)
            slot_of_class = np.empty(len(groups.first), dtype=np.int64)
            slot_of_class[classes[filled]] = filled
            matrix = matrix.take_rows(np.where(classes >= 0, groups.first[classes], -1))
            row_at, word_weights = slot_of_class[groups.of], integers(weights, matrix.words)
    if columns and (groups := equal_lines(matrix.columns, _WORTH_IT)):
        shape = matrix.shape[0], len(groups.first)
        matrix = BitMatrix(shape, columns=take(matrix.columns, groups.first))
        column_at, line_weights = groups.of, integers(groups.sizes, matrix.words)
    return Merged(Context(matrix, n, Weights(line_weights, word_weights)), row_at, column_at)


def _spread(lines: Lines, width: int, positions: np.ndarray | None) -> Array:
    if positions is None:
        return lines
    return transpose(take(transpose(lines, width), positions), lines.shape[0])
