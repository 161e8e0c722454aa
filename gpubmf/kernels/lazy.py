"""Lazy evaluation for greedy choices."""

from collections.abc import Callable

import numpy as np

from gpubmf.kernels.devices import Lines
from gpubmf.kernels.words import batch_size, least_batch

_GROWTH = 4


class LazyArgmax:
    """Finds the first candidate with the highest score, and evaluates as few as possible.

    `evaluate` gives the true scores of some candidates. It makes one line like those of each of
    `lines` for a candidate, which sets the sizes of its batches.
    """

    def __init__(self, evaluate: Callable[[np.ndarray], np.ndarray], *lines: Lines) -> None:
        self._evaluate, self._most = evaluate, batch_size(*lines)
        self._least = min(least_batch(*lines), self._most)

    def __call__(self, bounds: np.ndarray) -> int:
        """`bounds` holds an upper bound of each score, and is tightened in place."""
        stale = np.ones(len(bounds), dtype=bool)
        floor, batch = bounds.min(), self._least
        while stale[best := int(bounds.argmax())]:
            some = np.flatnonzero(stale & (bounds >= floor))
            if len(some) > batch:
                some = some[np.argpartition(-bounds[some], batch)[:batch]]
                some[-1] = some[-1] if best in some else best
            bounds[some], stale[some] = self._evaluate(some), False
            floor, batch = max(floor, bounds[some].max()), min(_GROWTH * batch, self._most)
        return best
