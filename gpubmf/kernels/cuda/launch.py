"""The primitives on a GPU: allocate, and launch. None of them reads a value back."""

import math

import cupy

from gpubmf.kernels import climbing, primitives, regression
from gpubmf.kernels.climbing import Peak, Seeds, Terrain
from gpubmf.kernels.cuda import runtime, tensor, trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import (
    BUSY_BLOCKS,
    BY_BLOCK,
    BY_THREAD,
    BY_WARP,
    STRETCH,
    THREADS,
    WARP,
    Kernel,
    depth_for,
    parts,
    totals,
)
from gpubmf.kernels.cuda.search import *  # noqa: F403
from gpubmf.kernels.devices import Array, Extents, Intents, Line, Lines
from gpubmf.kernels.words import UNWEIGHTED, WORD, Weights, n_words, working_size

_pack = Kernel("layout", "pack", BY_THREAD)
_unpack = Kernel("layout", "unpack", BY_THREAD)
_transpose = Kernel("layout", "transpose", BY_WARP)
_pack_transposed = Kernel("layout", "pack_transposed", BY_BLOCK)
_overlaps_few = Kernel("counting", "overlaps_few", BY_WARP)
_overlaps_tiled = Kernel("counting", "overlaps_tiled", BY_BLOCK)
_product = Kernel("counting", "product", BY_THREAD)
_gains = Kernel("counting", "gains", BY_WARP)
_clear = Kernel("counting", "clear", BY_THREAD)
_prefix_cover = Kernel("counting", "prefix_cover", BY_WARP)
_derive_short = Kernel("closure", "derive_short", BY_THREAD)
_derive_long = Kernel("closure", "derive_long", BY_WARP)
_closure_survey = Kernel("closure", "closure_survey", BY_WARP)
_closure_scores = Kernel("closure", "closure_scores", BY_BLOCK)
_closure_take = Kernel("closure", "closure_take", BY_WARP)
_seed_scores = Kernel("seeds", "seed_scores", BY_BLOCK)
_seed_take = Kernel("seeds", "seed_take", BY_BLOCK)
_vote = Kernel("voting", "vote", BY_WARP)
_regress_by_thread = Kernel("regression", "regress_by_thread", BY_THREAD)
_regress_by_warp = Kernel("regression", "regress_by_warp", BY_WARP)
_regress_by_block = Kernel("regression", "regress_by_block", BY_BLOCK)

# These follow the constants in the .cu files.
_BAND = _WIDEST_BAND = 512
_TILE = 64
_NOTES_PER_COLUMN = 4 + WARP

_FEW_LINES = 8
_BLOCK_OF_WORDS = STRETCH * THREADS // WARP
"""The words of a line that a block takes at a time."""
_MOST_SLICES = 16


@checked(primitives.pack, trials.pack)
def pack(cells: Array) -> Array:
    n, m = cells.shape
    if cells.flags.f_contiguous and not cells.flags.c_contiguous:
        return primitives.pack_transposed(cells.T[None])[0]
    lines = runtime.lines(n, n_words(m))
    _pack(4 * lines.size, cells, lines, n, m)
    return lines


@checked(primitives.unpack, trials.unpack)
def unpack(lines: Lines, width: int) -> Array:
    cells = cupy.empty((len(lines), width), dtype=bool)
    _unpack(cells.size, lines, cells, *cells.shape)
    return cells


@checked(primitives.transpose, trials.transpose)
def transpose(lines: Lines, width: int) -> Array:
    *stack, n, words = lines.shape
    b, crossed = math.prod(stack), runtime.lines(*stack, width, n_words(n))
    _transpose(b * words * n_words(n), lines, crossed, b, n, width)
    return crossed


@checked(primitives.pack_transposed, trials.pack_transposed)
def pack_transposed(cells: Array) -> Array:
    b, n, width = cells.shape
    if width > _WIDEST_BAND:
        return pack_transposed.definition(cupy.ascontiguousarray(cells))
    crossed = runtime.lines(b, width, n_words(n))
    _pack_transposed(b * parts(n, _BAND), cells, crossed, b, n, width)
    return crossed


def _few_overlaps(x: Array, y: Array | None, word_weights: Array | None) -> Array:
    (p, words), q = x.shape, 1 if y is None else len(y)
    depth = depth_for(words, p * q)
    pieces = parts(words, depth)
    sizes = totals((p, q), pieces)
    _overlaps_few(p * q * pieces, x, y, word_weights, sizes, p, q, words, depth)
    return sizes


@checked(primitives.count, trials.count)
def count(lines: Lines, word_weights: Array | None = None) -> Array:
    return _few_overlaps(lines, None, word_weights)[:, 0]


@checked(primitives.overlaps, trials.overlaps)
def overlaps(x: Array, y: Array, word_weights: Array | None = None) -> Array:
    (p, words), q = x.shape, len(y)
    if min(p, q) <= _FEW_LINES:
        return _few_overlaps(x, y, word_weights)
    is_large = min(p, q) >= tensor.WORTH_IT_FROM
    if is_large and word_weights is None and tensor.can_run(tensor.tensor_overlaps):
        return tensor.tensor_overlaps(x, y)
    tiles, depth = tensor.tiling(_TILE, p, q, words)
    pieces = parts(words, depth)
    sizes = totals((p, q), pieces)
    _overlaps_tiled(tiles * pieces, x, y, word_weights, sizes, p, q, words, depth)
    return sizes


@checked(primitives.product, trials.product)
def product(selectors: Lines, lines: Lines) -> Array:
    p, (q, words) = len(selectors), lines.shape
    is_large = min(p, q // 8, WORD * words) >= tensor.WORTH_IT_FROM
    if is_large and tensor.can_run(tensor.tensor_product):
        return tensor.tensor_product(selectors, lines)
    unions = runtime.lines(p, words)
    _product(unions.size, selectors, lines, unions, p, q, words)
    return unions


@checked(primitives.derive, trials.derive)
def derive(sets: Lines, lines: Lines, crosslines: Lines) -> Array:
    (p, words), n = sets.shape, len(crosslines)
    shared = runtime.lines(p, n_words(n))
    if words <= n_words(n):
        _derive_short(shared.size, sets, lines, shared, p, len(lines), n)
        return shared
    halves = 2 * shared.size
    depth = depth_for(words, halves)
    pieces = parts(words, depth)
    if pieces > 1:
        shared.fill(2**WORD - 1)
    _derive_long(halves * pieces, sets, crosslines, shared, p, n, words, depth)
    return shared


@checked(primitives.gains, trials.gains)
def gains(extents: Extents, intents: Intents, cells: Array, weights: Weights = UNWEIGHTED) -> Array:
    p, (m, words) = len(extents), cells.shape
    pieces = parts(words, STRETCH)
    inside = totals((p,), pieces)
    _gains(p * pieces, extents, intents, cells, *weights, inside, p, m, words)
    return inside


@checked(primitives.clear, trials.clear)
def clear(cells: Array, extent: Line, intent: Line) -> None:
    _clear(len(intent) * len(extent), cells, extent, intent, len(intent), len(extent))


@checked(primitives.vote, trials.vote)
def vote(
    selectors: Lines,
    pro: Lines,
    contra: Lines | None,
    quorum: Array,
    worth: tuple[int, int] = (1, 1),
    weights: Weights = UNWEIGHTED,
) -> tuple[Array, Array]:
    p, (m, words) = len(selectors), pro.shape
    pieces = parts(words, WARP)
    results = runtime.lines(p, words), totals((p,), pieces)
    _vote(p * pieces, selectors, pro, contra, quorum, *weights, *results, *worth, p, m, words)
    return results


@checked(climbing.best_closure, trials.best_closure)
def best_closure(peak: Peak, terrain: Terrain, bounds: Array | None = None) -> Peak:
    rows, columns, allowed, cells, weights = terrain
    m, words = columns.shape
    higher = Peak(*(cupy.empty(part.shape, part.dtype) for part in peak))

    depth = depth_for(words, m, most_pieces=WARP)
    pieces = parts(words, depth)
    notes = totals((_NOTES_PER_COLUMN * m + 1,), pieces)
    seen = peak.extent, peak.record, allowed, columns, cells, weights.words
    _closure_survey(m * pieces, *seen, notes, higher.intent, m, words, depth)

    slices = min(_MOST_SLICES, parts(words, _BLOCK_OF_WORDS))
    matrix = rows, columns, cells, *weights
    _closure_scores(m * slices, *peak, allowed, *matrix, bounds, notes, m, words, slices)

    halves = parts(m, WARP)
    depth = depth_for(words, halves)
    warps = min(BUSY_BLOCKS, halves * parts(words, depth))  # Each block reads all scores.
    _closure_take(warps, *peak, allowed, columns, notes, bounds, *higher, m, words, depth)
    return higher


@checked(climbing.best_seed, trials.best_seed)
def best_seed(peak: Peak, terrain: Terrain, seeds: Seeds, bounds: Array | None = None) -> Peak:
    rows, columns, _, cells, weights = terrain
    (n, across), (m, down) = rows.shape, columns.shape
    higher = Peak(*(cupy.empty(part.shape, part.dtype) for part in peak))
    words_of_one = 3 * (down + across)
    at_once = min(m, BUSY_BLOCKS, 1 + working_size(columns) // words_of_one)
    scores, room = totals((m,), pieces=1), runtime.lines(at_once, words_of_one)
    _seed_scores(at_once, *peak, rows, columns, *seeds, cells, *weights, bounds, scores, room, n, m)
    _seed_take(1, *peak, *seeds, scores, *higher, n, m)
    return higher


@checked(primitives.prefix_cover, trials.prefix_cover)
def prefix_cover(extents: Extents, intents: Intents, ones: Array, unknown: Array | None) -> Array:
    (b, k, words), m = extents.shape, len(ones)
    fresh = cupy.zeros((b, k, 2), dtype=cupy.int64)
    arrays = extents, primitives.transpose(intents, m), ones, unknown, fresh
    _prefix_cover(b * m * parts(words, STRETCH), *arrays, b, k, m, words)
    return fresh


@checked(regression.regress, trials.regress)
def regress(
    ones: Array,
    zeros: Array,
    patterns: Lines,
    word_weights: Array | None = None,
    worth: tuple[int, int] = (1, 1),
) -> Array:
    (n, words), k = ones.shape, len(patterns)
    if words >= _BLOCK_OF_WORDS:
        kernel = _regress_by_block
    elif words >= WARP or (words > _FEW_LINES and n < BUSY_BLOCKS * WARP):
        kernel = _regress_by_warp
    else:
        kernel = _regress_by_thread
    choices = runtime.lines(n, n_words(k))
    kernel(n, ones, zeros, patterns, word_weights, choices, *worth, n, k, words)
    return choices
