import csv
import io
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpubmf
from gpubmf.io.tables import Spread, for_spreadsheet, from_spreadsheet

TABLE = gpubmf.Table("<i>", ["name", "q"], [["=1+1", -0.12345], ["<b>|a_b&\\%\x1b[2J", None]])


def test_csv_runs_no_formula_and_keeps_numbers():
    assert list(csv.reader(io.StringIO(TABLE.to_csv())))[1] == ["'=1+1", "-0.12345"]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("to_markdown", r"| \<b\>\|a\_b\&\\%\\x1b\[2J | NA |"),
        ("to_latex", r"\textless{}b\textgreater{}\textbar{}a\_b\&\textbackslash{}\%"),
        ("to_html", r"&lt;b&gt;|a_b&amp;\%\x1b[2J"),
        ("__str__", "=1+1" + " " * 15 + "-0.123"),
    ],
)
def test_text_stays_text(form, expected):
    text = getattr(TABLE, form)()
    assert expected in text
    assert "\x1b" not in text


@given(st.text("'=+-@ \ta", max_size=4))
def test_the_apostrophe_comes_off_again(text):
    assert from_spreadsheet(for_spreadsheet(text)) == text
    assert not for_spreadsheet(text).lstrip().startswith(tuple("=+-@"))


def test_the_best_cells_are_bold():
    table = gpubmf.Table("t", ["a", "b"], [[Spread(0.5, 0.25), -0.0001]], best={(0, 0)})
    assert r"{\bfseries\boldmath $0.500 \pm 0.250$} & $-1\cdot 10^{-4}$ \\" in table.to_latex()
    assert "| **0.500 ± 0.250** | -1e-04 |" in table.to_markdown()
    assert "<b>0.500 ± 0.250</b>" in table.to_html()
    assert table.to_csv().split() == ["a,a", "sd,b", "0.5,0.25,-0.0001"]


HOSTILE = [
    r"\end{tabular}\input{absent}",
    "[1cm] * (l) {",
    "100% $x^2_i$ & #1 ~",
    "a--b ''c'' \"d\" !`",
    "^^5cundefined",
    "two\n\nparagraphs",
    "Öse Łódź ąą τ=0.9 漢字 🙂 \u202e",
    "",
]


def test_latex_compiles_and_prints_hostile_labels(tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex or pdftotext is not installed")
    table = gpubmf.Table("\n".join(HOSTILE), ["[", "q"], [[t, 0.5] for t in HOSTILE], {(0, 1)})
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{start}\n{table.to_latex()}\\end{{document}}", "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, input=b"")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "t.pdf", "-"]).decode()
    assert all(part in text for part in (*HOSTILE[:2], "100% $x", "a--b", "[U+6F22]", "τ"))
