"""appraise, relatives and accept on a GPU: what a round of the chains needs beside refit."""

import cupy

from gpubmf.kernels import refit as definitions
from gpubmf.kernels.cuda import pacing, search_trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import (
    BUSY_BLOCKS,
    BY_BLOCK,
    BY_THREAD,
    BY_WARP,
    STRETCH,
    Kernel,
    as_struct,
    parts,
    totals,
)
from gpubmf.kernels.devices import Array, Extents, Intents
from gpubmf.kernels.refit import LIKENESS, SAMPLED_WORDS, STRANGERS, Batch, Target

_appraise = Kernel("chains", "appraise", BY_WARP)
_relatives = Kernel("chains", "relatives", BY_BLOCK)
_accept = Kernel("chains", "accept", BY_THREAD)


@checked(definitions.appraise, search_trials.appraise)
def appraise(extents: Extents, intents: Intents, target: Target) -> Array:
    (b, k, down), m = extents.shape, target.ones.shape[0]
    marks = cupy.zeros((b, 3), dtype=cupy.int64)
    cells, rules = (target.ones, target.unknown), as_struct(target.rules)
    for *factors, own_marks in pacing.in_launches(m * down * (k + 1), 1, extents, intents, marks):
        some = len(own_marks)
        warps = min(m * parts(down, STRETCH), parts(BUSY_BLOCKS * BY_WARP, some))
        _appraise(some * warps, *factors, *cells, own_marks, rules, warps, some, k, target.n, m)
    return marks


@checked(definitions.relatives, search_trials.relatives)
def relatives(
    extents: Extents, intents: Intents, slots: Array, probes: int, luck: Array, total: int
) -> Array:
    (b, k, down), across = extents.shape, intents.shape[2]
    chosen = totals((b, total), pieces=1)
    arrays = extents, intents, slots, luck, totals((b, k), pieces=1), chosen
    measure = LIKENESS, STRANGERS, parts(down, SAMPLED_WORDS), probes
    _relatives(b, *arrays, *measure, b, slots.shape[1], total, k, down, across)
    return chosen


@checked(definitions.accept, search_trials.accept)
def accept(
    trial: Batch, now: Batch, best: Batch, tolerances: Array, temperature: int
) -> tuple[Array, Array]:
    b, marks = len(tolerances), totals((2, *now.marks.shape), pieces=1)
    sizes = now.extents.size // b, now.intents.size // b
    items = sum(part.size for part in now)
    _accept(items, *trial, *now, *best, tolerances, marks, temperature, b, *sizes)
    return marks[0], marks[1]
