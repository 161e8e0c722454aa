"""assess_many beside a NumPy loop that touches only each rectangle."""

import numpy as np

import gpubmf
from benchmarks.harness import (
    PEAK_MB,
    at_least,
    at_most,
    check,
    fastest,
    figure,
    in_a_process,
    once,
)

COUNT = 10_000
_MOST_DROPPED = 4
_IN_MEMORY = 1_000
"""Bool factorizations take 1 MB each, so they are made and timed this many at a time."""


def loop(X, A, B):
    cover, errors = np.zeros_like(X), [int(X.sum())]
    for rows, columns in zip(A.T, B, strict=True):
        area = np.ix_(rows, columns)
        new = ~cover[area]
        errors.append(errors[-1] + int(new.sum()) - 2 * int((new & X[area]).sum()))
        cover[area] = True
    return errors


def variations(X, count):
    """GreConD's factors in random orders, with a few left out."""
    found, rng = gpubmf.factorize(X), np.random.default_rng(0)
    return (
        found[rng.permutation(found.k)[rng.integers(_MOST_DROPPED + 1) :]] for _ in range(count)
    )


def run(data):
    X = data.matrix("mushroom").to_array()
    members = list(variations(X, COUNT))

    def unpacked(some):
        return [(f.packed_A.replace().to_array(), f.packed_B.to_array()) for f in some]

    baseline, expected = fastest(lambda pairs: [loop(X, *p) for p in pairs], unpacked(members[:20]))
    baseline *= COUNT / 20
    seconds = {}
    for threads in 1, None:
        with gpubmf.options(threads=threads):
            seconds["Factorization objects", threads], scores = fastest(
                gpubmf.assess_many, X, members
            )
            check([a.errors.tolist() for a in scores[:20]] == expected, "curves")
            seconds["bool arrays", threads] = 0
            for start in range(0, COUNT, _IN_MEMORY):
                part = slice(start, start + _IN_MEMORY)
                taken, some = once(gpubmf.assess_many, X, unpacked(members[part]))
                check(np.array_equal(some.q(), scores.q()[part]), "q from bool arrays")
                seconds["bool arrays", threads] += taken
    rows = []
    for name, target in ("bool arrays", 30), ("Factorization objects", 100):
        ratio = baseline / seconds[name, 1]
        times = seconds[name, 1], seconds[name, None], baseline, ratio
        rows.append([name, *map(figure, times), at_least(ratio, target)])
    header = ["from", "ours, s", "all cores, s", "loop, s", "ratio", "target"]
    yield gpubmf.Table(f"{COUNT:,} factorizations of mushroom", header, rows)

    zoo, rng = data.matrix("zoo").to_array(), np.random.default_rng(0)
    As, Bs = (rng.integers(5, size=(100_000, *s), dtype="u1") == 0 for s in ((101, 10), (10, 28)))
    taken, scores = fastest(gpubmf.assess_many, zoo, As, Bs)
    check(
        all(scores[i].errors.tolist() == loop(zoo, As[i], Bs[i]) for i in range(0, len(As), 999)),
        "zoo",
    )
    rows = [["100,000 of zoo from a stack, k = 10, s", figure(taken), at_most(taken, 1)]]
    for count in 1_000, COUNT:
        code = (
            "import gpubmf, benchmarks.batch as b\n"
            "X = gpubmf.datasets.load('mushroom')\n"
            f"gpubmf.assess_many(X, b.variations(X, {count})); print({PEAK_MB})"
        )
        results = f"results, twice while they are joined: {count * 2 * 2 * 8 * 120 // 10**6} MB"
        rows.append([f"peak MB, {count:,} from a generator", in_a_process(code)[1], results])
    yield gpubmf.Table("Small factorizations, and memory", ["job", "ours", "target"], rows)
