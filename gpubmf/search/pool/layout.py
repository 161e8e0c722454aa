"""The distinct rows and columns of a matrix, laid out for the swaps.

Equal lines can always be given the same factors, and a line without a one needs none. So the board
has each distinct line once, with its number of copies, and leaves out the empty ones.
"""

from typing import NamedTuple

import numpy as np

from gpubmf.kernels.devices import Lines, beside, namespace, to_host
from gpubmf.kernels.duplicates import equal_lines
from gpubmf.kernels.primitives import transpose, unpack
from gpubmf.kernels.sweeps.board import LISTED, MISSED, Board, Side
from gpubmf.kernels.words import WORD, blank, n_words, occupied, take
from gpubmf.matrix.bitmatrix import BitMatrix

_NOWHERE = -1


class Axis(NamedTuple):
    """How the rows, or the columns, of a matrix correspond to those of its board."""

    source: np.ndarray
    """For each line of the board, one of the matrix; -1 for those that only fill up a word."""
    place: np.ndarray
    """For each line of the matrix, that of the board; -1 if it has no one."""

    @classmethod
    def of_rows(cls, data: BitMatrix) -> "Axis":
        lines = data.rows
        if data.missing is not None:
            lines = namespace(lines).concat((lines, data.missing.rows), axis=1)
        groups = equal_lines(lines)
        assert groups is not None
        is_kept = to_host(occupied(data.rows))[groups.first]
        source = groups.first[is_kept]
        source = np.pad(source, (0, -len(source) % WORD), constant_values=_NOWHERE)
        return cls(source, np.where(is_kept, np.cumsum(is_kept) - 1, _NOWHERE)[groups.of])

    @property
    def copies(self) -> np.ndarray:
        return np.bincount(self.place[self.place != _NOWHERE], minlength=len(self.source))

    def to_board(self, lines: Lines) -> np.ndarray:
        """Sets of lines of the matrix as sets of lines of the board, on the host."""
        return to_host(_gather(lines, len(self.place), self.source))

    def to_matrix(self, lines: np.ndarray, anchor: Lines) -> Lines:
        return _gather(beside(lines, anchor), len(self.source), self.place)


def _gather(lines: Lines, width: int, indices: np.ndarray) -> Lines:
    """Lines whose bit b is bit ``indices[b]`` of the given ones, or zero for an index of -1."""
    by_index = transpose(lines, width)
    by_index = namespace(lines).concat((by_index, blank((1, by_index.shape[1]), lines)))
    return transpose(take(by_index, indices % (width + 1)), lines.shape[0])


def empty_board(data: BitMatrix, rows: Axis, columns: Axis, one: float, zero: float) -> Board:
    """A board without factors, on which a one is worth `one` and a known zero `zero`."""

    def on_board(cells: BitMatrix) -> np.ndarray:
        lines = columns.to_board(cells.take_rows(rows.source).rows)
        return unpack(lines, len(columns.source))

    is_one = on_board(data)
    worth = np.outer(rows.copies.astype(np.float32), columns.copies.astype(np.float32))
    if data.missing is not None:
        worth[on_board(data.missing)] = 0
    np.multiply(worth, np.where(is_one, np.float32(one), np.float32(zero)), worth, where=worth > 0)

    ones = np.flatnonzero(is_one)
    wrong = np.empty(worth.size, dtype=np.int64)
    wrong[: len(ones)] = ones
    tally = np.zeros(4, dtype=np.int64)
    tally[MISSED], tally[LISTED] = data.count(), len(ones)
    i, j = np.divmod(ones, worth.shape[1])
    return Board(
        _side(rows, worth.flatten(), i, j, stride=worth.shape[1]),
        _side(columns, worth.T.flatten(), j, i, stride=1),
        worth.ravel(),
        cover=np.zeros(worth.size, dtype=np.int64),
        loss=np.zeros(0, dtype=np.int64),
        wrong=wrong,
        is_listed=is_one.astype(np.uint8).ravel(),
        tally=tally,
    )


def _side(
    axis: Axis, appeal: np.ndarray, lines: np.ndarray, crosses: np.ndarray, stride: int
) -> Side:
    """One side of an empty board, whose ones are in the `lines` and `crosses` given."""
    size = len(axis.source)
    nothing = np.zeros((0, n_words(size)), dtype=np.uint64)
    return Side(
        factors=nothing,
        best=nothing,
        pool=nothing,
        in_pool=nothing,
        appeal=appeal,
        copies=axis.copies,
        ones=crosses[np.argsort(lines, kind="stable")],
        first_one=np.cumulative_sum(np.bincount(lines, minlength=size), include_initial=True),
        members=np.empty(size, dtype=np.int64),
        stride=stride,
    )


def with_factors(side: Side, factors: np.ndarray, k: int, pool: np.ndarray) -> Side:
    """A side that holds `factors`, followed by empty ones up to k, and the rectangles `pool`."""
    factors = np.pad(factors, ((0, k + 1 - len(factors)), (0, 0)))
    pool = np.pad(pool, ((0, WORD - len(pool) % WORD), (0, 0)))
    in_pool = transpose(pool, len(side.copies))
    return side._replace(factors=factors, best=factors[:k].copy(), pool=pool, in_pool=in_pool)
