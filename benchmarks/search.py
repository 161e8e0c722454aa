"""The quality of search. Plain NumPy checks every result."""

import math
from fractions import Fraction

import numpy as np

import gpubmf
from benchmarks.harness import at_least, at_most, check, figure, once, wrong_cells


def cell(X, key, **options):
    """The seconds, and the errors at "5" factors or the factors for the coverage "0.90"."""
    goal = {"coverage": float(key)} if "." in key else {"k": int(key)}
    seconds, found = once(gpubmf.factorize, X, "search", **goal, **options)
    wrong = wrong_cells(X, found)
    if "k" in goal:
        check(found.k <= goal["k"], "too many factors")
        return seconds, wrong, found
    check(wrong <= math.floor((1 - Fraction(key)) * X.count()), "coverage not reached")
    return seconds, found.k, found


def default_effort(shared):
    printed = shared.reference("printed-tables")
    gpubmf.compare(shared.matrix("zoo"), gpubmf.sweep("search", k=[5, None]))
    rows, margins, times, quality = [], [], [], []
    for name in printed["table2"]:
        X = shared.matrix(name)
        rows.append([name])
        for table in "table2", "table3":
            for key in printed[table][name]["asso"]:
                values = [column[key] for column in printed[table][name].values() if column[key]]
                seconds, ours, found = cell(X, key)
                if table == "table2":
                    ours, best = round(1 - ours / X.count(), 3), max(values)
                    margins.append(ours - best)
                else:
                    best = min(values)
                    margins.append(best - ours)
                rows[-1].append(f"{ours} ({best})")
                times.append(seconds)
        if name in ("chess", "mushroom", "zoo"):
            best = max(column["0.5"] for column in printed["table4"][name].values())
            q = gpubmf.assess(X, found).q()
            quality.append([f"q(0.5) of the exact result, {name}", figure(q), at_least(q, best)])
    header = ["data", "c(1)", "c(2)", "c(5)", "c(10)", "k(0.8)", "k(0.9)", "k(0.95)", "k(1)"]
    yield gpubmf.Table("Search at default effort (the best of the paper's eight)", header, rows)
    worse, better = sum(m < 0 for m in margins), sum(m > 0 for m in margins)
    rows = [
        ["cells worse", worse, at_most(worse, 0)],
        ["cells better", better, at_least(better, 50)],
        ["slowest cell, s", figure(max(times)), at_most(max(times), 3)],
        *quality,
    ]
    yield gpubmf.Table("Search against the paper", ["measure", "ours", "target"], rows)

    rows = []
    for seed in range(5):
        X, truth = gpubmf.datasets.planted(
            2000, 1000, 20, additive=0.05, destructive=0.05, seed=seed
        )
        seconds, errors, _ = cell(X, "20")
        chosen = [gpubmf.choose_k(X, 30, by=by) for by in ("mdl", "held-out")]
        rows.append([seed, errors, wrong_cells(X, truth), figure(seconds), *chosen])
    header = ["seed", "errors", "true factors", "s", "k by MDL", "k by held-out cells"]
    yield gpubmf.Table("Planted 2,000 x 1,000 of rank 20, 5% flipped; k up to 30", header, rows)

    rows = []
    for name in "connect", "nfs", "retail":
        X = shared.matrix(name)
        seconds, errors, _ = cell(X, "20")
        others = [
            wrong_cells(X, gpubmf.factorize(X, method, k=20)) for method in ("grecond", "asso")
        ]
        rows.append([name, errors, *others, figure(seconds), at_most(seconds, 30)])
    yield gpubmf.Table(
        "Errors at k = 20", ["data", "search", "GreConD", "Asso", "s", "target"], rows
    )


def ten_seconds(shared):
    known = shared.reference("best-known")
    paper = {name: entry["errors"] | entry["factors"] for name, entry in known["paper"].items()}
    for title, values in ("best known", paper), ("published", known["published_errors"]):
        rows, margins = [], []
        for name, cells in values.items():
            X = shared.matrix(name)
            ours = {key: cell(X, key, time_limit=10)[1] for key in cells}
            margins += [cells[key] - ours[key] for key in cells]
            rows.append([name, ", ".join(f"{key}: {ours[key]} ({cells[key]})" for key in cells)])
        counts = [sum(np.sign(margins) == sign) for sign in (1, 0, -1)]
        rows.append(["all", "{} beaten, {} matched, {} missed".format(*counts)])
        yield gpubmf.Table(f"Search with 10 s a cell ({title})", ["data", "k or coverage"], rows)
