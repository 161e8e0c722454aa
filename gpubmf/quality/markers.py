"""Which columns tell the rows of a factor from the other rows."""

from typing import NamedTuple

import numpy as np

from gpubmf.factors.factorization import Factorization
from gpubmf.kernels.devices import Lines, to_host
from gpubmf.kernels.primitives import count, overlaps
from gpubmf.kernels.words import blocks, members, n_words
from gpubmf.matrix.bitmatrix import BitMatrix

_WORDS_AT_ONCE = 1 << 22


class Ranking(NamedTuple):
    """A factor's columns, with their rates of ones among known cells, by falling difference."""

    columns: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


class Markers:
    """The ranking of each factor of `data`. Without a known cell, a rate counts as 0."""

    def __init__(self, data: BitMatrix, factors: Factorization) -> None:
        (n, m), intents = data.shape, to_host(factors.intents)
        ones = to_host(count(data.columns))
        known = n - to_host(count(data.missing.columns)) if data.missing else np.full(m, n)
        self._rankings = []
        for some in blocks(factors.k, m + n_words(n), _WORDS_AT_ONCE):
            counts = _inside(data, factors.extents[some, :])
            for intent, own_ones, own_known in zip(intents[some], *counts, strict=True):
                j = members(intent)
                inside = own_ones[j] / np.maximum(1, own_known[j])
                outside = (ones[j] - own_ones[j]) / np.maximum(1, known[j] - own_known[j])
                order = np.argsort(outside - inside, kind="stable")
                self._rankings.append(Ranking(j[order], inside[order], outside[order]))

    def of(self, factor: int) -> Ranking:
        return self._rankings[factor]


def _inside(data: BitMatrix, extents: Lines) -> tuple[np.ndarray, np.ndarray]:
    """The ones and the known cells of each column among the rows of each extent."""
    ones = to_host(overlaps(extents, data.columns))
    unknown = to_host(overlaps(extents, data.missing.columns)) if data.missing else 0
    return ones, np.broadcast_to(to_host(count(extents))[:, None] - unknown, ones.shape)
