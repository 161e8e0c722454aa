"""The metric of Belohlavek, Outrata and Trnecka (2018), equations (4) to (10), for whole batches.

The `errors` are int64 (b, K + 1): E(0), ..., E(K) of b factorizations. A curve of fewer than K
factors repeats its last value, and `k` (b,) holds the true numbers of factors.
"""

from gpubmf.kernels.devices import Array, namespace
from gpubmf.kernels.dispatch import primitive


@primitive
def score_prefixes(covered: Array, k: Array | None, ones: int, M: int) -> tuple[Array, Array]:
    """All measures, from what `prefix_cover` gives for data with so many `ones`, at least one.

    A `k` of None says that each factorization has all K factors.
    Returns the undercover and the overcover, int64 (2, b, K + 1), and q_dbp and q_afp, (2, b).
    """
    xp, (b, K, _) = namespace(covered), covered.shape
    k = xp.full(b, K, dtype=xp.int64, device=covered.device) if k is None else k
    undercover, overcover = curves(covered, ones)
    return xp.stack((undercover, overcover)), xp.stack(quality(undercover + overcover, k, M))


def curves(covered: Array, ones: int) -> tuple[Array, Array]:
    """The undercover and the overcover, (b, K + 1) each, from what each factor newly covers."""
    totals = namespace(covered).cumulative_sum(covered, axis=1, include_initial=True)
    return ones - totals[:, :, 0], totals[:, :, 1]


def dbp_terms(errors: Array) -> Array:
    """What each factor adds to q_dbp: its gain in coverage over its position. Float (b, K)."""
    xp = namespace(errors)
    position = xp.arange(1, errors.shape[1], dtype=xp.float64, device=errors.device)
    return _real(errors[:, :-1] - errors[:, 1:]) / (_real(errors[:, :1]) * position)


def percents(errors: Array) -> Array:
    """The coverage in whole percent, halves rounded up, computed in integers."""
    ones = errors[:, :1]
    return (200 * (ones - errors) + ones) // (2 * ones)


def afp_terms(errors: Array, k: Array, M: int) -> tuple[Array, Array, Array]:
    """The parts of q_afp.

    The paper sums over percent steps t the factors L(t + 1) - L(t) spent in each. Here each factor
    is assigned its step instead: the same sum, at a cost of K in place of 100 K.

    Returns each factor's step t, int64 (b, K), negative if it has none; each factor's term, float
    (b, K); and the closing term for the M - k factors saved, float (b,).
    """
    xp = namespace(errors)
    reached = percents(errors)
    final = reached[:, -1]
    step = xp.minimum(_running_max(reached)[:, 1:], final[:, None]) - 1
    is_factor = xp.arange(step.shape[1], device=errors.device) < k[:, None]
    step = xp.where(is_factor, step, -1)
    coverage = _real(errors[:, 0] - errors[:, -1]) / _real(errors[:, 0])
    share = coverage / _real(xp.where(k > 0, k, 1))
    terms = xp.where(step >= 0, share[:, None] / _real(100 - step), 0.0)
    scale = xp.where(final == 100, 1.0, coverage / _real(xp.where(final == 100, 1, 100 - final)))
    return step, terms, scale * _real(M - k) / M


def quality(errors: Array, k: Array, M: int) -> tuple[Array, Array]:
    """q_dbp and q_afp, float (b,) each."""
    _, terms, closing = afp_terms(errors, k, M)
    return _sum(dbp_terms(errors)), _sum(terms) + closing


def _real(counts: Array) -> Array:
    xp = namespace(counts)
    return xp.astype(counts, xp.float64)


def _running_max(values: Array) -> Array:
    xp = namespace(values)
    values, reach = xp.asarray(values, copy=True), 1
    while reach < values.shape[1]:
        values[:, reach:] = xp.maximum(values[:, reach:], values[:, :-reach])
        reach *= 2
    return values


def _sum(terms: Array) -> Array:
    """Row sums in one fixed order, so that neither padding nor the backend changes a bit."""
    xp = namespace(terms)
    b, size = terms.shape
    width = 1 << max(0, size - 1).bit_length()
    padded = xp.zeros((b, width), dtype=xp.float64, device=terms.device)
    padded[:, :size] = terms
    while width := width // 2:
        padded = padded[:, :width] + padded[:, width:]
    return padded[:, 0]
