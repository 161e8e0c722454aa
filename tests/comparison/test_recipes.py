"""Saved runs are taken up if their entry is the same, and refused if it is not, or may not be."""

import dataclasses
import functools
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import gpubmf
from gpubmf.comparison import version1

X = np.random.default_rng(0).random((20, 10)) < 0.4


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.sqlite"


def closure(k):
    return lambda X: gpubmf.factorize(X, k=k)


def first(X, how_many):
    return gpubmf.factorize(X, k=int(np.sum(how_many)))


class Model:
    def __init__(self, k):
        self.k = k

    def fit(self, X):
        self.found = gpubmf.factorize(X, k=self.k)
        return self.found

    __call__ = fit


@dataclasses.dataclass(frozen=True, slots=True)
class Wrapper:
    inner: object

    def __call__(self, X):
        return self.inner(X)


def decorated(k):
    @functools.wraps(gpubmf.factorize)
    def limited(X, **options):
        return gpubmf.factorize(X, k=k)

    return limited


def script(text):
    """A maker of `mine` as a notebook has it, among its global variables."""

    def make(k):
        names = {"__name__": "__main__"}
        exec(f"import functools, gpubmf, numba\n{text}".replace("NUMBER", str(k)), names)
        return names["mine"]

    return make


CALLS_HELPER = "\ndef mine(X): return gpubmf.factorize(X, k=helper())"
IN_A_MODULE = """
utils = type(functools)("utils")
utils.depth = NUMBER
def mine(X): return [gpubmf.factorize(X, k=utils.depth) for _ in range(1)][0]
"""
IN_A_CLASS = """
class Base:
    @property
    def k(self): return NUMBER
class Mine(Base):
    def __call__(self, X): return gpubmf.factorize(X, k=self.k)
mine = Mine()
"""


def fixed(k, wrap):
    return "search", {"fixed": wrap(np.eye(10, dtype=bool)[[k]]), "effort": 0.001, "k": 2}


MAKERS = {
    "closure": closure,
    "object": Model,
    "method": lambda k: Model(k).fit,
    "closure in an object": lambda k: Wrapper(closure(k)),
    "decorator": decorated,
    "partial": lambda k: functools.partial(first, how_many=k),
    "long series": lambda k: (first, {"how_many": pd.Series([0] * 99 + [k] + [0] * 99)}),
    "global": script("K = {'k': NUMBER}\ndef mine(X): return gpubmf.factorize(X, **K)"),
    "helper": script("def helper(n=2): return helper(n - 1) if n else NUMBER" + CALLS_HELPER),
    "cached helper": script("@functools.cache\ndef helper(): return NUMBER" + CALLS_HELPER),
    "compiled helper": script("@numba.njit\ndef helper(): return NUMBER" + CALLS_HELPER),
    "module": script(IN_A_MODULE),
    "base class": script(IN_A_CLASS),
    "fixed matrix": lambda k: fixed(k, gpubmf.as_matrix),
    "fixed frame": lambda k: fixed(k, pd.DataFrame),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_the_same_entry_is_taken_up_and_another_is_refused(path, kind):
    make = MAKERS[kind]
    entry = make(1)
    run = gpubmf.compare(X, {"mine": entry}, save=path)["mine"]
    assert run.finished
    for same in entry, make(1):
        assert gpubmf.compare(X, {"mine": same}, save=path)["mine"].seconds == run.seconds
    with pytest.raises(gpubmf.InputError, match="mine has changed"):
        gpubmf.compare(X, {"mine": make(5)}, save=path)


def test_an_object_may_store_its_fit_but_not_be_changed():
    model = Model(1)
    c = gpubmf.compare({"a": X}, {"mine": model}).add(data={"b": X.T})
    assert [run.factorization.k for run in c] == [1, 1]
    model.k = 5
    assert c.add(["asso"]).methods == ["mine", "asso"]
    with pytest.raises(gpubmf.InputError, match="mine has changed"):
        c.add(data={"c": ~X})


def test_an_entry_that_cannot_be_told_from_another_runs_but_is_not_taken_up(path):
    model = Model(1)
    model.lock = threading.Lock()
    c = gpubmf.compare(X, {"mine": model}, save=path)
    assert [run.finished for run in c.add(["asso"], save=path)] == [True, True]
    with pytest.raises(gpubmf.InputError, match=r"cannot tell whether mine is the same.*lock"):
        gpubmf.compare(X, {"mine": model}, save=path)
    assert gpubmf.compare(X, {"mine": model}, save=path, again="mine")["mine"].finished


SCRIPT = """
import dataclasses, enum, logging, gpubmf, numpy as np, pandas as pd
from scipy.linalg import svd
from sklearn.decomposition import NMF
from gpubmf import factorize
from gpubmf.comparison.recipes import recipe_of
LOG, WORDS, Side = logging.getLogger("mine"), {"a", "b", "c"}, enum.Enum("Side", "rows columns")
@dataclasses.dataclass
class Mine:
    parts: object
    def __call__(self, X):
        return LOG, WORDS, svd, factorize, Side.rows, self.parts in {"x", "y", "z"}
parts = NMF(3), np.random.default_rng(1), pd.DataFrame(np.eye(2), ["u", "v"]), np.mean, np.add
print(recipe_of((Mine(parts), {})))
"""


def test_a_recipe_is_the_same_in_every_process():
    def recipe(seed, code):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    assert recipe("1", SCRIPT) == recipe("2", f"# It has moved down a line.\n{SCRIPT}")


def test_version_1_is_trusted_only_where_its_recipe_saw_all(path):
    def loose(X, **options):
        return gpubmf.factorize(X, **options)

    assert version1.recipe_of(("asso", {"tau": 0.5}), {"k"}) == "f5dd0aafaa7bd86c"
    plain = first, {"how_many": 2}
    run = gpubmf.compare(X, {"mine": plain}, k=3, save=path)["mine"]
    with closing(sqlite3.connect(path)) as database, database:
        old = version1.recipe_of(plain, {"k"})
        database.execute("UPDATE runs SET about = replace(about, ?, ?)", [run.recipe, old])
        for table in "limits", "seeds", "methods", "data", "bounds", "runs":
            database.execute(f"ALTER TABLE {table} DROP COLUMN checksum")
        database.execute("PRAGMA user_version = 1")
    for unseen in closure(2), Model(2), loose, fixed(2, gpubmf.as_matrix):
        with pytest.raises(gpubmf.InputError, match=r"cannot tell.*an older release"):
            gpubmf.compare(X, {"mine": unseen}, k=3, save=path)
    gpubmf.compare(X, {"mine": plain}, k=3, save=path)
    taken_up = gpubmf.load(path)["mine"]
    assert (taken_up.seconds, taken_up.recipe) == (run.seconds, run.recipe)
