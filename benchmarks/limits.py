"""Targets that are a time or an amount of memory."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import gpubmf
from benchmarks.harness import (
    PEAK_MB,
    at_least,
    at_most,
    check,
    fastest,
    figure,
    in_a_process,
    on_one_thread,
    once,
    wrong_cells,
)

MILLION_ROWS = f"""
import gpubmf
X, _ = gpubmf.datasets.planted(1_000_000, 2_000, 50)
found = gpubmf.factorize(X, {{!r}}, k=50)
assert found.k and gpubmf.assess(X, found).coverage[-1] > 0.3
print({PEAK_MB})
"""


def command(*words, **options):
    code = f"import gpubmf.cli; gpubmf.cli.main({list(map(str, words))})"
    return in_a_process(code, **options)[0]


def measurements(data, folder):
    timer = "import time; t = time.perf_counter(); import gpubmf; print(time.perf_counter() - t)"
    yield "import gpubmf, s", min(float(in_a_process(timer)[1]) for _ in range(5)), 0.3
    fresh = {"env": os.environ | {"NUMBA_CACHE_DIR": str(folder)}}
    mushroom = folder / "mushroom.csv"
    gpubmf.write(data.matrix("mushroom"), mushroom)
    yield "first ever `compare` on mushroom, s", command("compare", mushroom, **fresh), 15
    yield "a later `compare` on mushroom, s", command("compare", mushroom, **fresh), 2
    yield "a later `factorize` on mushroom, s", command("factorize", mushroom, **fresh), 2
    firewall = folder / "firewall1.csv"
    gpubmf.write(data.matrix("firewall1"), firewall)
    for job, words in {
        "`search` for 10 factors": (mushroom, "-m", "search", "-k", 10),
        "`search` for a coverage": (mushroom, "-m", "search", "--coverage", 0.95),
        "role mining": (firewall, "-m", "search", "--w-row", 1, "--w-column", 1),
    }.items():
        fresh = {"env": os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}}
        first, later = (command("factorize", *words, **fresh) for _ in range(2))
        yield f"compiling for a first ever {job}, s", first - later, 15
    for name in gpubmf.datasets.PAPER:
        data.path(name)
    yield "`reproduce`, s", command("reproduce", "--out", folder), 20

    for name, method, k, limit in (
        ("mushroom", "tiling", None, 3),
        ("nfs", "grecond", None, 10),
        ("retail", "grecond", 100, 3),
    ):
        X = data.matrix(name)
        seconds, found = fastest(
            lambda X, *a, **o: gpubmf.factorize(X.replace(), *a, **o), X, method, k=k
        )
        check(wrong_cells(X, found) == (gpubmf.assess(X, found).undercover[-1] if k else 0), name)
        yield f"{method} on {name}, {found.k:,} factors, s", seconds, limit

    seconds, X = fastest(gpubmf.read, data.path("retail"))
    check(X.count() == data.matrix("retail").count(), "retail")
    yield "reading retail, s", seconds, 0.5
    users, rights = np.random.default_rng(0).integers((200_000, 5_000), size=(10**7, 2)).T
    pd.DataFrame({"user": users, "permission": rights}).to_csv(folder / "pairs.csv", index=False)
    seconds, X = once(gpubmf.read, folder / "pairs.csv")
    check(X.count() == len(np.unique(users * 5_000 + rights)), "pair list")
    yield "reading 10 million pairs in random order, s", seconds, 2

    for method in "grecond", "asso":
        seconds, peak = in_a_process(MILLION_ROWS.format(method))
        yield f"planted 1,000,000 x 2,000, {method}, k = 50, peak MB", int(peak), 5 * 250 + 500
        yield "the same, generated, factorized and assessed, s", seconds, None


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [job, figure(value), at_most(value, limit) if limit else ""]
            for job, value, limit in measurements(data, Path(folder))
        ]
    yield gpubmf.Table("Limits, on all cores", ["job", "ours", "target"], rows)
    yield two_threads()


def two_threads():
    X, truth = gpubmf.datasets.planted(300_000, 2_000, 30, destructive=0.01)
    jobs = {
        "grecond": lambda: gpubmf.factorize(X, k=10),
        "asso": lambda: gpubmf.factorize(X, "asso", k=30),
        "search": lambda: gpubmf.factorize(X, "search", k=10, effort=0.2),
        "8m": lambda: gpubmf.factorize(X, "8m", k=3),
        "panda": lambda: gpubmf.factorize(X, "panda", k=3),
        "assess_many": lambda: gpubmf.assess_many(X, [truth] * 50),
        "boolean_product": lambda: gpubmf.boolean_product(truth.packed_A, truth.packed_B),
    }
    rows = []
    for name, job in jobs.items():
        one = on_one_thread(job)[0]
        with gpubmf.options(threads=2):
            two = fastest(job)[0]
        rows.append([name, *map(figure, (one, two, one / two)), at_least(one / two, 1.6)])
    header = ["job", "one thread, s", "two, s", "ratio", "target"]
    return gpubmf.Table("Threads, on planted 300,000 x 2,000", header, rows)
