"""Iterated first fit: recolour the cells class by class, which never needs more classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.engine.climb import climb_boxes
from gpubmf.engine.context import Context
from gpubmf.engine.method import Solution
from gpubmf.factors.cover import coverable, covered
from gpubmf.kernels.devices import Extents, Intents, beside, require_memory, to_host
from gpubmf.kernels.primitives import transpose
from gpubmf.kernels.threads import spread
from gpubmf.kernels.words import WORD, blocks, copy, n_words, stack
from gpubmf.matrix.bitmatrix import BitMatrix, empty_rows, set_cells
from gpubmf.search.exact.reduction import CELL_BLOCK, Reduced

_CHAINS = 4
_VISITS = 8
_VISIT_ENTRIES = 1 << 22
"""The chains draw from a few random orders of the cells: fewer, where those would hold more."""
_ORDERING_NS = 2e9
_SWEEP_NS = 2e7
"""About how long the chains run between two looks at the budget."""


class _Chain:
    """A colouring of `cells`, with the memory to sweep it."""

    def __init__(self, problem: Reduced, cells: np.ndarray, colours: np.ndarray) -> None:
        context = problem.context
        self.cells = np.ascontiguousarray(cells)
        is_used = np.bincount(colours) > 0
        self.colours = (np.cumsum(is_used, dtype=np.int32) - 1)[colours]
        self.size = k = int(is_used.sum())
        n, m = context.n, context.m
        require_memory((n + m) * k // 2, f"an exact factorization of {k:,} factors")
        self._data = to_host(context.rows), to_host(context.columns), problem.least_rows
        shapes = (k, n), (k, m), (k, m), (n, k), (m, k)
        self._scratch = (
            *(np.empty((lines, n_words(width)), dtype=np.uint64) for lines, width in shapes),
            np.empty(len(cells), dtype=np.int32),
            np.empty(k + 1, dtype=np.int64),
        )

    def sweep(self, visit: np.ndarray, rank: np.ndarray) -> None:
        from gpubmf.kernels.sweeps.colouring import first_fit

        self.size = first_fit(self.cells, visit, rank, self.colours, *self._data, *self._scratch)

    def shuffle(self, visits: Sequence[np.ndarray], rng: np.random.Generator) -> None:
        """Sweep with the classes reversed, at random or largest first."""
        draw = rng.random()
        if draw < 0.5:
            rank = np.arange(self.size - 1, -1, -1)
        elif draw < 0.8:
            rank = rng.permutation(self.size)
        else:
            rank = np.argsort(np.argsort(-np.bincount(self.colours), kind="stable"))
        self.sweep(visits[int(rng.integers(len(visits)))], rank)


def classes_in(colours: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(colours)))


def sweep_cost(problem: Reduced, k: int) -> float:
    """Roughly the nanoseconds of one sweep into k classes."""
    n, m = problem.context.matrix.shape
    return 10_000 + len(problem.cells) * (15 + (k + m) / 100) + k * n / 2


def ordering_cost(data: BitMatrix, k: int) -> float:
    """Roughly the nanoseconds of choosing among the concepts of k classes."""
    return k * (k * sum(data.shape) / 64 + data.columns.size)


def colour_by(problem: Reduced, extents: Extents, intents: Intents) -> np.ndarray:
    """Colour ``problem.cells`` by their first all-ones factor, or else by their column."""
    k = extents.shape[0]
    by_row, by_column = (
        to_host(transpose(lines, WORD * lines.shape[1])) for lines in (extents, intents)
    )
    colours = k + problem.cells[:, 1]
    for some in blocks(len(colours) if k else 0, n_words(k), CELL_BLOCK):
        i, j = problem.original(problem.cells[some]).T
        both = by_row[i] & by_column[j]
        at = (both != 0).argmax(axis=1)
        word = both[np.arange(len(at)), at]
        first = WORD * at + np.bitwise_count(~word & (word - np.uint64(1)))
        colours[some] = np.where(word != 0, first, colours[some])
    return colours


def colourings(
    problem: Reduced,
    starts: Sequence[np.ndarray],
    enough: int,
    budget: Budget,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Yield colourings with ever fewer classes than the first start, down to `enough`."""
    cells, cost = problem.cells, sweep_cost(problem, classes_in(starts[0]))
    if classes_in(starts[0]) <= enough or _CHAINS * cost > budget.left:
        return
    chains = [_Chain(problem, cells, starts[c % len(starts)]) for c in range(_CHAINS)]
    best, idle, sweeps = chains[0].size, 0, 0
    n_visits = min(_VISITS, max(2, _VISIT_ENTRIES // len(cells)))
    visits = [rng.permutation(len(cells)).astype(np.int32) for _ in range(n_visits)]
    streams = rng.spawn(_CHAINS)
    repeats = max(1, min(50, int(_SWEEP_NS / cost)))

    def advance(start: int, stop: int) -> None:
        for chain, stream in zip(chains[start:stop], streams[start:stop], strict=True):
            for _ in range(repeats):
                chain.shuffle(visits, stream)

    # Where a sweep is short, most of it is Python, and threads would only wait for each other.
    while best > enough and budget.used < 1 and idle < 10 * len(cells) + sweeps // 2:
        spread(advance, _CHAINS, _CHAINS * repeats * cost if cost > 100_000 else 0)
        budget.spend(_CHAINS * repeats * cost)
        idle, sweeps = idle + repeats, sweeps + repeats
        leader = min(chains, key=lambda chain: chain.size)
        if leader.size < best:
            best, idle = leader.size, 0
            yield leader.colours.copy()


def factors_of(data: BitMatrix, problem: Reduced, colours: np.ndarray) -> Solution:
    """Enlarge the classes of a colouring to concepts, if affordable those that cover early."""
    cells = np.concatenate((problem.cells, problem.lonely, problem.late))
    own_colours = colours.max(initial=0) + 1 + np.arange(len(problem.lonely), dtype=np.int32)
    colours = np.concatenate((colours, own_colours))
    # The late cells count as the end of the last class, so that they are fitted last.
    colours = np.concatenate((colours, np.full(len(problem.late), colours.max(initial=0))))
    chain = _Chain(problem, cells, colours)
    chain.sweep(np.arange(len(cells), dtype=np.int32), np.arange(chain.size))

    context = Context.of(coverable(data))
    classes = [empty_rows((chain.size, size)) for size in data.shape]
    for some in blocks(len(cells), budget=CELL_BLOCK):
        for lines, where in zip(classes, problem.original(cells[some]).T, strict=True):
            set_cells(lines, chain.colours[some], where)
    rows, columns = (beside(lines, data.words) for lines in classes)
    box_rows = context.extents(columns)
    if problem.least_rows == 1 and ordering_cost(data, chain.size) < _ORDERING_NS:
        steps = climb_boxes(context, copy(data.columns), box_rows, context.intents(rows))
        extents, intents, _ = zip(*steps, strict=True)
        return Solution(stack(extents), stack(intents), 0)
    intents = context.intents(box_rows)
    uncovered = data.columns & ~covered(box_rows, intents, context.m)
    return Solution(box_rows, intents, int(context.xp.sum(context.sizes(uncovered))))
