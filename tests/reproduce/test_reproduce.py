import pytest

from benchmarks.harness import Data
from gpubmf.datasets import PAPER
from gpubmf.reproduce import rebuild, runs, tables


@pytest.fixture(scope="module")
def result(shared, tmp_path_factory):
    return rebuild(tmp_path_factory.mktemp("paper"), folder=shared.folder_with(PAPER))


def test_the_cells_that_agree(result):
    counts = {(row[0], row[1]): row[2:] for row in result.tables["agreement"].rows}
    assert counts["Table 1: data sets", "all"][:2] == [20, 27]
    assert counts["Table 2: coverage", "all but 8M"] == [252, 252, ""]
    assert counts["Table 3: factors", "all but 8M"] == [252, 252, ""]
    allowances = "161 within 0.002; 183 with last factor left out"
    assert counts["Table 4: quality", "all but 8M"] == [115, 189, allowances]
    oddity = "with Asso's covered zeros ignored"
    assert counts["Talk: factors and coverage", "all"] == [45, 48, f"48 {oddity}"]
    assert counts["Talk: quality", "all"] == [57, 60, f"60 {oddity}"]


def test_a_cell_shows_the_value_as_defined(result):
    assert result.tables["slides2"].rows[0][2:4] == ["0.727 (0.622)~", "0.740 (0.740)"]


def test_every_other_cell_of_table_4_is_listed(result):
    causes = [row[-1] for row in result.tables["differences"].rows]
    assert (len(causes), causes.count("unexplained")) == (28, 6)


def test_files(result):
    names = {path.name for path in result.files if path.stat().st_size}
    assert {"table2.md", "table2.csv", "table2.tex", "exactness.md", "figure4.png"} < names
    assert len(names) == 3 * len(result.tables) + 4


def test_the_printed_values_are_those_of_the_reference():
    for key, table in Data.reference("printed-tables").items():
        for name, by_method in table.items():
            columns = [by_method[method].values() for method in tables.PRINTED["methods"]]
            assert tables.PRINTED[key][name] == [list(row) for row in zip(*columns, strict=True)]


def test_search_is_an_extra_column(shared, tmp_path, monkeypatch):
    run = runs._run
    brief = {"effort": 0.001}
    monkeypatch.setattr(
        runs, "_run", lambda X, m, d, o: run(X, m, d, o | brief if m == "search" else o)
    )
    table = rebuild(
        tmp_path, folder=shared.folder_with(PAPER), with_search=True, figures=False
    ).tables["table3"]
    assert (table.header[-1], table.rows[3][-1]) == ("Search (one run a cell)", 19)
