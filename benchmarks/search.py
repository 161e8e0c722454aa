"""The quality and the times of search. Plain NumPy multiplies out and recounts every result."""

import math
from fractions import Fraction

import numpy as np

import gpubmf
from benchmarks.harness import at_least, at_most, check, figure, once, wrong_cells

GREEDY = "grecond asso greess naivecol hyper tiling grecond+ 8m panda panda+"


def goal_of(key):
    """A key such as "5" asks for five factors, and one such as "0.90" for that coverage."""
    return {"coverage": float(key)} if "." in key else {"k": int(key)}


def value_of(X, key, found):
    """The errors at so many factors, or the factors for a coverage; infinite if it is missed."""
    wrong = wrong_cells(X, found)
    if "k" in goal_of(key):
        check(found.k <= int(key), "too many factors")
        return wrong
    return found.k if wrong <= math.floor((1 - Fraction(key)) * X.count()) else math.inf


def cell(X, key, **options):
    """The seconds, the value and the result of one search."""
    seconds, found = once(gpubmf.factorize, X, "search", **goal_of(key), **options)
    if not options.get("overcover", True):
        allowed = X.to_array() | X.missing.to_array() if X.missing else X.to_array()
        covered = found.A.astype(np.float32) @ found.B.astype(np.float32) > 0
        check(not (covered & ~allowed).any(), "a zero is covered")
    return seconds, value_of(X, key, found), found


def warm_up(data):
    X = data.matrix("zoo")
    for goal in {"k": 12}, {"coverage": 0.9}, {}:
        gpubmf.factorize(X, "search", **goal)


def against(data, title, references, *, least_better=0, **options):
    """A table of our value for each cell of `references`, with theirs in brackets."""
    rows, margins = [], []
    for name in data.available(references):
        X, theirs = data.matrix(name), references[name]
        ours = {key: cell(X, key, **options)[1] for key in theirs}
        margins += [theirs[key] - ours[key] for key in theirs]
        rows.append([name, ", ".join(f"{key}: {ours[key]} ({theirs[key]})" for key in theirs)])
    better, tied, worse = (int(np.sum(np.sign(margins) == sign)) for sign in (1, 0, -1))
    rows.append(["better", f"{better}; {at_least(better, math.ceil(least_better * len(margins)))}"])
    rows.append(["tied", str(tied)])
    rows.append(["worse", f"{worse}; {at_most(worse, 0)}"])
    return gpubmf.Table(title, ["data", "k or coverage: ours (theirs)"], rows)


def many_factors(data):
    warm_up(data)
    ours = data.reference("search")
    published = ours["undercover"] | data.reference("best-known")["published_errors"]
    options = {"time_limit": 5, "least_better": 0.5}
    yield against(data, "Published errors, 5 s a cell", published, **options)
    title = "Published errors with no zero covered, 5 s a cell"
    yield against(data, title, ours["from_below"], overcover=False, **options)


def few_factors(data):
    warm_up(data)
    earlier, best = data.reference("search")["ten_seconds"], {}
    for name, entry in data.reference("best-known")["paper"].items():
        known = entry["errors"] | entry["factors"]
        best[name] = {key: min(n, earlier.get(name, {}).get(key, n)) for key, n in known.items()}
    yield against(data, "The paper's cells in 1 s, against 10 s of 0.1.0", best, time_limit=1)


def nearly_full():
    """97% ones, as in a pan-genome."""
    noise = {"additive": 0.003, "destructive": 0.1}
    return gpubmf.as_matrix(
        ~gpubmf.datasets.planted(1500, 1200, 30, density=0.03, **noise).X.to_array()
    )


def dense(data):
    """The records are those of 16Flavio/Evo-Discrete-MF, in 300 to 1,200 s."""
    cells = [
        ("cbcl", "20", None, 130_800),
        ("cbcl", "10", None, 154_900),
        ("nearly full", "20", None, 22_400),
        ("cbcl", "20", 30, 129_348),
        ("cbcl", "10", 30, 154_637),
        ("kovacs_lymp", "10", 5, 669),
    ]
    warm_up(data)
    matrices = {name: data.matrix(name) for name in data.available(["cbcl", "kovacs_lymp"])}
    matrices["nearly full"] = nearly_full()
    rows = []
    for name, key, time_limit, target in cells:
        for seed in range(3 if name in matrices else 0):
            seconds, errors, _ = cell(matrices[name], key, time_limit=time_limit, seed=seed)
            row = [name, key, time_limit or "", seed, errors, figure(seconds)]
            rows.append([*row, at_most(errors, target)])
    header = ["data", "k", "time limit", "seed", "errors", "s", "target"]
    yield gpubmf.Table("Dense, noisy data", header, rows)


def best_greedy(X, key, seconds):
    """The best value, and whose it is, of the greedy methods that take at most `seconds`."""
    values = [(math.inf, "")]
    for method in GREEDY.split():
        for side, name in (X, method), (X.T, f"{method}, transposed"):
            orient = {"orient": "columns"} if gpubmf.METHODS[method].orients else {}
            try:
                found = gpubmf.factorize(side, method, time_limit=seconds, **goal_of(key), **orient)
            except gpubmf.TooLargeError:
                continue
            if found.stop_reason != "time limit":
                values.append((value_of(side, key, found), name))
    return min(values)


def against_greedy(data):
    cells = {
        "undercover_heart": ("204", "0.99"),
        "americas_large": ("300", "0.99"),
        "rmplib_plain_medium_01": ("100", "0.95"),
        "rmplib_plain_large_01": ("200", "0.90"),
        "nfs": ("20", "100"),
        "connect": ("20", "0.95"),
    }
    warm_up(data)
    rows = []
    for name in data.available(cells):
        X = data.matrix(name)
        for key in cells[name]:
            (theirs, method), (_, ours, _) = best_greedy(X, key, 0.2), cell(X, key, time_limit=1)
            rows.append([name, key, method, ours, at_most(ours, theirs)])
    header = ["data", "k or coverage", "best greedy method", "search", "target"]
    yield gpubmf.Table("Search in 1 s, against the greedy methods in 0.2 s each", header, rows)


def ratings():
    """A planted matrix of the shape of MovieLens 100K, with nine cells in ten unknown."""
    noise = {"additive": 0.1, "destructive": 0.1}
    X = gpubmf.datasets.planted(943, 1682, 10, density=0.2, **noise).X.to_array()
    hidden = np.random.default_rng(0).random(X.shape) < 0.9
    return gpubmf.as_matrix(X & ~hidden, missing=hidden)


def times(data):
    warm_up(data)
    matrices = {
        name: data.matrix(name) for name in data.available(["dna", "connect", "nfs", "retail"])
    }
    rows = []
    for name, X in (matrices | {"943 x 1,682, 90% unknown": ratings()}).items():
        for key in "20", "0.50":
            seconds, value, _ = cell(X, key)
            limited, value_in_time, _ = cell(X, key, time_limit=1)
            row = [value, figure(seconds), value_in_time, figure(limited), at_most(limited, 2.25)]
            rows.append([name, key, *row])
    header = ["data", "k or coverage", "default effort", "s", "time_limit=1", "s", "target"]
    yield gpubmf.Table("The times of search", header, rows)


def default_effort(data):
    printed = data.reference("printed-tables")
    warm_up(data)
    rows, margins, times, quality = [], [], [], []
    for name in printed["table2"]:
        X = data.matrix(name)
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
