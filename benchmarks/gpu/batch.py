"""assess_many on a stack of factorizations that is on the card, beside a CuPy loop."""

import math

import numpy as np

import gpubmf
from benchmarks.gpu.figures import Row, beside_baseline, milliseconds
from benchmarks.harness import at_most, check
from gpubmf.doctor.clock import measure_on_card

_MUSHROOM_SHAPE = 8_124, 119
_MUSHROOM_DENSITY = 23 / 119
_MUSHROOM_FACTORS = 120
_LOOPED = 10
"""The loop is timed on this many factorizations, and scaled to all."""
_TARGET_RATIO, _TARGET_MS = 100, 15


def run(plan):
    import cupy

    name, X, factors = _data(plan.matrix)
    count, rng = plan.sizes.batch, np.random.default_rng(0)
    orders = [rng.permutation(factors.k) for _ in range(count)]
    expected = gpubmf.assess_many(X, (factors[order] for order in orders), device="cpu")

    cells, A, B = (cupy.asarray(m.to_array()) for m in (X, factors.packed_A, factors.packed_B))
    As, Bs = cupy.empty((count, *A.shape), dtype=bool), cupy.empty((count, *B.shape), dtype=bool)
    for index, order in enumerate(cupy.asarray(np.array(orders))):
        As[index], Bs[index] = A[:, order], B[order]

    def score():
        scores = gpubmf.assess_many(cells, As, Bs)
        return scores, scores.q()

    looped = min(_LOOPED, count)
    loop = measure_on_card(lambda: [_error_curve(cells, As[i], Bs[i]) for i in range(looped)])
    ours = measure_on_card(score)
    scores, q = ours.result
    curves = [each.errors.tolist() for each in scores]
    check(curves[:looped] == loop.result, "the curves, against the loop")
    check(curves == [each.errors.tolist() for each in expected], "the curves, against the CPU")
    check(np.allclose(q, expected.q(), rtol=1e-12, atol=0), "q, against the CPU")

    job = f"{count:,} factorizations of {name}, k = {factors.k}"
    baseline = loop.median * count / looped
    yield beside_baseline(f"{job}, beside a CuPy loop", ours, baseline, _TARGET_RATIO)
    verdict = at_most(1000 * ours.median, _TARGET_MS)
    yield Row(job, {"ours, ms": milliseconds(ours.median), "target": verdict})


def _data(path):
    """A name, a matrix and its factors: GreConD's of a file, or planted ones."""
    if path:
        X = gpubmf.read(path)
        return path.name, X, gpubmf.factorize(X, device="cpu")
    # A cell is zero if each factor misses it, and a factor covers it with the density squared.
    density = math.sqrt(1 - (1 - _MUSHROOM_DENSITY) ** (1 / _MUSHROOM_FACTORS))
    X, factors = gpubmf.datasets.planted(*_MUSHROOM_SHAPE, _MUSHROOM_FACTORS, density=density)
    return "a planted matrix of Mushroom's shape and density", X, factors


def _error_curve(cells, A, B):
    """The wrong cells after each factor, as a user of CuPy would count them."""
    import cupy

    cover, errors = cupy.zeros_like(cells), [cells.sum()]
    for factor in range(len(B)):
        cover |= A[:, factor, None] & B[factor]
        errors.append((cover != cells).sum())
    return cupy.stack(errors).tolist()
