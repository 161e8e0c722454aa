"""Sums, notes and comments are no data."""

import pandas as pd
import pytest

import gpubmf
from gpubmf import InputError

COUNTS = pd.DataFrame(
    [[1, 2, 0, 1], [0, 3, 4, 0], [2, 0, 1, 5], [1, 1, 0, 2]], list("pqrs"), list("abcd")
)
PAIRS = "user,permission\nann,read\nann,write\nbo,read\n"


def with_margins(frame, row, column):
    frame = frame.assign(**{column: frame.sum(axis=1)}) if column else frame.copy()
    if row:
        frame.loc[row] = frame.sum()
    return frame


@pytest.mark.parametrize(
    ("row", "column"), [("Total", None), (None, "Sum"), ("All", "All"), ("Grand Total", "TOTAL")]
)
@pytest.mark.parametrize("step", [1, -1], ids=["last", "first"])
def test_named_sums_are_left_out(read, row, column, step):
    for frame, threshold in (COUNTS, 0), (COUNTS / 3, 0), ((COUNTS > 0) * 1, None):
        text = with_margins(frame, row, column).iloc[::step, ::step].to_csv(float_format="%.4f")
        X = read(text, threshold=threshold)
        assert X.to_frame().equals(COUNTS.iloc[::step, ::step] > 0)


def test_sums_under_another_name_are_refused(read):
    text = with_margins(COUNTS, None, "Yhteensä").to_csv()
    with pytest.raises(InputError, match=r"'Yhteensä' looks like a sum.*drop="):
        read(text, threshold=0)
    assert read(text, threshold=0, drop="Yhteensä").shape == (4, 4)
    assert read(text, threshold=0, drop=()).shape == (4, 5)
    with pytest.raises(InputError, match="line 6: this row, 'Yhteensä', looks like a sum"):
        read(with_margins(COUNTS, "Yhteensä", None).to_csv(), threshold=0)


@pytest.mark.parametrize(
    "lines",
    [
        "Total,9,9,9,9",
        "Total,,,,",
        "Mean,1,1.5,1.25,2",
        "Subtotal,4,6,5,8\nt,1,0,0,0",
        "Source: a poll of ours,,,,",
    ],
)
def test_other_summaries_of_a_table_are_refused(read, lines):
    with pytest.raises(InputError, match=r"looks like .*; remove it"):
        read(COUNTS.to_csv() + lines, threshold=0)


@pytest.mark.parametrize(
    "columns", [{"Total": COUNTS.sum(axis=1), "Share": 9}, {"Average": 1.5}, {"Total": ""}]
)
def test_other_summaries_in_columns_are_refused(read, columns):
    text = COUNTS.assign(**columns).to_csv()
    with pytest.raises(InputError, match=r"looks like a sum.*drop="):
        read(text, threshold=0)
    assert read(text, threshold=0, drop=list(columns)) == gpubmf.as_matrix(COUNTS > 0)


def test_a_name_alone_makes_no_sum(read):
    assert read("word,a,b\nall,1,2\nsum,4,4\nzoo,1,1\n", threshold=0).shape == (3, 2)
    assert read("user,a,all\nr,1,1\nAll,1,1\n").shape == (2, 2)
    assert read("id,price,total\nr,4,8\ns,1,1\n", threshold={"price": 2, "total": 2}).count() == 2
    assert read("group,item\nAll,2\nops,7\nAll,7\n").count() == 3


def test_the_margins_of_a_frame_are_refused():
    for margins, axis in (("All", None), "row"), ((None, "All"), "column"):
        with pytest.raises(InputError, match=f"the {axis} 'All' is the sum"):
            gpubmf.as_matrix(with_margins(COUNTS, *margins), threshold=0)


def test_the_margins_of_a_melted_table_are_refused(read):
    text = with_margins(COUNTS, None, "All").stack().to_csv(header=False)
    with pytest.raises(InputError, match="'All' is the sum of the others"):
        read(text, fields=(0, 1, 2), threshold=0)


@pytest.mark.parametrize("footer", ["Total,3", "Total,2", "Count:,3\n,\n", "\nGrand total,3"])
def test_a_right_count_below_a_list_is_left_out(read, footer):
    X = read(PAIRS + footer)
    assert (X.shape, X.to_pairs()) == ((2, 2), read(PAIRS).to_pairs())
    assert read("tea,milk\nmilk\nmilk,egg,tea\n" + footer.replace("2", "6")).shape == (3, 3)


@pytest.mark.parametrize(
    "footer",
    [
        "Total,17",
        "Total,",
        "Total,3 grants",
        "Total,3\nExported,2024-01-02",
        "Yhteensä,3",
        ",3",
        "bo Count,1\ncy,read",
        "3 rows selected,",
        "Exported on 3 May by admin,",
        "# the end, at last",
    ],
)
def test_any_other_footer_is_refused(read, footer):
    with pytest.raises(InputError, match=r"looks like .*; remove it"):
        read(PAIRS + footer)


@pytest.mark.parametrize(
    "text",
    [
        "# nightly, do not edit\n" + PAIRS,
        "#nightly,v2\n" + PAIRS,
        "# one, two\n# three, four\n" + PAIRS,
        "# " + PAIRS,
        "# nightly, do not edit\n" + PAIRS.partition("\n")[2],
    ],
)
def test_a_comment_may_be_cut_like_a_pair(read, text):
    assert read(text).to_pairs() == read(PAIRS).to_pairs()


@pytest.mark.parametrize("mark", ["# ", "#", "% "])
def test_a_header_behind_a_comment_mark(read, mark):
    assert read(mark + "a,b,c\n1,0,1\n0,1,1\n").column_labels == ("a", "b", "c")


def test_skipped_lines_still_count(read):
    assert read('2,2,3\n"open\n' + PAIRS, skip=2).to_pairs() == read(PAIRS).to_pairs()
    assert read("3 items\n1 2 3\n4\n", skip=1).shape == (2, 4)
    with pytest.raises(InputError, match="line 6: it has 1 fields"):
        read("title\n" + PAIRS + "cy", skip=1)
    with pytest.raises(InputError, match="skip=9 leaves no line"):
        read(PAIRS, skip=9)
