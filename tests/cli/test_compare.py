import sys
from pathlib import Path

import numpy as np
import pytest

import gpubmf
from tests.cases import X5, X6
from tests.cli.test_commands import run  # noqa: F401

MODULE = """
import numpy as np
def first(X, width=1, seed=0):
    return X[:, seed : seed + width], np.eye(X.shape[1])[seed : seed + width]
"""


@pytest.fixture
def command(run, monkeypatch):  # noqa: F811
    Path("mine.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield run
    sys.modules.pop("mine", None)


def lines(result, *names):
    return [tuple(line[name] for name in names) for line in result["runs"]]


def test_a_function_with_options_and_seeds(command):
    result = command("compare x.csv -m mine:first:width=1,2 -m grecond --seeds 2 --json")
    seeded = [(f"first width={width}", seed, width) for width in (1, 2) for seed in (0, 1)]
    assert lines(result, "method", "seed", "k") == [*seeded, ("grecond", None, 4)]
    result = command("compare x.csv -m asso,mine.py:first --time-limit 9 --json")
    assert lines(result, "method", "error") == [("asso", None), ("first", None)]


def test_result_files_for_each_data_set(command):
    for name, X in {"five": X5, "six": X6}.items():
        np.save(f"{name}.npy", X)
        f = gpubmf.factorize(X, k=2)
        np.savetxt(f"{name}_A.txt", f.A, "%d")
        np.savetxt(f"{name}_B.txt", f.B, "%d")
    line = "compare five.npy six.npy -m grecond -k 2 -r theirs={data}_A.txt"
    assert "pass --factor-format dense" in command(line, status=1)
    result = command(f"{line} --factor-format dense --json")
    ours, theirs = result["runs"][2:]
    assert (theirs["method"], theirs["curve"]) == ("theirs", ours["curve"])
    f.save("six.npz")
    assert lines(command("compare six.npy -r six.npz --json"), "method", "k") == [("six.npz", 2)]
    assert "write {data}" in command("compare five.npy six.npy -r five_A.txt", status=1)


def test_a_saved_experiment_grows(command):
    planted = "n=40:m=20:rank=2,3:density=0.3:draws=2"
    first = command(f"compare --planted {planted} -k planted -m grecond --save e.sqlite --json")
    second = command("compare -m mine:first --save e.sqlite --rank-by recovery --json")
    assert lines(second, "data", "seconds")[::2] == lines(first, "data", "seconds")
    assert second["ranks"][0] == {"method": "grecond", "mean rank": 1, "best on": 4}
    assert "mean ± standard" in command("compare --save e.sqlite --rank-by q --latex t.tex")
    assert Path("t.tex").read_text("utf-8").count(r"\toprule") == 6
    assert "run with k='planted'" in command("compare --save e.sqlite -k 2", status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-m absent:first", "No module named 'absent'"),
        ("-m mine:np", "mine:np is not a function"),
        ("-m mine:first:depth=2", "does not take these options"),
        ("-m asso:tau", "NAME:OPTION=VALUE"),
        ("-r absent.npz", "absent.npz"),
        ("--rank-by speed", "unknown measure"),
        ("--save x.csv", "not a saved comparison"),
        ("--save t.tex --latex t.tex", "would both write"),
        ("--planted n=5", "give files or --planted"),
    ],
)
def test_refusals(command, flags, message):
    assert message in command(f"compare x.csv {flags}", status=1)
