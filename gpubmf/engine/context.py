"""The matrix as an algorithm sees it: a formal context, with its two arrows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from gpubmf.kernels import primitives
from gpubmf.kernels.devices import Array, Cells, Extents, Intents, Line, Lines, namespace, to_host
from gpubmf.kernels.words import UNWEIGHTED, Weights, full
from gpubmf.matrix.bitmatrix import BitMatrix


@dataclass(frozen=True)
class Context:
    """A matrix of n rows and m columns, in which equal lines may have been merged.

    An *extent* is a packed set of rows, and an *intent* a packed set of columns. *Cells* are sets
    of cells, packed by column like ``columns``. Every count here is in terms of the matrix before
    merging, so an algorithm that counts through this class needs no weights of its own.
    """

    matrix: BitMatrix
    n_objects: int
    """The number of rows before merging."""
    weights: Weights = UNWEIGHTED
    device: str = "auto"
    """What the user asked for. It is for a method that sends work to other machines."""

    @classmethod
    def of(cls, matrix: BitMatrix) -> Context:
        return cls(matrix, matrix.shape[0])

    def on_host(self) -> Context:
        """The same in NumPy arrays, for a sweep."""
        weights = Weights(*(None if part is None else to_host(part) for part in self.weights))
        return Context(self.matrix.beside(np.empty(0)), self.n_objects, weights)

    @property
    def n(self) -> int:
        return self.matrix.shape[0]

    @property
    def m(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def rows(self) -> Lines:
        return self.matrix.rows

    @cached_property
    def columns(self) -> Cells:
        return self.matrix.columns

    @cached_property
    def xp(self) -> ModuleType:
        return namespace(self.columns)

    @cached_property
    def all_rows(self) -> Line:
        return full(self.n, self.columns)

    @cached_property
    def all_columns(self) -> Line:
        return full(self.m, self.columns)

    def intents(self, extents: Extents) -> Intents:
        """The columns that all rows of each extent have."""
        return primitives.derive(extents, self.rows, self.columns)

    def extents(self, intents: Intents) -> Extents:
        """The rows that have all columns of each intent."""
        return primitives.derive(intents, self.columns, self.rows)

    def sizes(self, extents: Extents) -> Array:
        """The number of rows in each extent."""
        return primitives.count(extents, self.weights.words)

    def overlaps(self, extents: Extents, cells: Cells) -> Array:
        """The rows that each extent shares with each column of `cells`."""
        return primitives.overlaps(extents, cells, self.weights.words)

    def gains(self, extents: Extents, intents: Intents, cells: Cells) -> Array:
        """How many of `cells` lie in each rectangle."""
        return primitives.gains(extents, intents, cells, self.weights)

    def gain(self, extent: Line, intent: Line, cells: Cells) -> int:
        """How many of `cells` lie in one rectangle."""
        return int(self.gains(extent[None, :], intent[None, :], cells)[0])
