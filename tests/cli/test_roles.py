"""Role mining, from the command line alone."""

import csv
import gzip
from pathlib import Path

import pytest

import gpubmf
from gpubmf import report
from gpubmf.cli.lists import write_exceptions
from tests.cli.test_commands import run

__all__ = ["run"]

JANUARY = {
    "ann": "mail wiki crm",
    "bo": "mail wiki crm",
    "=cy": "mail wiki <b>pay",
    "dee": "mail wiki <b>pay",
    "eli": "mail wiki crm root",
}
FEBRUARY = {**JANUARY, "bo": "mail wiki <b>pay", "fay": "mail wiki crm"}
del FEBRUARY["eli"]


@pytest.fixture(autouse=True)
def _exports(run):
    for name, grants in ("jan.csv", JANUARY), ("feb.csv", FEBRUARY):
        lines = [f"{user};{right}\n" for user, rights in grants.items() for right in rights.split()]
        Path(name).write_text("Login;Entitlement\n" + "".join(lines))


def lines_of(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


def test_exceptions_are_listed_under_the_headings_of_the_data(run):
    run("factorize jan.csv -k 2 --exceptions left.csv")
    X = gpubmf.read("jan.csv")
    leftover, _ = gpubmf.residuals(X, gpubmf.factorize(X, k=2))
    header, *lines = lines_of("left.csv")
    assert header == ["Login", "Entitlement", "exception"]
    assert len(lines) == leftover.count() > 0
    assert gpubmf.read("left.csv", fields=(0, 1), header=True).to_pairs() == leftover.to_pairs()

    run("factorize jan.csv -m search -k 1 --w-plus 9 --effort 0.01 --exceptions left.csv")
    assert ["'=cy", "crm", "excess"] in lines_of("left.csv")


def test_a_list_replaces_only_a_list_of_its_kind(run):
    run("factorize jan.csv --save old.npz --exceptions left.tsv.gz")
    run("factorize jan.csv -k 0 --exceptions left.tsv.gz")
    assert gzip.decompress(Path("left.tsv.gz").read_bytes()).count(b"\tleftover") == 16
    assert "not a list of exceptions" in run("factorize jan.csv --exceptions feb.csv", status=1)
    assert "not a list of changes" in run("changes old.npz old.npz --out feb.csv", status=1)
    assert "are not written" in run("factorize jan.csv --exceptions left.xlsx", status=1)


def test_the_lists_and_the_report_use_the_words_of_the_data(run):
    run("factorize jan.csv -k 2 --called role --export out --export-format pairs --report r.html")
    assert lines_of("out/A.csv")[:2] == [["Login", "role"], ["ann", "role0"]]
    assert lines_of("out/B.csv")[:2] == [["role", "Entitlement"], ["role0", "mail"]]
    page = Path("r.html").read_text("utf-8")
    roles, exceptions = page.partition("Each role in full")[2].split("<h2>Exceptions")
    assert all(f"<i>{user}</i>" in roles for user in JANUARY)
    assert '<th scope="row">eli</th>' in exceptions
    assert "<i>&lt;b&gt;pay</i>" in page
    assert "<b>pay" not in page


def test_changes_between_two_results(run):
    run("factorize jan.csv --called role --save old.npz")
    run("factorize feb.csv --called role --export new")
    out = run("changes old.npz new --out changes.csv --report changes.html --top 1")
    expected = gpubmf.changes(gpubmf.load("old.npz"), gpubmf.load("new"))
    assert f"The first 1 of {len(expected.table().rows)} changes" in out
    header, *lines = lines_of("changes.csv")
    assert header == ["role", "change", "name"]
    assert ["Login added", "fay"] in [line[1:] for line in lines]
    assert "<i>fay</i>" in Path("changes.html").read_text("utf-8")
    assert run("changes old.npz new --json")["rows"] == {"added": ["fay"], "removed": ["eli"]}
    assert "No role differs" in run("changes new new")


def test_the_lists_from_a_gpu(cupy):
    X = gpubmf.read("jan.csv").to_device("cuda")
    f = gpubmf.factorize(X, k=2)
    write_exceptions(*gpubmf.residuals(X, f), Path("left.csv"))
    report.factorization(X, f, "r.html")
    assert ["eli", "root", "leftover"] in lines_of("left.csv")
    assert "<i>root</i>" in Path("r.html").read_text("utf-8")


SEARCH = "-m search --effort 0.02 --w-factor 1 --w-row 1 --w-column 1"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Role,Entitlement\nseller,crm\nseller,mail\nseller,wiki\n", ""),
        ("Role,Rights\nseller,crm;mail;wiki\n", "--factor-split ;"),
        ("Role,crm,mail,wiki,root\nseller,1,1,1,0\n", "--factor-row-labels"),
    ],
)
def test_fixed_roles_from_a_plain_list(run, text, flags):
    Path("in_use.csv").write_text(text)
    result = run(f"factorize jan.csv {SEARCH} --fixed in_use.csv {flags} --json")
    assert result["names"][:2] == ["seller", "Role0"]
    assert result["factors"][0] == {
        "rows": ["ann", "bo", "eli"],
        "columns": ["mail", "wiki", "crm"],
    }


@pytest.mark.parametrize("start", ["old.npz", "old", "old/B.csv", "list.csv"])
def test_a_start_in_each_form_keeps_its_names(run, start):
    run(
        f"factorize jan.csv {SEARCH} --called role --save old.npz --export old",
        "--export-format=pairs",
    )
    Path("list.csv").write_bytes(Path("old/B.csv").read_bytes())
    changes = run(f"factorize feb.csv {SEARCH} --start {start} --json")["changes"]
    assert changes["counts"] == {"kept": 2, "renamed": 0, "changed": 0, "added": 0, "removed": 1}
    assert changes["rows"]["added"] == ([] if start == "list.csv" else ["fay"])


def test_the_report_shows_what_changed_since_the_start(run):
    run(f"factorize jan.csv {SEARCH} --save old.npz")
    assert "2 kept" in run(f"factorize feb.csv {SEARCH} --start old.npz --report r.html")
    assert "<i>fay</i>" in Path("r.html").read_text("utf-8").partition("<h2>Changes")[2]


def test_errors_name_the_flags_to_change(run):
    Path("in_use.csv").write_text("Wer,Was\nseller,crm\n")
    fixed = f"factorize jan.csv {SEARCH} --fixed in_use.csv"
    assert "pass --factor-header or --no-factor-header" in run(fixed, status=1)
    assert "is the data" in run(f"{fixed} --exceptions in_use.csv", status=1)
    assert "none is given" in run("factorize jan.csv --factor-header", status=1)
    caps = "--max-columns 1 --max-factors-per-row 3"
    assert "--max-columns 1 and" in run(f"factorize jan.csv {SEARCH} {caps}", status=1)


def test_a_role_with_a_retired_permission_does_not_stop_the_month(run):
    Path("in_use.csv").write_text("Role,Entitlement\nseller,crm\nseller,fax\n")
    with pytest.warns(UserWarning, match="'seller' loses fax"):
        result = run(f"factorize jan.csv {SEARCH} --fixed in_use.csv --json")
    assert result["factors"][0] == {"rows": ["ann", "bo", "eli"], "columns": ["crm"]}


@pytest.mark.parametrize("keep", ["--export-format pairs --export", "--save"])
def test_the_name_of_a_retired_role_is_not_given_to_another(run, keep):
    Path("mar.csv").write_text(Path("feb.csv").read_text() + "gus;hris\ngus;salaries\n")
    names = {}
    for month, start in ("jan", ""), ("feb", "--start jan.out"), ("mar", "--start feb.out"):
        line = f"factorize {month}.csv {SEARCH} --called role {start} {keep} {month}.out"
        names[month] = set(run(f"{line} --json")["names"])
    assert (names["jan"] - names["feb"], names["mar"] - names["feb"]) == ({"role2"}, {"role3"})
