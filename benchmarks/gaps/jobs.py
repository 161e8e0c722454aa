"""The jobs of the suite, each with a check of its result."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import gpubmf
from benchmarks.gaps.subject import K, command, cover_of, ones_of
from gpubmf.sklearn import BMF

BRIEF = {"effort": 0.1}
MOST_COLUMNS, MOST_FACTORS_PER_ROW = 8, 2
LIMITS = {"max_columns": MOST_COLUMNS, "max_factors_per_row": MOST_FACTORS_PER_ROW}
TEXT_CELLS, WORKBOOK_CELLS, WORKBOOK_COLUMNS = 300_000, 10_000, 1_000


class Job(NamedTuple):
    name: str
    run: Callable[[], object]
    is_right: Callable[[object], bool]


def keeps_limits(f):
    per_row = f.A.sum(axis=1).max(initial=0)
    return f.B.sum(axis=1).max(initial=0) <= MOST_COLUMNS and per_row <= MOST_FACTORS_PER_ROW


def methods(s):
    def job(name, method, is_right, **options):
        return Job(name, lambda: gpubmf.factorize(s.fresh(), method, k=K, **options), is_right)

    for name, method in gpubmf.METHODS.items():
        if name != "grecon":
            options = BRIEF if "effort" in method.defaults else {}
            yield job(name, name, partial(s.is_sound, covers_zeros=method.covers_zeros), **options)

    def is_limited(f):
        return s.is_sound(f) and keeps_limits(f)

    def has_fixed(f):
        return s.is_sound(f) and np.array_equal(f.B[:2], s.found.B[:2])

    roles = {"overcover": False, "w_factor": 0.1, "w_row": 0.1, "w_column": 0.1}
    yield job("search, limits", "search", is_limited, **LIMITS, **BRIEF)
    yield job("search, size", "search", partial(s.is_sound, covers_zeros=False), **roles, **BRIEF)
    yield job("search, fixed", "search", has_fixed, fixed=s.found[:2], **BRIEF)
    yield job("search, start", "search", lambda f: s.error_of(f) <= s.error, start=s.found, **BRIEF)
    yield Job(
        "boolean_rank",
        lambda: gpubmf.boolean_rank(s.fresh(), effort=0.02),
        lambda r: r.lower <= r.upper == r.factorization.k and not s.error_of(r.factorization),
    )
    yield Job(
        "posterior",
        lambda: gpubmf.posterior(s.fresh(), K, **BRIEF),
        lambda p: s.is_sound(p.factorization) and all(0 <= rate <= 1 for rate in p.rates),
    )


def measures(s):
    found, cover = s.found, cover_of(s.found)

    def job(name, is_right):
        return Job(name, lambda: getattr(gpubmf, name)(s.fresh(), found), is_right)

    def has_the_cover(f):
        return np.array_equal(cover_of(f), cover)

    yield Job("one pass", lambda: np.count_nonzero(s.cells), lambda ones: ones == s.ones)
    yield Job("as_matrix", lambda: gpubmf.as_matrix(s.cells), lambda X: ones_of(X.rows) == s.ones)
    yield Job(
        "boolean_product",
        lambda: gpubmf.boolean_product(found.A, found.B),
        lambda product: np.count_nonzero(product) == ones_of(cover),
    )
    yield job("assess", lambda a: a.errors[-1] == s.error)
    yield job("interpret", lambda i: i.gain.sum() == s.ones - s.error)
    yield job("reorder", has_the_cover)
    yield job("prune", has_the_cover)
    yield job("enlarge", lambda f: s.is_sound(f, covers_zeros=False) and s.error_of(f) <= s.error)
    yield job("residuals", lambda both: [part.count() for part in both] == [s.error, 0])
    yield job("choose_k", lambda k: 0 <= k <= found.k)
    yield Job(
        "assess_many, 20",
        lambda: gpubmf.assess_many(s.fresh(), [found] * 20),
        lambda scores: [a.errors[-1] for a in scores] == [s.error] * 20,
    )
    yield Job("describe", lambda: gpubmf.describe(s.fresh()), lambda d: d.ones == s.ones)
    yield Job("changes", lambda: gpubmf.changes(found, found), lambda c: len(c.factors) == found.k)
    yield Job(
        "recovery", lambda: gpubmf.recovery(found, found), lambda r: (r.similarity == 1).all()
    )
    for rule in "contain", "regress":
        yield Job(
            f"transform, {rule}",
            partial(lambda rule: found.transform(s.fresh(), rule=rule), rule),
            lambda A: s.is_sound(gpubmf.Factorization.from_matrices(A, found.B)),
        )
    yield Job(
        "compare, 2 methods",
        lambda: gpubmf.compare(s.fresh(), ["naivecol", "panda"], k=K),
        lambda c: s.error_of(c["naivecol"].factorization) == s.error,
    )
    model = BMF(K, **BRIEF)
    yield Job(
        "BMF.fit_transform",
        lambda: model.fit_transform(s.cells),
        lambda features: features.shape == (len(s.cells), len(model.components_)),
    )


def files(s):
    cells, found, folder = s.top_rows(TEXT_CELLS), s.found, s.folder

    def is_the_same(X, expected=cells):
        return np.array_equal(X.to_array(), expected)

    def has_the_ones(X):
        return X.count() == np.count_nonzero(cells)

    def written_and_read(name, **options):
        gpubmf.write(cells, folder / name, **options)
        return gpubmf.read(folder / name, **options)

    for name in "X.csv", "X.csv.gz", "X.csv.zip", "X.mtx":
        yield Job(f"write and read {name[1:]}", partial(written_and_read, name), is_the_same)
    yield Job(
        "write and read pairs", partial(written_and_read, "X.tsv", format="pairs"), has_the_ones
    )

    lines = (" ".join(map(str, np.flatnonzero(row))) for row in cells)
    (folder / "X.dat").write_text("\n".join(lines) + "\n")
    yield Job("read FIMI", lambda: gpubmf.read(folder / "X.dat", format="fimi"), has_the_ones)
    pairs = pd.DataFrame(np.argwhere(cells), columns=["user", "permission"])
    pairs.to_parquet(folder / "X.parquet")
    yield Job("read pairs in Parquet", lambda: gpubmf.read(folder / "X.parquet"), has_the_ones)
    corner = cells[:, :WORKBOOK_COLUMNS]
    corner = corner[: WORKBOOK_CELLS * s.scale // corner.shape[1]]
    pd.DataFrame(corner.astype(int)).add_prefix("c").to_excel(folder / "X.xlsx", index=False)
    yield Job(
        "read .xlsx", lambda: gpubmf.read(folder / "X.xlsx"), partial(is_the_same, expected=corner)
    )

    def saved_and_loaded():
        found.save(folder / "again.npz")
        return gpubmf.load(folder / "again.npz")

    yield Job("save and load", saved_and_loaded, lambda f: s.error_of(f) == s.error)


def commands(s):
    result = s.folder / "result.npz"

    def factorize(*words):
        command("factorize", s.file, "-k", K, "--save", result, *words)
        return gpubmf.load(result)

    limits = ["--max-columns", MOST_COLUMNS, "--max-factors-per-row", MOST_FACTORS_PER_ROW]
    with_limits = partial(factorize, "-m", "search", "--effort", BRIEF["effort"], *limits)
    with_report = partial(factorize, "-m", "naivecol", "--report", s.folder / "report.html")
    yield Job("command factorize", factorize, partial(s.is_sound, covers_zeros=False))
    yield Job("command factorize, limits", with_limits, lambda f: s.is_sound(f) and keeps_limits(f))
    yield Job("command factorize, report", with_report, lambda f: s.error_of(f) == s.error)
    yield Job(
        "command assess",
        lambda: command("assess", s.file, s.saved),
        lambda answer: answer["ranking"][0]["errors"] == s.error,
    )
    yield Job(
        "command doctor",
        lambda: command("doctor"),
        lambda answer: answer["machine"]["gpubmf"] == gpubmf.__version__,
    )


def jobs(subject):
    for group in measures, methods, files, commands:
        yield from group(subject)
