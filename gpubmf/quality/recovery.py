"""How alike two lists of factors are, by matching them one to one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization, FactorsLike, as_factorization
from gpubmf.kernels.devices import Lines, beside, require_memory, to_host
from gpubmf.kernels.primitives import count, overlaps
from gpubmf.matrix.bitmatrix import match_rows

if TYPE_CHECKING:
    import pandas as pd

_BYTES_PER_PAIR = 48


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Which found factor stands for which true one, and how well.

    Attributes
    ----------
    pairs : int array (p, 2)
        The position of a found factor and of its true one, in the order of the true ones. Factors
        that share no cell are no pair.
    similarity : float array (p,)
        The cells that the two factors of each pair share, over the cells that either has.
    k_found, k_true : int
    """

    pairs: np.ndarray
    similarity: np.ndarray
    k_found: int
    k_true: int

    @property
    def by_true_factor(self) -> np.ndarray:
        """The similarity of each true factor to its match, or 0 if it has none: (k_true,)."""
        similarity = np.zeros(self.k_true)
        similarity[self.pairs[:, 1]] = self.similarity
        return similarity

    @property
    def score(self) -> float:
        """The mean similarity over the true factors: 1 if all were found cell for cell."""
        return float(self.by_true_factor.mean()) if self.k_true else 1.0

    def to_frame(self) -> pd.DataFrame:
        """The pairs, with the columns "found", "true" and "similarity"."""
        import pandas as pd

        found, true = self.pairs.T
        return pd.DataFrame({"found": found, "true": true, "similarity": self.similarity})

    def __repr__(self) -> str:
        return (
            f"<Recovery of {self.k_true:,} factors by {self.k_found:,}: "
            f"{len(self.pairs):,} pairs, score = {self.score:.3f}>"
        )


def recovery(found: FactorsLike, truth: FactorsLike) -> Recovery:
    """Match factors one to one, so that the sum of their Jaccard similarities is highest.

    The order of the factors plays no part, and spare found factors cost nothing.

    Parameters
    ----------
    found, truth : Factorization, or a pair of matrices A (n, k) and B (k, m)
        Of one matrix; k may differ. Labelled rows and columns are matched by name.

    Returns
    -------
    Recovery
        The pairs with their similarities, and the mean of those as `score`.

    Examples
    --------
    >>> import gpubmf
    >>> X, truth = gpubmf.datasets.planted(100, 40, 3, density=0.2)
    >>> r = gpubmf.recovery(truth[[2, 0]], truth)
    >>> r.pairs.tolist(), r.similarity.tolist(), round(r.score, 2)
    ([[1, 0], [0, 2]], [1.0, 1.0], 0.67)
    """
    from scipy.optimize import linear_sum_assignment

    similarities = jaccard(as_factorization(truth), as_factorization(found))
    true, matched = linear_sum_assignment(similarities, maximize=True)
    similarity = similarities[true, matched]
    pairs = np.stack((matched, true), axis=1)
    k_true, k_found = similarities.shape
    return Recovery(pairs[similarity > 0], similarity[similarity > 0], k_found, k_true)


def jaccard(some: Factorization, others: Factorization) -> np.ndarray:
    """For each of `some` and each of `others`, their shared cells over the cells of either."""
    A = match_rows(others.packed_A, some.row_labels, "row", fill=True)
    turned_B = match_rows(others.packed_B.T, some.column_labels, "column", fill=True)
    if (shape := (A.shape[0], turned_B.shape[0])) != some.shape:
        raise InputError(f"the factors are of matrices of the shapes {shape} and {some.shape}")
    require_memory(_BYTES_PER_PAIR * some.k * others.k, f"matching {some.k:,} factors")
    extents = beside(A.columns, some.extents)
    intents = beside(turned_B.columns, some.intents)
    shared = _shared(some.extents, extents) * _shared(some.intents, intents)
    either = _areas(some.extents, some.intents)[:, None] + _areas(extents, intents) - shared
    return shared / np.maximum(either, 1)


def _shared(lines: Lines, others: Lines) -> np.ndarray:
    return to_host(overlaps(lines, others))


def _areas(extents: Lines, intents: Lines) -> np.ndarray:
    return to_host(count(extents) * count(intents))
