import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpubmf
from gpubmf.io.tables import for_spreadsheet, from_spreadsheet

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
