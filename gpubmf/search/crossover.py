"""Making a child of two factorizations, whose factors may come in any order."""

import numpy as np

from gpubmf.kernels.devices import Lines, to_host
from gpubmf.kernels.primitives import overlaps

_SAMPLED_WORDS = 16
"""Factors are compared on at most so many words of their rows, and of their columns."""
_SAME = 0.85
"""Factors with a higher similarity count as the same."""
_MOST_INHERITED = 0.5
"""The share of the factors that a child may take from its second parent."""


def sampled(lines: Lines) -> np.ndarray:
    """Of a stack of extents or intents, as much as `inherited` needs, on the host."""
    return to_host(lines[:, :, :: -(-lines.shape[2] // _SAMPLED_WORDS)])


def inherited(
    first: list[np.ndarray], second: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Slots of the first parent, and those of the second whose factors should replace them.

    Each parent is its extents and its intents. Their factors are paired by an assignment on Jaccard
    similarity. The child takes a pair that differs, and some that are related to it: a region of
    the matrix which the second parent covers in another way.
    """
    from scipy.optimize import linear_sum_assignment

    similarity = _jaccard(first[0], second[0]) * _jaccard(first[1], second[1])
    slots, partners = linear_sum_assignment(similarity, maximize=True)
    slots = rng.permutation(slots[similarity[slots, partners] < _SAME])
    if len(slots):
        seed, others = slots[0], slots[1:]
        kinship = similarity[seed, partners[others]] + similarity[others, partners[seed]]
        more = int(rng.random() * _MOST_INHERITED * len(partners))
        slots = np.append(seed, others[np.argsort(-kinship, kind="stable")[:more]])
    return slots, partners[slots]


def _jaccard(lines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Lines of which the sample shows nothing count as equal."""
    both = overlaps(lines, others)
    sizes, other_sizes = (np.bitwise_count(side).sum(axis=1) for side in (lines, others))
    return (both + 1) / (sizes[:, None] + other_sizes - both + 1)
