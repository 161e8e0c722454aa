"""overlaps and product on one-bit tensor cores, and the tiles that `overlaps` is cut into."""

import functools

import cupy

from gpubmf.kernels import primitives
from gpubmf.kernels.cuda import trials
from gpubmf.kernels.cuda.checking import Checked, checked
from gpubmf.kernels.cuda.runtime import BUSY_BLOCKS, BY_BLOCK, Kernel, parts, totals
from gpubmf.kernels.cuda.sources import TENSOR_CORES
from gpubmf.kernels.devices import Array, Lines
from gpubmf.kernels.words import WORD, blank, n_words

WORTH_IT_FROM = 64
"""With fewer lines on a side, most of a tile would be empty."""
_TILE = 128
_STEP_WORDS = 16
_LEAST_STEPS = 4
_MOST_WORDS = 1 << 24
"""The sums of a tile have 32 bits."""

_tensor_overlaps = Kernel("tensor", "tensor_overlaps", BY_BLOCK)


def tiling(side: int, p: int, q: int, words: int) -> tuple[int, int]:
    """The tiles of `side` x `side` pairs, and how many words a block should take of one.

    Few tiles are cut along the words, to fill the card.
    """
    tiles = parts(p, side) * parts(q, side)
    pieces = parts(BUSY_BLOCKS, max(1, tiles))
    steps = max(_LEAST_STEPS, parts(words, _STEP_WORDS * pieces))
    return tiles, min(_MOST_WORDS, _STEP_WORDS * steps)


@functools.cache
def _capability(device: int) -> int:
    return int(cupy.cuda.Device(device).compute_capability)


def is_native() -> bool:
    """Whether the current card counts bits on its tensor cores."""
    return _capability(cupy.cuda.runtime.getDevice()) in TENSOR_CORES


def can_run(kernel: Checked) -> bool:
    return is_native() and kernel.is_sound()


@checked(primitives.overlaps, trials.tensor_overlaps)
def tensor_overlaps(x: Array, y: Array) -> Array:
    (p, words), q = x.shape, len(y)
    tiles, depth = tiling(_TILE, p, q, words)
    pieces = parts(words, depth)
    sizes = totals((p, q), pieces)
    _tensor_overlaps(tiles * pieces, x, y, sizes, None, p, q, words, depth)
    return sizes


@checked(primitives.product, trials.tensor_product)
def tensor_product(selectors: Lines, lines: Lines) -> Array:
    p, (q, words) = len(selectors), lines.shape
    unions, width = blank((p, words), lines), WORD * words
    crosslines = primitives.transpose(lines, width)
    tiles, depth = tiling(_TILE, p, width, n_words(q))
    items = tiles * parts(n_words(q), depth)
    _tensor_overlaps(items, selectors, crosslines, None, unions, p, width, n_words(q), depth)
    return unions
