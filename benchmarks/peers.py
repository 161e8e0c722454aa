"""Our times beside those of the fastest peers."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import gpubmf
from benchmarks.harness import (
    at_least,
    check,
    fastest,
    figure,
    geometric_mean,
    on_one_thread,
    wrong_cells,
    yardstick,
)

RECORDED = json.loads(Path(__file__).with_name("peers.json").read_text())
HEADER = ["input", "ours, ms", "all cores, ms", "peer, ms", "ratio", "target"]
LEAST_RATIO = 2
MEANS_OVER_FCAR = {"grecond": 36, "greess": 20, "asso": 25, "panda": 8}
PRODUCTS = [
    (8124, 120, 119, 0.045),
    (10000, 64, 10000, 0.1),
    (4096, 4096, 4096, 0.013),
    (4096, 4096, 4096, 0.5),
]
PYBMF = {"asso": {"k": 10, "tau": 0.9}, "hyper": {"min_support": 0.9}}


def table(title, timings, each, mean):
    """`timings` holds (input, one thread, all cores, peer) in seconds."""
    rows, ratios = [], []
    for name, *seconds in timings:
        ratios.append(seconds[2] / seconds[0])
        target = at_least(ratios[-1], each) if each else ""
        rows.append([name, *(figure(1000 * s) for s in seconds), figure(ratios[-1]), target])
    overall = geometric_mean(ratios)
    verdict = at_least(overall, mean) if mean else ""
    rows.append(["geometric mean", "", "", "", figure(overall), verdict])
    return gpubmf.Table(title, HEADER, rows)


def factorizing(data, name, method, **options):
    X = data.matrix(name).to_array()
    seconds, found = on_one_thread(gpubmf.factorize, X, method, **options)
    wrong = wrong_cells(X, found)
    check(wrong == gpubmf.assess(X, found).errors[-1] < X.sum(), f"{method} on {name}")
    check((wrong == 0) == (found.stop_reason == "exact"), f"{method} on {name}")
    if "k" in options:
        with gpubmf.options(kernels="array-api"):
            defined = gpubmf.factorize(X, method, **options)
        check(found.packed_A == defined.packed_A, f"{method} on {name} differs from its definition")
    return seconds, fastest(gpubmf.factorize, X, method, **options)[0]


def product(A, B):
    """Packed operands start afresh, so that no call finds a transpose from the one before."""
    if isinstance(A, gpubmf.BitMatrix):
        A, B = (gpubmf.BitMatrix(M.shape, rows=M.rows) for M in (A, B))
    return gpubmf.boolean_product(A, B)


def methods(data, measured):
    """Each method over fcaR, and over the fastest peer for each input."""
    scale, fcar_scale = (measured / RECORDED[key] for key in ("yardstick", "yardstick_beside_fcaR"))
    note = f"recorded times x {fcar_scale:.2f} for fcaR, x {scale:.2f} for others"
    for method, mean in MEANS_OVER_FCAR.items():
        peers, over_fcar, over_fastest = RECORDED[method], [], []
        inputs = dict.fromkeys(name for times in peers.values() for name in times)
        for name in data.available(inputs):
            options = {
                "asso": {"k": 10, "tau": 0.9, "strict": False},
                "panda": {"k": RECORDED["panda_k"].get(name)},
            }
            ours = factorizing(data, name, method, **options.get(method, {}))
            theirs = {
                peer: times[name] * (fcar_scale if peer == "fcaR" else scale)
                for peer, times in peers.items()
                if name in times
            }
            fastest_peer = min(theirs, key=theirs.get)
            over_fastest.append((f"{name} ({fastest_peer})", *ours, theirs[fastest_peer]))
            if "fcaR" in theirs:
                over_fcar.append((name, *ours, theirs["fcaR"]))
        title = gpubmf.METHODS[method].title
        if over_fcar:
            yield table(f"{title} over fcaR ({note})", over_fcar, LEAST_RATIO, mean)
        if over_fastest:
            yield table(f"{title} over the fastest peer ({note})", over_fastest, LEAST_RATIO, None)


def run(data):
    measured = yardstick()
    yield from methods(data, measured)

    scale = measured / RECORDED["yardstick"]
    note = f"peers' recorded times x {scale:.2f}"
    timings = [
        (
            f"{method}, {name}",
            *factorizing(data, name, method, **PYBMF.get(method, {"k": 10})),
            scale * recorded[name],
        )
        for method, recorded in RECORDED["pybmf"].items()
        for name in data.available(recorded)
    ]
    if timings:
        yield table(f"PyBMF ({note})", timings, None, 1000)

    plain, packed, rng = [], [], np.random.default_rng(0)
    recorded = zip(RECORDED["graphblas_product"], RECORDED["packed_product"], strict=True)
    for (n, k, m, density), (graphblas, rust) in zip(PRODUCTS, recorded, strict=True):
        A, B = rng.random((n, k)) < density, rng.random((k, m)) < density
        with threadpool_limits(1):
            peer, expected = fastest(lambda A, B: A.astype("f4") @ B.astype("f4") > 0, A, B)
        if density < 0.2:
            by_scipy = fastest(
                lambda A, B: (sparse.csr_array(A) @ sparse.csr_array(B)).toarray(), A, B
            )
            peer = min(peer, by_scipy[0])
        for timings, operands, other in (
            (plain, (A, B), min(peer, scale * graphblas)),
            (packed, (gpubmf.as_matrix(A), gpubmf.as_matrix(B)), scale * rust),
        ):
            seconds, result = on_one_thread(product, *operands)
            check(np.array_equal(result, expected), "product")
            all_cores = fastest(product, *operands)[0]
            timings.append((f"{n} x {k} x {m}, {density}", seconds, all_cores, other))
    yield table("Boolean product, bool in and out (BLAS and SciPy run here)", plain, 3, 10)
    yield table(f"Boolean product, packed in and out ({note})", packed, LEAST_RATIO, LEAST_RATIO)
