"""Matrices with planted factors."""

from typing import NamedTuple

import numpy as np

from gpubmf import checks
from gpubmf.factors.factorization import Factorization
from gpubmf.kernels.devices import require_memory
from gpubmf.kernels.primitives import product
from gpubmf.kernels.words import blocks, n_words, random_lines
from gpubmf.matrix.bitmatrix import BitMatrix


class Planted(NamedTuple):
    """A matrix, and the factors that it was made from."""

    X: BitMatrix
    truth: Factorization


def planted(
    n: int,
    m: int,
    rank: int,
    *,
    density: float = 0.1,
    additive: float = 0.0,
    destructive: float = 0.0,
    seed: int = 0,
) -> Planted:
    """The Boolean product of random A (n, rank) and B (rank, m), with noise, and those factors.

    Parameters
    ----------
    density : float
        The probability of a one in A and in B.
    additive, destructive : float
        The probability that a zero of the product becomes a one, and that a one becomes a zero.
        To flip 5% of the cells, set both to 0.05.
    seed : int

    Returns
    -------
    X : BitMatrix
    truth : Factorization

    Examples
    --------
    >>> import gpubmf
    >>> X, truth = gpubmf.datasets.planted(100, 40, 5, density=0.2)
    >>> X.shape, int(gpubmf.assess(X, truth).errors[-1])
    ((100, 40), 0)
    """
    n, m, rank = checks.whole("n", n), checks.whole("m", m), checks.whole("rank", rank)
    given = {"density": density, "additive": additive, "destructive": destructive}
    density, additive, destructive = (float(checks.share(*option)) for option in given.items())
    words = n * (n_words(m) + n_words(rank)) + rank * n_words(m)
    require_memory(8 * words, f"a {n:,} x {m:,} matrix, at one bit a cell,")
    rng = np.random.default_rng(checks.whole("seed", seed))
    A, B = random_lines(rng, n, rank, density), random_lines(rng, rank, m, density)
    rows = product(A, B)
    for some in blocks(n if additive or destructive else 0, n_words(m), 1 << 15):
        clean = rows[some]
        gained, lost = (random_lines(rng, len(clean), m, p) for p in (additive, destructive))
        rows[some] = (clean & ~lost) | (gained & ~clean)
    truth = Factorization(BitMatrix((n, rank), rows=A), BitMatrix((rank, m), rows=B), "planted")
    return Planted(BitMatrix((n, m), rows=rows), truth)
