"""The trials of the kernels that work on many factorizations at once. See `trials`."""

from collections.abc import Iterator

import numpy as np

from gpubmf.kernels.cuda.trials import Draw, Put, Run
from gpubmf.kernels.devices import Array
from gpubmf.kernels.gibbs import LOGISTIC, NAT, Side
from gpubmf.kernels.refit import Rules, Target, Terms
from gpubmf.kernels.words import WORD


def _chains(draw: Draw, put: Put, rules: Rules) -> tuple[Array, Array, Target]:
    """Two chains of four factors, and what they fit."""
    n, m = 131, 70
    unknown = draw.lines(m, n, density=0.125)
    ones = draw.lines(m, n) & ~unknown
    supports = np.bitwise_count(ones | unknown).sum(axis=1, dtype=np.int64)
    n_ones = int(np.bitwise_count(ones).sum())
    target = Target(put(ones), put(unknown), put(supports), n, n_ones, rules)
    return put(draw.lines(2, 4, n, density=0.25)), put(draw.lines(2, 4, m, density=0.125)), target


_CAPPED = Rules(3, 2, 1, 2, 1, Terms(1, 2, 20, 2), Terms(2, 3, 5, 2))
_WITHOUT_ZEROS = Rules(overcover=0, rows=Terms(least=12))


def refit(run: Run, put: Put) -> Iterator[Array]:
    draw, slots = Draw(), put(np.array([[2, 0], [1, 3]]))
    for rules, n_starts in (Rules(), 0), (_CAPPED, 2), (_WITHOUT_ZEROS, 1):
        extents, intents, target = _chains(draw, put, rules)
        starts = (
            put(draw.lines(2, 2, n_starts, len(target.ones), density=0.04)) if n_starts else None
        )
        run(extents, intents, slots, starts, max(1, n_starts), put(draw.lines(2, 2 * WORD)), target)
        yield from (extents, intents)


def appraise(run: Run, put: Put) -> Iterator[Array]:
    yield run(*_chains(Draw(), put, _CAPPED))


def relatives(run: Run, put: Put) -> Iterator[Array]:
    draw, k = Draw(), 260
    factors = put(draw.lines(2, k, 600)), put(draw.lines(2, k, 70, density=0.125))
    slots, luck = put(np.array([[2, 259, 7], [1, 3, 0]])), put(draw.rng.integers(1, 3, (2, k)))
    yield run(*factors, slots, 2, luck, 6)


def resample(run: Run, put: Put) -> Iterator[Array]:
    draw = Draw()
    for n, m, k in (37, 70, 66), (5, 2_100, 3):
        unknown = draw.lines(n, m, density=0.5)
        side = Side(put(draw.lines(n, m) & ~unknown), put(unknown), m, put(LOGISTIC))
        codes = put(draw.lines(2, n, k, density=1 / k)), put(draw.lines(2, m, k, density=0.05))
        odds, keys = put(draw.rng.integers(NAT // 2, size=(2, k, 3))), put(draw.lines(128))
        listed = side.listed(lists_zeros=True), side.listed(lists_zeros=False)
        for form in side, side._replace(unknown=None), *(listed if k < WORD else ()):
            yield from run(*codes, form, odds, keys)
