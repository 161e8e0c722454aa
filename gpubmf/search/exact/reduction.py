"""Shrinking the problem without changing how many factors it needs."""

from dataclasses import dataclass

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.context import Context
from gpubmf.engine.essential import essential_part
from gpubmf.errors import TooLargeError
from gpubmf.factors.cover import coverable
from gpubmf.kernels.devices import Array, Lines, beside, namespace, require_memory, to_host
from gpubmf.kernels.duplicates import equal_lines
from gpubmf.kernels.primitives import count, product, transpose
from gpubmf.kernels.words import WORD, batch_size, blocks, coordinates, keep, take
from gpubmf.matrix.bitmatrix import BitMatrix

CELL_BLOCK = 1 << 17
"""How many cells to take at once in a step that needs temporary arrays."""
_MOST_CELLS = np.iinfo(np.int32).max
_BYTES_PER_CELL = 80
"""The most that the whole search holds for each cell: its place, its degree and its colours."""


@dataclass(frozen=True)
class Reduced:
    """The cells that decide the rank, as int32 host arrays of (row, column) in `context`."""

    context: Context
    """The distinct rows and columns of the cells that a factor may cover."""
    row_ids: np.ndarray
    column_ids: np.ndarray
    """Where those rows and columns are in the original."""
    lonely: np.ndarray
    """Cells that are compatible with no other of these or of `cells`: each needs a factor."""
    cells: np.ndarray
    degrees: np.ndarray
    """How many of `cells` each is compatible with."""
    late: np.ndarray
    """Cells that, taken in this order, each fit into any colouring of all before them."""
    least_rows: int

    def original(self, cells: np.ndarray) -> np.ndarray:
        return np.stack((self.row_ids[cells[:, 0]], self.column_ids[cells[:, 1]]), axis=1)

    def part_with(self, cells: np.ndarray) -> tuple[Context, np.ndarray, np.ndarray]:
        """Only the lines that hold `cells`, and the row and the column of each cell there."""
        (rows, i), (columns, j) = (np.unique(lines, return_inverse=True) for lines in cells.T)
        return Context.of(self.context.matrix.take_rows(rows).T.take_rows(columns).T), i, j


def reduce(data: BitMatrix, budget: Budget, least_rows: int = 1) -> Reduced:
    """Merge equal lines, keep the essential ones, then drop cells while the `budget` lasts.

    Ones in a column of fewer than `least_rows` rows cannot be covered, and are left out.
    """
    row_ids = _distinct(data) if least_rows == 1 else np.arange(data.shape[0])
    column_ids = _distinct(data.T)
    data = data.take_rows(row_ids).T.take_rows(column_ids).T
    allowed = coverable(data).columns
    allowed = keep(count(allowed) >= least_rows, allowed)
    context = Context.of(BitMatrix(data.shape, columns=allowed))
    if data.missing is None:
        wanted = essential_part(context.matrix, budget.part(0.7)).columns
    else:
        wanted = data.columns & allowed
    remaining = np.array(to_host(wanted))
    _require_room(remaining)
    cells, dropped = _coordinates(remaining), [np.empty((0, 2), dtype=np.int32)]
    words = context.rows.shape[1] + context.columns.shape[1]
    while least_rows == 1 and (work := len(cells) * (200 + 12 * words)) < budget.left:
        budget.spend(work)
        dropped.append(_drop(context, cells, remaining))
        if not len(dropped[-1]):
            break
        cells = _coordinates(remaining)
    degrees = _degrees(context, cells, beside(remaining, allowed), budget)
    lonely, late = cells[degrees == 0], np.concatenate(dropped)[::-1]
    cells, degrees = cells[degrees > 0], degrees[degrees > 0]
    return Reduced(context, row_ids, column_ids, lonely, cells, degrees, late, least_rows)


def _distinct(data: BitMatrix) -> np.ndarray:
    lines = data.rows
    if data.missing is not None:
        lines = namespace(lines).concat((lines, data.missing.rows), axis=1)
    groups = equal_lines(lines)
    return np.arange(lines.shape[0]) if groups is None else groups.first


def _require_room(columns: np.ndarray) -> None:
    """Refuse at once to search among more cells than fit."""
    size = int(count(columns).sum())
    job = f"the search for the fewest factors of {size:,} ones"
    if max(size, len(columns), WORD * columns.shape[1]) > _MOST_CELLS:
        raise TooLargeError(f"{job} is past the limit of {_MOST_CELLS:,} ones, rows or columns")
    require_memory(_BYTES_PER_CELL * size, job)


def _coordinates(columns: np.ndarray) -> np.ndarray:
    """The cells of packed host columns as (row, column), column by column."""
    cells, filled = np.empty((int(count(columns).sum()), 2), dtype=np.int32), 0
    words = columns.reshape(1, -1)
    for some in blocks(words.size, WORD, 4 * CELL_BLOCK):
        bits = WORD * some.start + coordinates(words[:, some])[1]
        part = cells[filled : filled + len(bits)]
        part[:, 1], part[:, 0] = np.divmod(bits, WORD * columns.shape[1])
        filled += len(bits)
    return cells


def _drop(context: Context, cells: np.ndarray, remaining: np.ndarray) -> np.ndarray:
    """Drop each cell that is compatible with all that some other cell is: it can join that one.

    They are cleared in `remaining`, and returned.
    """
    from gpubmf.kernels.sweeps.colouring import drop_dominating

    dropped, n_dropped = np.empty_like(cells), 0
    by_column = beside(remaining.copy(), context.columns)
    by_row = transpose(by_column, context.n)

    def reach(lines: Lines, which: np.ndarray, remaining: Array) -> Array:
        distinct, inverse = np.unique(which, return_inverse=True)
        return take(product(take(lines, distinct), remaining), inverse)

    for some in blocks(len(cells), budget=4 * batch_size(context.rows, context.columns)):
        i, j = cells[some].T
        # The rows and the columns in which each cell has compatible cells.
        rows = take(context.columns, j) & reach(context.rows, i, by_column)
        columns = take(context.rows, i) & reach(context.columns, j, by_row)
        rectangles = to_host(context.extents(columns)), to_host(context.intents(rows))
        scratch = np.empty(context.m, dtype=np.int64)
        n_dropped = drop_dominating(
            cells[some], *rectangles, remaining, dropped, n_dropped, scratch
        )
    return dropped[:n_dropped].copy()


def _degrees(context: Context, cells: np.ndarray, remaining: Array, budget: Budget) -> np.ndarray:
    """The number of other cells compatible with each, or an upper bound if that costs too much."""
    widths, heights = (to_host(count(lines)) for lines in (context.rows, context.columns))
    degrees = widths[cells[:, 0]]
    work = degrees.sum() * (8 + context.columns.shape[1]) / 8
    degrees *= heights[cells[:, 1]]
    if work < budget.left:
        for some in blocks(len(cells), budget=batch_size(context.rows, context.columns)):
            box = take(context.columns, cells[some, 1]), take(context.rows, cells[some, 0])
            degrees[some] = to_host(context.gains(*box, remaining))
    degrees -= 1
    return degrees
