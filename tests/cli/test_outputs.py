"""What stops a command before its work, and what it tells by its exit status."""

import dataclasses
import errno
from pathlib import Path

import pytest

import gpubmf
from gpubmf.cli import main
from tests.cli.test_commands import files, run  # noqa: F401


@pytest.fixture
def command(run):  # noqa: F811
    return run


def forbid_the_work(monkeypatch):
    for name in "factorize", "compare", "boolean_rank", "changes":
        monkeypatch.setattr(gpubmf, name, None)
    monkeypatch.setattr("gpubmf.reproduce.rebuild", None)


@pytest.mark.parametrize(
    "line",
    [
        "factorize x.csv --save locked/f.npz",
        "factorize x.csv --export locked",
        "factorize x.csv --export locked/new/deeper",
        "factorize x.csv --exceptions locked/e.csv",
        "factorize x.csv --report locked/r.html",
        "rank x.csv --save locked/f.npz",
        "rank x.csv --export locked",
        "compare x.csv --save locked/c.sqlite",
        "compare x.csv --latex locked/t.tex",
        "compare x.csv --report locked/r.html",
        "changes f.npz f.npz --out locked/c.csv",
        "changes f.npz f.npz --report locked/r.html",
        "reproduce --out locked",
        "reproduce --out locked/new",
    ],
)
def test_an_unwritable_folder_is_refused_before_the_work(command, monkeypatch, line):
    """The refusal is made up, since no mode stops the superuser."""
    open_file = Path.open

    def open_unless_locked(path, *arguments, **options):
        if path.parent.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return open_file(path, *arguments, **options)

    command("factorize x.csv --save f.npz")
    Path("locked").mkdir()
    forbid_the_work(monkeypatch)
    monkeypatch.setattr(Path, "open", open_unless_locked)
    assert "Its folder is write-protected" in command(line, status=1)


def test_reproduce_finds_a_protected_table_before_the_work(command, monkeypatch):
    Path("table3.csv").touch(0o444)
    forbid_the_work(monkeypatch)
    assert "table3.csv: The file is write-protected" in command("reproduce --out .", status=1)


def test_renames_in_an_export_are_not_wiped(command, monkeypatch):
    line = "factorize x.csv -m search --effort 0.01 --called role --export out"
    command(line)
    for path in Path("out").glob("*.csv"):
        path.write_bytes(path.read_bytes().replace(b"role0", b"Approved"))
    before = files()
    with monkeypatch.context() as patch:
        forbid_the_work(patch)
        for again in line, "rank x.csv --start out --export out":
            assert "has been edited, so --export does not" in command(again, status=1)
    assert files() == before
    command(f"{line} --start out")
    assert "Approved" in gpubmf.load("out").names


def test_a_goal_that_the_limits_keep_out_of_reach_fails_but_is_saved(command, monkeypatch, capsys):
    found = dataclasses.replace(gpubmf.factorize(gpubmf.read("x.csv"), k=1), stop_reason="limits")
    monkeypatch.setattr(gpubmf, "factorize", lambda *_, **__: found)
    with pytest.raises(SystemExit, match="1"):
        main(["factorize", "x.csv", "--save", "f.npz"])
    out, err = capsys.readouterr()
    assert "stopped: limits" in out
    assert "under these limits" in err
    assert gpubmf.load("f.npz").k == 1


def test_a_saved_comparison_is_not_taken_for_a_saved_factorization(command):
    command("compare x.csv -m grecond --save c.sqlite")
    assert "is not a saved factorization" in command("factorize x.csv --save c.sqlite", status=1)
