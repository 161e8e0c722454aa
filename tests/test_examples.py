import runpy
import sys
from pathlib import Path

import matplotlib as mpl
import pytest

import gpubmf

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    mpl.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example"])
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_role_mining(run):
    result = run("role_mining")
    X, roles = result["X"], gpubmf.load("roles/this_month")
    scores = gpubmf.assess(X, roles)
    assert scores.coverage[-1] >= 0.99
    assert scores.overcover[-1] == 0
    assert gpubmf.read("roles/leftover.csv").count() == scores.errors[-1]
    assert roles.names[:10] == result["in_use"].row_labels
    assert roles.A.sum(axis=1).max() <= 3
    assert result["changes"].counts["kept"] >= 0.95 * roles.k


def test_new_algorithm(run):
    result = run("new_algorithm")["result"]
    assert sum(entry.finished for entry in result) == 15 * (3 + 3)
    assert r"random\_rows" in Path("tables.tex").read_text("utf-8")
    assert Path("ranks.png").read_bytes().startswith(b"\x89PNG")


def test_features(run):
    result = run("features")
    assert result["best"].n_components_ > 2
    assert result["accuracy"].gain > 0.1


def test_ratings(run):
    assert run("ratings")["accuracy"] > 0.85
    assert gpubmf.load("tastes.npz").k == 4


def test_gene_counts(run):
    result = run("gene_counts")
    assert result["programmes"].k == 8
    assert gpubmf.recovery(result["programmes"], result["truth"]).score > 0.97
    assert gpubmf.load("programmes.npz").factors[0].columns[0].startswith("GENE")
