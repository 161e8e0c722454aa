"""resample on a GPU."""

import cupy

from gpubmf.kernels import gibbs, primitives
from gpubmf.kernels.cuda import pacing, runtime, search_trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import BY_BLOCK, BY_WARP, WARP, Kernel, parts
from gpubmf.kernels.cuda.teams import team_size
from gpubmf.kernels.devices import Array, Lines

_short = Kernel("gibbs", "resample_short", BY_WARP)
_by_team = Kernel("gibbs", "resample_by_team", BY_WARP)
_by_block = Kernel("gibbs", "resample_by_block", BY_BLOCK)

_FEW_WORDS, _HELD_WORDS = 2, 8
"""What a thread holds in registers, in the first of those kernels and in the others."""
_BUSY_THREADS = 1 << 15
_LOADS_OF_A_DRAW = 8


@checked(gibbs.resample, search_trials.resample)
def resample(
    codes: Lines, other_codes: Lines, side: gibbs.Side, odds: Array, keys: Array
) -> tuple[Lines, Array]:
    (b, n, _), k, words = codes.shape, odds.shape[1], side.ones.shape[1]
    team = team_size(b * n, words, _BUSY_THREADS, _HELD_WORDS)
    if words > _HELD_WORDS * WARP:
        kernel, lines_of_item = _by_block, 1
    else:
        kernel, lines_of_item = _short if words <= _FEW_WORDS * team else _by_team, WARP // team

    drawn, tallies = runtime.lines(*codes.shape), cupy.zeros((b, k + 1, 4), dtype=cupy.int64)
    factors = codes, drawn, other_codes, primitives.transpose(other_codes, k)
    cells = side.ones, side.unknown, *(side.listing or (None, None, False))
    given = *factors, *cells, odds, keys, side.logistic, tallies, n, side.width, k, team
    loads = lines_of_item * (k + 1) * (words + _LOADS_OF_A_DRAW)
    for items in pacing.spans(b * parts(n, lines_of_item), loads):
        kernel(items.stop - items.start, *given, items.start, items.stop)
    return drawn, tallies
