"""What a pattern costs. It depends on its rows, its columns, and the ones and zeros it adds."""

from fractions import Fraction
from typing import Any

import numpy as np

from gpubmf.engine.context import Context
from gpubmf.kernels.codelength import typed_xor_delta


class SizeCost:
    """The error plus rho times the rows and columns, scaled to whole numbers."""

    def __init__(self, rho: Fraction) -> None:
        self.per_line, self.per_error = rho.as_integer_ratio()

    def delta(self, rows: Any, columns: Any, ones: Any, zeros: Any) -> Any:
        return self.per_line * (rows + columns) - self.per_error * (ones - zeros)

    def accept(self, ones: int, zeros: int) -> None:
        """The cost of a pattern does not depend on earlier ones."""


class TypedXorCost:
    """The length of the typed XOR code."""

    def __init__(self, context: Context) -> None:
        # n, m, the covered cells, the covered zeros, the uncovered ones
        self.state = np.array([context.n, context.m, 0, 0, context.matrix.count()])

    def delta(self, rows: Any, columns: Any, ones: Any, zeros: Any) -> Any:
        return typed_xor_delta(self.state, rows, columns, ones, zeros)

    def accept(self, ones: int, zeros: int) -> None:
        self.state[2:] += ones + zeros, zeros, -ones
