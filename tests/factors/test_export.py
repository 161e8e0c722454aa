"""Exported folders, and the other files that `load` opens."""

import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

import gpubmf
from tests.cases import X5, rectangles
from tests.factors.cases import FRAME, described

both_formats = pytest.mark.parametrize("format", ["dense", "pairs"])
GRANTS = pd.DataFrame(X5, list("abcde"), ["v", "column", "x", "y", "=z"])


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def roles():
    """Named factors: one without rows, one without columns, one without either."""
    names = ["row", "=admin", "nobody", "nothing", "void"]
    A = pd.DataFrame([[1, 0, 0, 1, 0], [0] * 5, [0, 1, 0, 0, 0]], ["row", "bo", "cy"], names)
    B = pd.DataFrame([[0, 0, 1], [1, 0, 1], [1, 0, 0], [0] * 3, [0] * 3], names, [7, 8, 9])
    found = gpubmf.Factorization.from_matrices(A, B)
    return dataclasses.replace(found, rule="contain", objective=gpubmf.Objective(w_minus=4))


@both_formats
@pytest.mark.parametrize("k", [0, 1, 4])
@pytest.mark.parametrize(
    "X",
    [
        FRAME,
        GRANTS,
        np.pad(X5, 1),
        pd.DataFrame(np.pad(X5, 1)),
        pd.DataFrame(X5, pd.date_range("2020", periods=5), [" a", "e\u0301", 1.5, None, -1]),
        pd.DataFrame(
            X5, ["a,b", 'say "x"', "#1", "0", "total"], pd.period_range("2020", periods=5)
        ),
        pd.DataFrame(X5, ["", "a", "a ", "'", "two\nlines"], ["factor", "row", "?", "1", "0"]),
        np.zeros((0, 3)),
        np.zeros((3, 0)),
    ],
)
def test_an_export_opens_whole(tmp_path, format, k, X):
    found = gpubmf.factorize(X, "asso", k=k, w_plus=2)
    found.export(tmp_path, format=format)
    assert described(gpubmf.load(tmp_path)) == described(found)


@both_formats
def test_names_rule_weights_and_empty_factors_are_kept(tmp_path, format):
    roles().export(tmp_path, format=format)
    A, B = tmp_path / "A.csv", tmp_path / "B.csv"
    for paths in [tmp_path], [A], [A, B]:
        assert described(gpubmf.load(*paths)) == described(roles())


def test_an_export_from_any_device(backend, tmp_path):
    found = gpubmf.factorize(backend(X5))
    found.export(tmp_path)
    assert described(gpubmf.load(tmp_path)) == described(found)


def test_exported_roles_grant_nothing_more(tmp_path):
    X = gpubmf.datasets.planted(60, 40, 5, density=0.3).X.to_array()
    gpubmf.factorize(X).export(tmp_path)
    found = gpubmf.load(tmp_path)
    new = X & (np.random.default_rng(0).random(X.shape) > 0.05)
    assert not (found.inverse_transform(found.transform(new)) & ~new).any()


def test_only_tables_can_hold_a_label_twice(tmp_path):
    found = gpubmf.factorize(pd.DataFrame(X5, list("aabbc")))
    with pytest.raises(gpubmf.InputError, match="label 'a'"):
        found.export(tmp_path, format="pairs")
    found.export(tmp_path)
    assert described(gpubmf.load(tmp_path)) == described(found)


def test_edited_pairs_are_read_as_edited(tmp_path):
    gpubmf.factorize(GRANTS, k=3).export(tmp_path, format="pairs")
    (tmp_path / "A.csv").write_text("row;factor\nnew;staff\nb;factor1\na;staff\n")
    (tmp_path / "B.csv").write_text("factor;column\nstaff;y\nfactor1;v\n")
    found = gpubmf.load(tmp_path)
    assert (found.names, found.rule, found.shape) == (("factor1", "staff"), "contain", (6, 5))
    assert list(found.factors) == [(("b",), ("v",)), (("a", "new"), ("y",))]


def test_sorted_tables_of_unlabelled_data_keep_their_positions(tmp_path):
    found = gpubmf.factorize(X5)
    found.export(tmp_path)
    table = pd.read_csv(tmp_path / "A.csv", index_col=0)
    table.iloc[::-1, ::-1].to_csv(tmp_path / "A.csv")
    assert described(gpubmf.load(tmp_path)) == described(found)


@pytest.mark.parametrize(
    ("A", "B", "errors"),
    [
        (
            ",factor0,factor1 a,1,0 b,1,0 c,1,0 d,1,1 e,0,1",
            ",v,column,x,y,'=z factor0,0,1,1,0,0 factor1,0,0,0,1,1",
            [14, 6, 2],
        ),
        (
            "row,factor a,factor0 b,factor0 c,factor0 d,factor0 d,factor1 e,factor1",
            "factor,column factor0,column factor0,x factor1,y factor1,'=z",
            [14, 6, 2],
        ),
        ('"" a b c d e', ",v,column,x,y,'=z", [14]),
        ("row,factor", "factor,column", [14]),
    ],
)
def test_an_export_without_a_header_opens(tmp_path, A, B, errors):
    """These are the bytes that version 0.1 wrote, with a space for each line break."""
    for name, lines in ("A.csv", A), ("B.csv", B):
        (tmp_path / name).write_bytes(f"{lines} ".replace(" ", "\r\n").encode("utf-8-sig"))
    assert gpubmf.assess(GRANTS, gpubmf.load(tmp_path)).errors.tolist() == errors


def test_numbered_pairs_without_a_header_are_positions(tmp_path):
    X = np.array([[0, 0, 1], [0, 0, 0], [1, 1, 0]])
    (tmp_path / "A.csv").write_text("row,factor\n2,f\n0,g\n", "utf-8-sig")
    (tmp_path / "B.csv").write_text("factor,column\ng,2\nf,1\nf,0\n", "utf-8-sig")
    found = gpubmf.load(tmp_path)
    assert gpubmf.assess(X, found).errors[-1] == 0
    np.testing.assert_array_equal(found.inverse_transform(found.transform(X)), X)


def test_a_damaged_header_is_an_input_error(tmp_path):
    roles().export(tmp_path)
    whole = (tmp_path / "gpubmf.json").read_text()
    for text in whole[:50], "[]", whole.replace("contain", "guess"), whole.replace(": 4", ": -4"):
        (tmp_path / "gpubmf.json").write_text(text)
        with pytest.raises(gpubmf.InputError, match=r"gpubmf\.json is not a whole header"):
            gpubmf.load(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "user,role\nann,r1\nbob,NULL\n",
        "user,role,since\nann,r1,2020\nbob,r2,2021\n",
        "0.5,0.25,1\n0,1,0.75\n",
        "user,role\nann,r1|r2\nbob,r1|r3\ncyd,r2|r3\n",
        "wer,was\nann,r1\nbob,r2\n",
    ],
)
def test_an_error_in_another_tools_factors_names_no_option_that_load_lacks(tmp_path, text):
    A, B = tmp_path / "A.csv", tmp_path / "B.csv"
    A.write_text(text)
    B.write_text("row,column\nr1,read\nr2,write\n")
    with pytest.raises(gpubmf.InputError, match="under the heading row,column") as caught:
        gpubmf.load(A, B)
    assert set(re.findall(r"(\w+)=", str(caught.value))) <= {"format"}
    A.write_text("row,column\nann,r1\nbob,r2\n")
    assert gpubmf.load(A, B).k == 2


def test_load_opens_the_files_of_other_tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = gpubmf.factorize(X5)
    Path("one").mkdir()
    np.savez("one/both.npz", A=found.A, B=found.B)
    scipy.io.savemat("both.mat", {"A": found.A, "B": found.B})
    for side, cells in ("A", found.A), ("B", found.B):
        np.savetxt(f"run_{side}.txt", cells, "%d")
    np.save("left.npy", found.A)
    np.save("right.npy", found.B)
    for paths in ["one/both.npz"], ["one"], ["both.mat"], ["left.npy", "right.npy"]:
        assert rectangles(gpubmf.load(*paths)) == rectangles(found)
    assert rectangles(gpubmf.load("run_B.txt", format="dense")) == rectangles(found)
    with pytest.raises(gpubmf.InputError, match="holds 3 factorizations; name one"):
        gpubmf.load(".")
    with pytest.raises(gpubmf.InputError, match="no file pairs with it"):
        gpubmf.load("left.npy")
    with pytest.raises(FileNotFoundError):
        gpubmf.load("nowhere.npz")


def test_saved_results_named_a_and_b_are_no_pair(tmp_path):
    gpubmf.factorize(X5, k=1).save(tmp_path / "a")
    gpubmf.factorize(X5, k=2).save(tmp_path / "b")
    assert [gpubmf.load(tmp_path / name).k for name in "ab"] == [1, 2]


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
@pytest.mark.parametrize("folder", [".", "new/deeper"])
def test_a_failed_export_changes_nothing(tmp_path, folder):
    import resource

    old = gpubmf.factorize(gpubmf.datasets.planted(30, 3000, 6, density=0.3).X, k=6)
    old.export(tmp_path)
    before, other = contents(tmp_path), old[::-1]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1500, limits[1]))  # A.csv fits, B.csv does not.
    try:
        with pytest.raises(OSError, match="too large"):
            other.export(tmp_path / folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", ["dense", "pairs"])
def test_headings_survive_saving_and_exporting(tmp_path, format):
    (tmp_path / "grants.csv").write_text("Wer;=Was\nann;read\nann;write\nbo;read\n")
    gpubmf.factorize(gpubmf.read(tmp_path / "grants.csv", header=True)).save(tmp_path / "f.npz")
    gpubmf.load(tmp_path / "f.npz").export(tmp_path / "out", format=format)
    f = gpubmf.load(tmp_path / "out")
    assert (f.packed_A.headings[0], f.packed_B.headings[1]) == ("Wer", "=Was")
    if format == "pairs":
        firsts = [(tmp_path / "out" / f"{side}.csv").read_text("utf-8-sig") for side in "AB"]
        assert [text.split()[0] for text in firsts] == ["Wer,factor", "factor,'=Was"]


def test_pair_lists_leave_out_what_no_factor_has(tmp_path):
    f = gpubmf.factorize([[0, 0, 0], [1, 0, 1]]).called("role")
    f.export(tmp_path, format="pairs")
    assert (tmp_path / "A.csv").read_text("utf-8-sig").split() == ["row,role", "1,role0"]
    assert (tmp_path / "B.csv").read_text("utf-8-sig").split()[1:] == ["role0,0", "role0,2"]
    back = gpubmf.load(tmp_path)
    assert (back.packed_A, back.packed_B, back.names) == (f.packed_A, f.packed_B, ("role0",))
    assert back.packed_B.headings[0] == "role"


def rename(folder, old, new):
    for path in folder.glob("*.csv"):
        path.write_bytes(path.read_bytes().replace(old, new))


@both_formats
@pytest.mark.parametrize("edit", [(b"factor0", b"Approved"), (b"\ne,", b"\nzed,")])
def test_an_edited_export_is_replaced_only_on_request(tmp_path, format, edit):
    found = gpubmf.factorize(GRANTS)
    found.export(tmp_path, format=format)
    rename(tmp_path, *edit)
    before = contents(tmp_path)
    with pytest.raises(gpubmf.InputError, match="its changes would be lost"):
        found.export(tmp_path)
    assert contents(tmp_path) == before
    found.export(tmp_path, overwrite=True)
    assert described(gpubmf.load(tmp_path)) == described(found)


@both_formats
@pytest.mark.parametrize("word", [None, "role"])
def test_a_rename_shows_in_an_export_without_checksums(tmp_path, format, word):
    def export_as_before():
        found.export(tmp_path, format=format)
        header = json.loads((tmp_path / "gpubmf.json").read_text())
        del header["sha256"]
        (tmp_path / "gpubmf.json").write_text(json.dumps(header))

    found = gpubmf.factorize(GRANTS).called(word) if word else gpubmf.factorize(GRANTS)
    export_as_before()
    export_as_before()
    rename(tmp_path, found.names[0].encode(), b"Approved")
    with pytest.raises(gpubmf.InputError, match="its changes would be lost"):
        found.export(tmp_path)


def test_another_table_of_that_name_is_not_replaced(tmp_path):
    (tmp_path / "B.csv").write_text("mine")
    with pytest.raises(gpubmf.InputError, match=r"B\.csv is not as gpubmf exported it"):
        gpubmf.factorize(X5).export(tmp_path)


KILLED = """
import itertools, os, pathlib, sys, gpubmf
found, calls, rename = gpubmf.load(sys.argv[1])[::-1], itertools.count(), pathlib.Path.replace
def replace(source, target):
    rename(source, target)
    if {source.name, target.name} & {"A.csv", "B.csv", "gpubmf.json"}:
        if next(calls) == int(sys.argv[2]):
            os._exit(9)
pathlib.Path.replace = replace
found.export(sys.argv[1])
"""


@pytest.mark.parametrize("renames", [0, 3, 5])
def test_the_next_export_leaves_nothing_of_a_killed_one(tmp_path, renames):
    found = gpubmf.factorize(GRANTS)
    found.export(tmp_path)
    before = contents(tmp_path)
    assert subprocess.call([sys.executable, "-c", KILLED, tmp_path, str(renames)]) == 9
    found.export(tmp_path)
    assert contents(tmp_path) == before
