"""The primitives of local search on a GPU: allocate, and launch."""

import cupy
import numpy as np

from gpubmf.kernels import gibbs, primitives
from gpubmf.kernels import refit as definitions
from gpubmf.kernels.cuda import runtime, search_trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import BY_BLOCK, BY_WARP, WARP, Kernel, parts, totals
from gpubmf.kernels.devices import Array, Extents, Intents, Lines
from gpubmf.kernels.refit import LIKENESS, SAMPLED_WORDS, STRANGERS, Rules, Target

__all__ = ["appraise", "refit", "relatives", "resample"]

_refit = Kernel("refit", "refit", BY_BLOCK)
_appraise = Kernel("refit", "appraise", BY_BLOCK)
_relatives = Kernel("refit", "relatives", BY_BLOCK)
_resample_by_thread = Kernel("gibbs", "resample_by_thread", BY_WARP)
_resample_by_warp = Kernel("gibbs", "resample_by_warp", BY_WARP)
_WORDS_FOR_A_THREAD = 16


def _as_struct(rules: Rules) -> np.ndarray:
    """The rules as one value, laid out like the struct of that name."""
    *own, rows, columns = rules
    numbers = np.array([*own, *rows, *columns], dtype=np.int64)
    return numbers.view([("", np.int64)] * len(numbers))


@checked(definitions.refit, search_trials.refit)
def refit(
    extents: Extents,
    intents: Intents,
    slots: Array,
    starts: Intents | None,
    passes: int,
    coins: Lines,
    target: Target,
) -> None:
    (b, k, down), across, rules = extents.shape, intents.shape[2], target.rules
    n, m = target.n, target.ones.shape[0]
    n_scores = m if rules.rows.least == 1 and rules.rows.most >= n else max(n, m)
    chains = extents, intents, primitives.transpose(intents, m)
    room = runtime.lines(b, 3 * (down + across)), totals((b, n_scores), pieces=1)
    arrays = *chains, slots, starts, coins, target.ones, target.unknown, *room
    steps = passes, b, slots.shape[1], 1 if starts is None else starts.shape[2]
    _refit(b, *arrays, _as_struct(rules), *steps, k, n, m, n_scores)


@checked(definitions.appraise, search_trials.appraise)
def appraise(extents: Extents, intents: Intents, target: Target) -> Array:
    (b, k, _), m = extents.shape, target.ones.shape[0]
    results = totals((b, 3), pieces=1)
    arrays = extents, intents, primitives.transpose(intents, m), target.ones, target.unknown
    _appraise(b, *arrays, results, _as_struct(target.rules), b, k, target.n, m)
    return results


@checked(definitions.relatives, search_trials.relatives)
def relatives(
    extents: Extents, intents: Intents, slots: Array, probes: int, luck: Array, total: int
) -> Array:
    (b, k, down), across = extents.shape, intents.shape[2]
    chosen = totals((b, total), pieces=1)
    arrays = extents, intents, slots, luck, totals((b, k), pieces=1), chosen
    measure = LIKENESS, STRANGERS, runtime.parts(down, SAMPLED_WORDS), probes
    _relatives(b, *arrays, *measure, b, slots.shape[1], total, k, down, across)
    return chosen


@checked(gibbs.resample, search_trials.resample)
def resample(
    codes: Lines, other_codes: Lines, side: gibbs.Side, odds: Array, keys: Array
) -> tuple[Lines, Array]:
    (b, n, _), k = codes.shape, odds.shape[1]
    drawn, tallies = codes.copy(), cupy.zeros((b, k + 1, 4), dtype=cupy.int64)
    kernel, warps = _resample_by_warp, n
    if side.ones.shape[1] <= _WORDS_FOR_A_THREAD:
        kernel, warps = _resample_by_thread, parts(n, WARP)
    factors = drawn, other_codes, primitives.transpose(other_codes, k)
    cells = side.ones, side.unknown, *(side.listing or (None, None, False))
    kernel(b * warps, *factors, *cells, odds, keys, side.logistic, tallies, b, n, side.width, k)
    return drawn, tallies
