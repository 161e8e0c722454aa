"""The check of a lower bound that docs/rank.md shows. It needs nothing but NumPy."""

from math import comb

import numpy as np


def too_heavy(compatible, weights, room):
    """Whether some cells can share a factor, and weigh more than `room`."""
    left, reach = np.ones(len(weights), dtype=bool), compatible @ weights
    while 0 <= room < weights[left].sum():
        cell = np.where(left, reach, np.inf).argmin()
        left[cell] = False
        if reach[cell] > room:
            friends = left & compatible[cell]
            if too_heavy(compatible[friends][:, friends], weights[friends], room - weights[cell]):
                return True
        reach -= compatible[cell] * weights[cell]
    return room < 0


def check_certificate(certificate, ones, allowed):
    """Return the lower bound, or fail. `allowed` has the `ones` and the unknown cells."""
    allowed, earlier = allowed.astype("f4"), np.zeros(ones.shape, "f4")
    for argument, size, cells, weights in certificate:
        i, j = cells.T
        assert ones[i, j].all()
        if earlier.any():  # No cell can share a factor with one of an earlier bound.
            assert not (allowed @ earlier.T @ allowed)[i, j].any()
        these = np.zeros_like(earlier)
        these[i, j] = earlier[i, j] = 1
        if argument.startswith("incomparable"):
            own, may = (these, allowed) if argument.endswith("rows") else (these.T, allowed.T)
            lines = own.any(axis=1)
            differs = own[lines] @ (1 - may[lines]).T > 0
            assert (differs == ~np.eye(len(differs), dtype=bool)).all()
            assert size == 1 or comb(size - 1, (size - 1) // 2) < len(differs)
        elif argument != "integer program":  # That one rests on the solver.
            crossed = allowed[np.ix_(i, j)] > 0
            weights = np.ones(len(i)) if argument == "fooling set" else weights
            assert not too_heavy(crossed & crossed.T, weights, 1)
            assert weights.sum() > size - 1
    return sum(bound.size for bound in certificate)
