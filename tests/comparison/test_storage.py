"""Saving a comparison, going on with it, and adding to it."""

import datetime
import gzip
import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpubmf
from tests.cases import X5, X6

CALLS = []


def columns(X, seed=0):
    CALLS.append((X.shape, seed))
    return X, np.eye(X.shape[1])


@pytest.fixture
def path(tmp_path):
    CALLS.clear()
    return tmp_path / "runs.sqlite"


def test_all_comes_back(path):
    labelled = pd.DataFrame(X5, list("abcde"), [datetime.date(2020, 1, d) for d in range(1, 6)])
    draws = gpubmf.datasets.family(20, 10, [2, 3], density=0.4, draws=2)
    data = {"'; DROP TABLE runs": labelled, (1, 2): X6, "planted": draws}
    methods = ["grecond", ("search", {"effort": np.float64(0.001)}), lambda X: 1 / 0]
    c = gpubmf.compare(data, methods, k=4, seeds=[2**70, 1], missing={(1, 2): X6[::-1] & ~X6})
    c.save(path)
    loaded = gpubmf.load(path)
    assert loaded.records() == c.records()
    assert loaded.to_latex() == c.to_latex()
    assert all(loaded.plan.data[name].equals(one) for name, one in c.plan.data.items())
    factors = [list(each.runs[0].factorization.factors) for each in (c, loaded)]
    assert factors[0] == factors[1]
    assert pickle.loads(pickle.dumps(c)).records() == c.records()
    gpubmf.compare(X5, "asso", rank=True).save(path)
    assert (gpubmf.load(path).methods, gpubmf.load(path).lower_bounds) == (["asso"], {"data": 4})


def test_only_what_is_new_is_run(path):
    gpubmf.compare({"five": X5}, [columns, "asso"], k=3, save=path)
    first = gpubmf.load(path)
    c = first.add(["grecond", columns], data={"six": X6}, seeds=range(2), save=path)
    assert [(X5.shape, 0), (X5.shape, 1), (X6.shape, 0), (X6.shape, 1)] == CALLS
    assert c["five", "asso"].seconds == first["asso"].seconds
    assert (len(first), len(c), c["six", "asso"].assessment.k) == (2, 8, 3)
    assert gpubmf.load(path).records() == c.records()
    assert gpubmf.compare({"six": X6}, [columns], k=3, save=path).records() == c.records()
    assert len(CALLS) == 4


def test_a_function_that_is_not_at_hand_leaves_a_gap(path):
    gpubmf.compare({"a": X5, "b": X6}, [columns, "grecond"]).save(path)
    c = gpubmf.load(path).add(data={"c": X5})
    assert c.table("k").rows[2] == ["c", "", 4]
    assert "on 2 data sets" in repr(c.ranks())


KILLED = """
import os, gpubmf, numpy as np
def dies(X):
    return (X, np.eye(len(X))) if len(X) < 3 or "SPARED" in os.environ else os._exit(9)
c = gpubmf.compare({2: np.eye(2), 3: np.eye(3)}, ["grecond", dies, "asso"], save="runs.sqlite")
"""


def test_a_killed_run_loses_only_the_entry_in_progress(path, monkeypatch):
    environment = os.environ | {"PYTHONPATH": str(Path(gpubmf.__file__).parent.parent)}
    assert subprocess.call([sys.executable, "-c", KILLED], cwd=path.parent, env=environment) == 9
    kept = gpubmf.load(path)
    assert len(kept) == 4
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("SPARED", "")
    exec(KILLED, names := {})
    assert [run.finished for run in names["c"]] == [True] * 6
    assert [run.seconds for run in names["c"]][:4] == [run.seconds for run in kept]


def test_failed_runs_and_given_factors_are_done_again(path):
    f = gpubmf.factorize(X5)
    gpubmf.compare(X5, {"mine": lambda X: 1 / 0, "given": f[:1]}, save=path)
    assert gpubmf.compare(X5, [], save=path)["mine"].error
    gpubmf.compare(X5, {"mine": columns, "given": f[:2]}, save=path)
    assert [run.assessment.k for run in gpubmf.load(path)] == [5, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 2}, "was run with k=3, not with k=2"),
        ({"X": X6}, "another matrix named data"),
        ({"methods": {"mine": lambda X: (X[:, :2], np.eye(5)[:2])}}, "mine has changed"),
        ({"methods": {"asso": ("asso", {"tau": 0.5})}}, "asso has changed"),
        ({"methods": {"asso": gpubmf.Factorization.from_matrices(X5, X5)}}, "asso has changed"),
        ({"again": "mine"}, "not among the methods given"),
    ],
)
def test_unlike_runs_are_not_mixed_and_none_is_lost(path, change, message):
    mine = {"mine": lambda X: (X[:, :1], np.eye(5)[:1]), "asso": "asso"}
    gpubmf.compare(X5, mine, k=3, save=path)
    before = path.read_bytes()
    with pytest.raises(gpubmf.InputError, match=message):
        gpubmf.compare(**{"X": X5, "methods": [], "k": 3, "save": path} | change)
    assert path.read_bytes() == before


def test_again_replaces_the_runs_of_one_method(path):
    gpubmf.compare(X5, {"mine": columns, "other": columns}, seeds=range(2), save=path)
    gpubmf.compare(X5, {"mine": "grecond"}, again="mine", save=path)
    runs = [(run.method, run.assessment.k) for run in gpubmf.load(path)]
    assert (runs, len(CALLS)) == ([("mine", 4), ("other", 5), ("other", 5)], 4)


def test_no_other_file_is_touched(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE runs (miles)")
    before = path.read_bytes()
    with pytest.raises(gpubmf.InputError, match="is not a saved comparison"):
        gpubmf.compare(X5, [columns], save=path)
    with pytest.raises(gpubmf.InputError, match="is not a saved comparison"):
        gpubmf.compare(X5, ["asso"]).save(path)
    with pytest.raises(gpubmf.InputError, match="there is no folder"):
        gpubmf.compare(X5, [columns], save=path.parent / "absent" / "runs")
    assert (path.read_bytes(), CALLS) == (before, [])


def test_damage_and_newer_formats_are_named(path):
    gpubmf.compare(X5, ["asso"], save=path)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(gpubmf.InputError, match="is not a whole saved comparison"):
        gpubmf.load(path)
    path.write_bytes(whole)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(gpubmf.InputError, match="needs a newer gpubmf"):
        gpubmf.compare(X5, ["asso"]).save(path)
    with pytest.raises(gpubmf.InputError, match="needs a newer gpubmf"):
        gpubmf.load(path)


def test_data_on_a_card_are_saved_and_taken_up_again(cupy, path):
    first = gpubmf.compare({"five": cupy.asarray(X5)}, ["grecond"], save=path, device="cuda")
    planted = gpubmf.datasets.planted(30, 20, 2, density=0.4)
    data = {"five": cupy.asarray(X5), "planted": planted}
    c = gpubmf.compare(data, ["grecond"], save=path, device="cuda")
    assert c["five", "grecond"].seconds == first["grecond"].seconds
    assert isinstance(c["five", "grecond"].factorization.A, cupy.ndarray)
    assert c["planted", "grecond"].recovery == 1


def unpack(version, path):
    packed = Path(__file__).with_name(f"version{version}.sqlite.gz")
    path.write_bytes(gzip.decompress(packed.read_bytes()))


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens(path, version):
    unpack(version, path)
    c = gpubmf.load(path)
    assert c["five", "grecond"].assessment.errors.tolist() == [14, 6, 2]
    assert c["five", "grecond"].factorization.factors[0].columns == (1, 2)
    assert [row[0] for row in c.add(["asso"]).table("k").rows] == ["five", "planted rank=2"]


def test_a_file_of_format_1_goes_on_in_the_new_format(path):
    unpack(1, path)
    before = gpubmf.load(path)
    before.add(["grecond", "asso"], save=path)
    kept = [record for record in gpubmf.load(path).records() if record["method"] != "asso"]
    assert [r["seconds"] for r in kept] == [r["seconds"] for r in before.records()]
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_damaged_scores_of_format_1_are_noticed(path):
    unpack(1, path)
    whole = path.read_bytes()
    for old, new in (b'"assessment": [[14', b'"assessment": [[15'), (b'y": 1.0', b'y": 0.0'):
        path.write_bytes(whole.replace(old, new))
        with pytest.raises(gpubmf.InputError, match="do not fit its factors"):
            gpubmf.load(path)


def test_a_flipped_bit_is_refused_or_changes_nothing(path):
    def contents(c):
        factors = [list(run.factorization.factors) for run in c]
        data = [(one.X.to_pairs(), one.X.missing) for one in c.plan.data.values()]
        return c.records(), c.lower_bounds, c.plan[1:], factors, data

    X = pd.DataFrame(X5, list("abcde"))
    expected = contents(gpubmf.compare(X, ["asso"], k=3, seeds=[7], rank=True, save=path))
    whole, refused = path.read_bytes(), 0
    places = np.flatnonzero(np.frombuffer(whole, np.uint8))[::5].tolist()
    for at in places:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert contents(gpubmf.load(path)) == expected
        except gpubmf.InputError:
            refused += 1
    assert refused > len(places) / 2
