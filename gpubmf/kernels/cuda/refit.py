"""The primitives of local search on a GPU: allocate, and launch."""

import numpy as np

from gpubmf.kernels import primitives
from gpubmf.kernels import refit as definitions
from gpubmf.kernels.cuda import runtime, trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import BY_BLOCK, Kernel, totals
from gpubmf.kernels.devices import Array, Extents, Intents, Lines
from gpubmf.kernels.refit import LIKENESS, SAMPLED_WORDS, STRANGERS, Rules, Target

_refit = Kernel("refit", "refit", BY_BLOCK)
_appraise = Kernel("refit", "appraise", BY_BLOCK)
_relatives = Kernel("refit", "relatives", BY_BLOCK)


def _as_struct(rules: Rules) -> np.ndarray:
    """The rules as one value, laid out like the struct of that name."""
    *own, rows, columns = rules
    numbers = np.array([*own, *rows, *columns], dtype=np.int64)
    return numbers.view([("", np.int64)] * len(numbers))


@checked(definitions.refit, trials.refit)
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


@checked(definitions.appraise, trials.appraise)
def appraise(extents: Extents, intents: Intents, target: Target) -> Array:
    (b, k, _), m = extents.shape, target.ones.shape[0]
    results = totals((b, 3), pieces=1)
    arrays = extents, intents, primitives.transpose(intents, m), target.ones, target.unknown
    _appraise(b, *arrays, results, _as_struct(target.rules), b, k, target.n, m)
    return results


@checked(definitions.relatives, trials.relatives)
def relatives(
    extents: Extents, intents: Intents, slots: Array, probes: int, luck: Array, total: int
) -> Array:
    (b, k, down), across = extents.shape, intents.shape[2]
    chosen = totals((b, total), pieces=1)
    arrays = extents, intents, slots, luck, totals((b, k), pieces=1), chosen
    measure = LIKENESS, STRANGERS, runtime.parts(down, SAMPLED_WORDS), probes
    _relatives(b, *arrays, *measure, b, slots.shape[1], total, k, down, across)
    return chosen
