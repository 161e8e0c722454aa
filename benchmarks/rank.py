"""The bounds on the Boolean rank. Plain NumPy checks every result."""

import numpy as np

import gpubmf
from benchmarks.harness import at_most, check, figure, once, wrong_cells

RANKS = "dblp domino emea firewall1 healthcare paleo zoo apj customer dna advertisement"
RANK_LIMITS = {"americas_small": 178, "americas_large": 398, "mushroom": 96, "chess": 59}


def run(shared):
    rows = []
    for name in *RANKS.split(), *RANK_LIMITS:
        X = shared.matrix(name).to_array()
        seconds, bounds = once(gpubmf.boolean_rank, X)
        i, j = bounds.witness.T
        crossed = X[np.ix_(i, j)]
        check(np.array_equal(crossed & crossed.T, np.eye(len(i))), f"fooling set of {name}")
        check(not wrong_cells(X, bounds.factorization), f"factorization of {name}")
        target = at_most(bounds.upper, RANK_LIMITS.get(name, bounds.lower))
        rows.append([name, len(i), bounds.lower, bounds.upper, figure(seconds), target])
    header = ["data", "fooling set", "lower", "upper", "s", "target for upper"]
    yield gpubmf.Table("Boolean rank", header, rows)
