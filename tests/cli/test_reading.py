"""The flags that say how to read a file, and the line that says how it was read."""

import json
import sys
from pathlib import Path

import pytest

import gpubmf
from gpubmf.cli import main
from gpubmf.cli.terminal import as_flags


@pytest.fixture
def describe(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def describe(text, *flags):
        Path("x.csv").write_text(text)
        with pytest.raises(SystemExit):
            main(["describe", "x.csv", "--json", *flags])
        out, err = capsys.readouterr()
        return out and json.loads(out)[0]["ones"], err

    return describe


@pytest.mark.parametrize("on_terminal", [False, True])
def test_a_command_says_how_it_read_the_file(describe, monkeypatch, on_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    flags = "--fields", "u,i,stars", "--threshold", "3", "--delimiter", "::"
    assert describe("u::i::stars\na::r::4\nb::r::2\n", *flags) == (
        1,
        "x.csv: read as pairs, separated by '::', with a header, rows from 'u', columns from 'i', "
        "values from 'stars', values above 3.0 as 1\n",
    )


@pytest.mark.parametrize(
    ("text", "hint", "flags"),
    [
        ("user,roles\na,r;w\nb,w\n", '--split ";"', ["--split", ";"]),
        ("n,team,p,q\na,it,1,1\nb,it,0,1\n", "--drop", ["--drop", "team"]),
        ("110\n001\n", '--delimiter ""', ["--delimiter", ""]),
        ("0 0 5\n1 7\n2\n", "--row-labels or --no-row-labels", ["--row-labels"]),
        ("who,what\na,r\nb,r\nb,w\n", "--header or --no-header", ["--header"]),
        ("n,p,q\na,on,on\nb,,on\n", '--blank "zero"', ["--blank", "zero"]),
        ("user,role\na,r\na,w\nb,r\nc,\\N\n", "--unknown '\\N'", ["--unknown", "\\N"]),
        ("user,role\na,r\na,w\nb,NA\n", '--unknown ""', ["--unknown", ""]),
        ("n,p,q\na,1,-\nb,1,1\nc,0,0\n", "--unknown -", ["--unknown", "-,3"]),
        ("2,2,3\na,r\na,w\nb,r\n", "--skip", ["--skip", "1"]),
        ("user,app,role\na,x,r\na,y,r\nb,x,r\n", "--fields", ["--fields", "user,app+2"]),
        ("user,R+D,role\na,x,r\na,y,r\nb,x,r\n", "--fields", ["--fields", "user,R+D"]),
    ],
)
def test_an_error_names_the_flag_that_decides(describe, text, hint, flags):
    assert hint in describe(text)[1]
    assert describe(text, *flags)[0] == 3


@pytest.mark.parametrize("threshold", ["age=40,dose=1.5", "40,1.5"])
def test_a_threshold_for_each_column(tmp_path, capsys, threshold):
    path = tmp_path / "log.csv"
    path.write_text("user,test,result\nann,age,30\nann,dose,2\nbo,age,50\n")
    flags = ["--fields", "0,1,2", "--threshold", threshold, "--unlisted", "unknown"]
    with pytest.raises(SystemExit):
        main(["factorize", str(path), "-m", "search", "--effort", "0.01", *flags])
    assert "2 x 2, 2 ones, 1 unknown" in capsys.readouterr().out


def test_the_reading_is_told_before_the_work(tmp_path, monkeypatch, capsys):
    told, factorize = [], gpubmf.factorize

    def work(*arguments, **options):
        told.append(capsys.readouterr().err)
        return factorize(*arguments, **options)

    monkeypatch.setattr(gpubmf, "factorize", work)
    (tmp_path / "x.csv").write_text("user,role\na,r\n")
    with pytest.raises(SystemExit):
        main(["factorize", str(tmp_path / "x.csv")])
    assert "x.csv: read as pairs" in told[0]


@pytest.mark.parametrize(
    ("message", "for_the_shell"),
    [
        ("no gain; lower tau, or pass strict=False", "no gain; lower tau, or pass --no-strict"),
        (
            "it lacks 'a'; take it out, or add it with .reindex(columns=...)",
            "it lacks 'a'; take it out",
        ),
        ("it holds text; use gpubmf.one_hot, or gpubmf.BitMatrix.from_items", "it holds text"),
        ("x; pass a plain array (.to_numpy()); or rename it", "x; or rename it"),
        ("a.npz is no data; gpubmf.load opens it", "a.npz is no data; gpubmf assess opens it"),
        ("x; transpose: pass (A, B.T)", "x; transpose: pass (A, the transpose of B)"),
        ("x; see out/gpubmf.json", "x; see out/gpubmf.json"),
    ],
)
def test_a_shell_user_is_not_told_to_call_python(message, for_the_shell):
    assert as_flags(message) == for_the_shell
