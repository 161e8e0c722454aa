"""Shapes on which a method is slow by its nature, each with the time that it may take."""

import gpubmf
from benchmarks.gaps import SHAPES
from benchmarks.harness import at_most, check, fastest, figure, once, wrong_cells
from gpubmf.datasets import planted

K = 10
NOISY = {"density": 0.1, "additive": 0.02, "destructive": 0.05}
MOST_OVER_THE_TRANSPOSE = 3


def factorize(X, method, k):
    """It starts from packed rows alone, as after reading a file."""
    return gpubmf.factorize(gpubmf.BitMatrix(X.shape, rows=X.rows), method, k=k)


def confirm(X, found, k, job):
    wrong = wrong_cells(X, found)
    check(wrong == gpubmf.assess(X, found).errors[-1], job)
    check(found.k == k and wrong < X.count() if k else not wrong, job)


def cases(data):
    """The name of the data, the data, the method, k, and the most seconds."""
    yield "planted 500 x 20,000", planted(500, 20_000, 20, **NOISY).X, "greess", K, 10
    yield "the wide shape of `gaps`", SHAPES["wide"](10), "asso", K, 3
    yield "the dense shape of `gaps`", SHAPES["dense"](10), "greess", K, 4
    for name in data.available(["rmplib_comp_03_1"]):
        yield name, data.matrix(name), "grecond", None, 20
    for name in data.available(["chess", "nfs", "T10I4D100K"]):
        yield name, data.matrix(name), "tiling", K, 30


def run(data):
    wide, rows = planted(400, 6_000, 20, **NOISY).X, []
    for method in "grecond", "asso", "greess":
        seconds = []
        for X in wide, wide.T:
            taken, found = fastest(factorize, X, method, K)
            confirm(X, found, K, method)
            seconds.append(taken)
        ratio = seconds[0] / seconds[1]
        times = (figure(1000 * taken) for taken in seconds)
        rows.append([method, *times, figure(ratio), at_most(ratio, MOST_OVER_THE_TRANSPOSE)])
    header = ["method", "wide, ms", "transposed, ms", "ratio", "target"]
    yield gpubmf.Table(f"Planted 400 x 6,000 and its transpose, k = {K}", header, rows)

    factorize(planted(100, 100, 0, additive=0.3).X, "tiling", 1)  # Compiles branch and bound.
    rows = []
    for name, X, method, k, limit in cases(data):
        seconds, found = once(factorize, X, method, k)
        confirm(X, found, k, f"{method} on {name}")
        rows.append([method, name, found.k, figure(seconds), at_most(seconds, limit)])
    header = ["method", "data", "factors", "s", "target"]
    yield gpubmf.Table("Slow corners, on all cores", header, rows)
