"""A made-up file of each kind that people bring, and more files of the same kinds."""

import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import gpubmf

CASES = json.loads(Path(__file__).with_name("file-cases.json").read_text("utf-8"))["cases"]
CONVERTERS = {"xlsx": ("openpyxl", "to_excel"), "parquet": ("pyarrow", "to_parquet")}


def other_words(text):
    """The users as u1, u2, ... and the permissions as p1, p2, ..."""
    users = "ada bo cyd dee eli fay gus hal ivy jo kit lou"
    permissions = "read write admin audit deploy billing vpn"
    for letter, words in ("u", users), ("p", permissions):
        for number, word in enumerate(words.split(), 1):
            text = re.sub(rf"\b{word}\b", f"{letter}{number}", text)
    return text


CHANGES = {
    "as it is": (str, str),
    "other ids": (other_words, other_words),
    "Windows": (lambda text: "\ufeff" + text.replace("\n", "\r\n"), str),
    "no last line end": (lambda text: text.removesuffix("\n"), str),
    "empty lines after it": (lambda text: text + "\n\n", str),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_file_is_read_right_or_refused_with_the_remedy(read, needs, case, change):
    change_text, change_label = CHANGES[change]
    content = change_text(case["text"])
    if case.get("pack") in CONVERTERS:
        engine, method = CONVERTERS[case["pack"]]
        needs.module(engine)
        frame = pd.read_csv(io.StringIO(content)).rename(columns={"Unnamed: 0": ""})
        getattr(frame, method)(file := io.BytesIO(), index=False)
        content = file.getvalue()
    try:
        X = read(content, case["file"], **case["options"])
    except gpubmf.InputError as error:
        cause = str(error).partition(case["file"])[2]
        if case["rule"] == "read" or not re.search(case["message_names"], cause):
            raise
    else:
        assert list(X.shape) == case["shape"]
        expected = {tuple(map(change_label, pair)) for pair in case["ones"]}
        assert {(str(row), str(column)) for row, column in X.to_pairs()} == expected
