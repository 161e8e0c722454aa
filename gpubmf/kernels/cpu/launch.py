"""The primitives on NumPy arrays: allocate, estimate the cost in nanoseconds, run the kernel."""

import functools
import math

import numpy as np
from numpy import ascontiguousarray as dense

from gpubmf.kernels.climbing import Climber, Seeds, Terrain
from gpubmf.kernels.cpu import closure, counting, layout, regression, voting
from gpubmf.kernels.cpu.climber import CpuClimber
from gpubmf.kernels.cpu.elections import SmallElection
from gpubmf.kernels.cpu.lanes import LANE
from gpubmf.kernels.cpu.refit import launch as local_search
from gpubmf.kernels.cpu.room import NO_LINES, everyone, lanes_of, or_ones, spare_lines, spare_lists
from gpubmf.kernels.election import Election, Stakes
from gpubmf.kernels.threads import spread
from gpubmf.kernels.words import UNWEIGHTED, WORD, Weights, n_words

_SMALL_ELECTION_NS = 5_000_000
_COVER_WORDS = 512
_ROUNDS_OF_REGRESSION = 3
"""A typical line takes two patterns, and then finds no third."""


def _counter() -> np.ndarray:
    return voting.spare_counter()


def _mean_size(lines: np.ndarray) -> float:
    """Roughly how many indices a line holds."""
    sample = lines[:: len(lines) // 8 + 1]
    return int(np.bitwise_count(sample).sum()) / max(1, len(sample))


def _typical(lines: np.ndarray, width: int, cost_of_one: float) -> float:
    """The cost of visiting all members of `lines`; they are counted only if it could matter."""
    worst = len(lines) * width * cost_of_one
    return worst if worst < 3e5 else len(lines) * (_mean_size(lines) * cost_of_one + 10)


def pack(cells: np.ndarray) -> np.ndarray:
    n, m = cells.shape
    if abs(cells.strides[0]) < abs(cells.strides[1]) and min(n, m) > 1:
        return transpose(pack(cells.T), n)
    lines = np.empty((n, n_words(m)), np.uint64)

    def work(start: int, stop: int) -> None:
        layout.pack(dense(cells[start:stop]).view(np.uint8), lines[start:stop], 0, stop - start)

    spread(work, n, 2 * lines.size)
    return lines


def unpack(lines: np.ndarray, width: int) -> np.ndarray:
    cells = np.empty((len(lines), width), np.uint8)
    spread(functools.partial(layout.unpack, dense(lines), cells), len(lines), 4 * lines.size)
    return cells.view(bool)


def transpose(lines: np.ndarray, width: int) -> np.ndarray:
    *stack, n, words = lines.shape
    b = math.prod(stack)
    lines = dense(lines).reshape(b, n, words)
    crossed = np.zeros((b, width, n_words(n)), np.uint64)

    def work(start: int, stop: int) -> None:
        layout.transpose(lines, crossed, spare_lines(layout.BAND), start, stop)

    spread(work, b * -(-n // layout.BAND) * words, 2 * WORD * b * n_words(n) * words)
    return crossed.reshape(*stack, width, n_words(n))


def overlaps(x: np.ndarray, y: np.ndarray, word_weights: np.ndarray | None = None) -> np.ndarray:
    (p, words), q = x.shape, len(y)
    sizes = np.zeros((p, q), np.int64)
    given = dense(x), dense(y), or_ones(word_weights, words), int(x is y), sizes

    def work(start: int, stop: int) -> None:
        counting.overlaps(*given, np.empty(counting.TILE_WORDS // LANE, np.int64), start, stop)

    tiles = -(-p // counting.TILE_LINES) * -(-q // counting.TILE_LINES)
    spread(work, tiles, (p + 2) * q * (1 + lanes_of(words) / 2))
    return np.maximum(sizes, sizes.T) if x is y else sizes


def product(selectors: np.ndarray, lines: np.ndarray) -> np.ndarray:
    q, words = lines.shape
    selectors, lines = dense(selectors), dense(lines)
    unions = np.empty((len(selectors), words), np.uint64)
    # Stopping at the union of all lines pays only where finding it is cheap beside the product.
    pays = q > WORD < len(selectors)
    everything = np.bitwise_or.reduce(lines) if pays else everyone(WORD * words)

    def work(start: int, stop: int) -> None:
        members = np.empty(counting.GROUP + WORD, np.int64)
        counting.product(selectors, lines, everything, unions, members, start, stop)

    spread(work, len(selectors), unions.size + _typical(selectors, q, lanes_of(words)))
    return unions


def derive(sets: np.ndarray, lines: np.ndarray, crosslines: np.ndarray) -> np.ndarray:
    (q, words), n = lines.shape, len(crosslines)
    results = np.empty((len(sets), words), np.uint64)
    given = dense(sets), dense(lines), dense(crosslines), everyone(n), results

    def work(start: int, stop: int) -> None:
        closure.derive(*given, spare_lines(words), spare_lists(2, n + 32, n_words(q)), start, stop)

    spread(work, len(sets), len(sets) * 16 * (lanes_of(words) + lanes_of(n_words(q))))
    return results


def gains(
    extents: np.ndarray, intents: np.ndarray, cells: np.ndarray, weights: Weights = UNWEIGHTED
) -> np.ndarray:
    m, words = cells.shape
    totals = np.empty(len(extents), np.int64)
    given = dense(extents), dense(intents), dense(cells)
    scale = or_ones(weights.lines, m), or_ones(weights.words, words)

    def work(start: int, stop: int) -> None:
        counting.gains(*given, *scale, totals, spare_lists(2, m, words), start, stop)

    spread(work, len(extents), extents.size / 4 + _typical(intents, m, 2 + lanes_of(words) / 2))
    return totals


def clear(cells: np.ndarray, extent: np.ndarray, intent: np.ndarray) -> None:
    counting.clear(cells, dense(extent), dense(intent), spare_lists(2, *cells.shape))


def vote(
    selectors: np.ndarray,
    pro: np.ndarray,
    contra: np.ndarray | None,
    quorum: np.ndarray,
    worth: tuple[int, int] = (1, 1),
    weights: Weights = UNWEIGHTED,
) -> tuple[np.ndarray, np.ndarray]:
    p, (m, words) = len(selectors), pro.shape
    winners = np.empty((p, words), np.uint64)
    totals = np.empty((-(-words // voting.STRETCH), p), np.int64)
    ballots = voting.ballots_of(
        dense(pro), None if contra is None else dense(contra), worth, weights
    )
    given = ballots, dense(selectors), dense(quorum), winners, totals

    def work(start: int, stop: int) -> None:
        voting.vote(*given, _counter(), spare_lists(2, m), start, stop)

    spread(work, totals.size, 2 * winners.size + _typical(selectors, m, 2 + 2 * lanes_of(words)))
    return winners, totals[0] if len(totals) == 1 else totals.sum(axis=0)


def election(candidates: np.ndarray, stakes: Stakes) -> Election:
    m, words = stakes.ones.shape
    if _typical(candidates, m, 2 + 2 * lanes_of(words)) > _SMALL_ELECTION_NS:
        return Election(candidates, stakes)
    return SmallElection(dense(candidates), transpose(candidates, m), stakes)


def climber(terrain: Terrain, seeds: Seeds | None = None) -> Climber:
    return CpuClimber(terrain, seeds)


def prefix_cover(
    extents: np.ndarray, intents: np.ndarray, ones: np.ndarray, unknown: np.ndarray | None
) -> np.ndarray:
    (b, k, words), m = extents.shape, len(ones)
    stretches = -(-words // _COVER_WORDS)
    fresh = np.zeros((b * stretches, k, 2), np.int64)
    given = dense(extents), transpose(intents, m), dense(ones)
    hidden = NO_LINES if unknown is None else dense(unknown)

    def work(start: int, stop: int) -> None:
        counting.prefix_cover(*given, hidden, fresh, spare_lines(_COVER_WORDS), start, stop)

    visits = _typical(dense(intents).reshape(b * k, n_words(m)), m, 4 + lanes_of(words))
    spread(work, len(fresh), len(fresh) * m + visits)
    return fresh if stretches == 1 else fresh.reshape(b, stretches, k, 2).sum(axis=1)


def regress(
    ones: np.ndarray,
    zeros: np.ndarray,
    patterns: np.ndarray,
    word_weights: np.ndarray | None = None,
    worth: tuple[int, int] = (1, 1),
) -> np.ndarray:
    (n, words), k = ones.shape, len(patterns)
    choices = np.empty((n, n_words(k)), np.uint64)
    given = dense(ones), dense(zeros), dense(patterns), or_ones(word_weights, words), *worth

    def work(start: int, stop: int) -> None:
        regression.regress(*given, choices, spare_lines(2, words), start, stop)

    spread(work, n, n * k * _ROUNDS_OF_REGRESSION * (4 + lanes_of(words)))
    return choices


refit, appraise, relatives = local_search.refit, local_search.appraise, local_search.relatives
