"""Archives, workbooks and Parquet."""

import sys
import zipfile

import pandas as pd
import pytest

import gpubmf
from gpubmf import InputError

TABLE = pd.DataFrame([[1, 0], [None, 1]], ["007", "NA"], ["read", "write"])


def assert_is_the_table(X):
    assert (X, X.row_labels) == (gpubmf.as_matrix(TABLE), ("007", "NA"))
    assert X.column_labels == ("read", "write")


@pytest.mark.parametrize("name", ["x.csv.gz", "x.csv.bz2", "x.csv.xz", "x.csv.zip"])
def test_a_damaged_archive_is_an_input_error(read, tmp_path, name):
    assert_is_the_table(read(TABLE.to_csv(), name))
    for content in (tmp_path / name).read_bytes()[:-12], b"not packed at all":
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: the file is cut off or damaged"):
            gpubmf.read(tmp_path / name)


def test_a_zip_archive_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("data/x.csv", TABLE.to_csv())
        archive.writestr("__MACOSX/data/._x.csv", "\0")
    assert_is_the_table(gpubmf.read(tmp_path / "x.zip"))
    with zipfile.ZipFile(tmp_path / "x.zip", "a") as archive:
        archive.writestr("y.csv", "1")
    with pytest.raises(InputError, match=r"x\.zip: the archive holds 2 files"):
        gpubmf.read(tmp_path / "x.zip")


def test_workbooks(tmp_path, needs):
    needs.module("openpyxl")
    path = tmp_path / "x.xlsx"
    TABLE.to_excel(path, startrow=2, startcol=1)
    assert_is_the_table(gpubmf.read(path))
    with pd.ExcelWriter(path) as book:
        TABLE.to_excel(book, sheet_name="Table")
        pd.DataFrame({"user": [7, 8], "role": [1, None]}).to_excel(book, index=False)
    assert_is_the_table(gpubmf.read(path, variable="Table"))
    pairs = gpubmf.read(path, variable="Sheet1", format="pairs")
    assert (pairs.shape, pairs.to_pairs()) == ((2, 1), [("7", "1")])
    with pytest.raises(InputError, match="variable=; the workbook has: Table, Sheet1"):
        gpubmf.read(path)
    with pytest.raises(InputError, match=r"delimiter= does not apply to \.xlsx"):
        gpubmf.read(path, delimiter=";")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"not a whole \.xlsx file"):
        gpubmf.read(path)


def test_parquet(tmp_path, needs):
    needs.module("pyarrow")
    path = tmp_path / "x.parquet"
    TABLE.to_parquet(path)
    assert_is_the_table(gpubmf.read(path))
    pd.DataFrame({"who": ["ann", "bo", "cy"], "what": [["r", "w"], [], ["w"]]}).to_parquet(path)
    X = gpubmf.read(path)
    assert (X.shape, X.to_pairs()) == ((3, 2), [("ann", "r"), ("ann", "w"), ("cy", "w")])
    pd.DataFrame({"who": [5, 6, 7], "what": [8, 9, 9]}).iloc[[2, 0, 1]].to_parquet(path)
    assert gpubmf.read(path, fields=("who", "what")).row_labels == ("7", "5", "6")


@pytest.mark.parametrize(
    ("name", "package", "extra"),
    [("x.xlsx", "openpyxl", "excel"), ("x.parquet", "pyarrow", "parquet")],
)
def test_a_missing_extra_is_named(read, monkeypatch, name, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"the extra \[{extra}\]"):
        read("", name)
