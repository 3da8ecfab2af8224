import unicodedata
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from conftest import saved
from running import cli, refused

import splitcli


def cells(content, **options):
    frame = splitcli.read_table(saved(content), **options)
    return {name: [None if pd.isna(c) else c for c in column] for name, column in frame.items()}


def column(values, sep=",", **options):
    rows = "".join(f'"{value}"{sep}{"ab"[at % 2]}\n' for at, value in enumerate(values))
    return cells(f"x{sep}y\n{rows}", **options)["x"]


def test_a_workbooks_numbers_do_not_depend_on_its_text():
    book = openpyxl.Workbook()
    for row in [("real", "text"), (1.234, "1,5"), (2.345, "2,5")]:
        book.active.append(row)
    book.save("book.xlsx")
    for options in ({}, {"decimal": ","}):
        found = splitcli.read_table("book.xlsx", **options).to_dict("list")
        assert found == {"real": [1.234, 2.345], "text": [1.5, 2.5]}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1,234.5", "$12", "-$3.50", "$(4.25)", "7-", "−8"], [1234.5, 12, -3.5, -4.25, -7, -8]),
        (["1.234,5 €", "0,5 €", "12 €"], [1234.5, 0.5, 12]),
        (["1 234", "12\u202f345", "1'000", "12,34,567"], [1234, 12345, 1000, 1234567]),
        (["42%", "-3.5 %", "1e2%"], [42, -3.5, 100]),
        (["１２", "3", "+4", "inf", "-Infinity"], [12, 3, 4, float("inf"), float("-inf")]),
        (["1", "NA", "n/a", "null", "?", "-", " ", "#DIV/0!", "2"], [1, *[None] * 7, 2]),
        (["9007199254740993", "", "1"], [9007199254740993, None, 1]),
        (["9223372036854775807", "1"], [9223372036854775807, 1]),
        (["12,-", "13,50", "€ -"], [12, 13.5, 0]),
        (["24-03-01", "24-03-28"], ["24-03-01", "24-03-28"]),
        (["007", "12"], ["007", "12"]),
        (["0x1F", "12"], ["0x1F", "12"]),
        (["NA", "EU", ""], ["NA", "EU", None]),
        (["0", "1", "2", "1", "0", "many"], ["0", "1", "2", "1", "0", "many"]),
        ([" é", unicodedata.normalize("NFD", "é "), "e"], ["é", "é", "e"]),
    ],
)
def test_values(written, read):
    assert column(written) == read


def test_stray_words_among_numbers_are_named_and_count_as_missing():
    values = [str(n * 7) for n in range(3000)] + ["pending"]
    assert column(values)[-2:] == [20993, None]
    assert '"pending" in row 3,001' in cli("inspect", "table.csv").err
    assert column(values, categorical="x")[-2:] == ["20993", "pending"]
    assert column(["1", "a", "b"], numeric="x") == [1, None, None]
    assert column(["-1", "-1.0", "2"], na="-1") == [None, None, 2]


def test_an_ambiguous_mark_is_settled_by_the_file_or_by_the_user():
    assert cells("a;b\n1,234;0,5\n12;1\n")["a"] == [1.234, 12]
    assert cells("a;b\n1.234;0,5\n12;1\n")["a"] == [1234, 12]
    assert refused(cli("inspect", saved("a;b\n1.234;x\n12;y\n")), '"1.234"', "--decimal")
    assert cells("a;b\n1.234;x\n12;y\n", decimal=",")["a"] == [1234, 12]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15",
        "2024/3/15",
        "15/03/2024",
        "3/15/24",
        "15.03.2024",
        "15 Mar 2024",
        "March 15th, 2024",
        "15-MAR-24",
        "Fri, 15 Mar 2024 00:00:00 GMT",
        "2024-03-15T05:30:00+05:30",
        "2024-03-14 19:00 EST",
        "3/15/2024 12:00:00 AM",
        "2024-03-15T00:00:00.000Z",
        "2024年3月15日",
    ],
)
def test_dates(written):
    assert column([written, "", written]) == [datetime(2024, 3, 15), None, datetime(2024, 3, 15)]


def test_day_and_month_are_never_guessed():
    assert column(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert column(["01/02/2024", "03/02/2024"])[0] == "01/02/2024"
    assert "--date-format" in cli("inspect", "table.csv").err
    assert column(["01/02/2024"], date_format="%m/%d/%Y") == [datetime(2024, 1, 2)]
    assert column(["20240102"], date_format="%Y%m%d") == [datetime(2024, 1, 2)]


def test_doubtful_levels_are_reported():
    err = cli("rank", saved("x,y\nRed,a\nRed.,NA\nblue,b\nblue,a\n"), "-t", "y").err
    assert '"Red" and "Red."' in err and '--na "NA"' in err


def test_a_date_that_fits_only_day_first_keeps_its_day_among_month_first_ones():
    frame = splitcli.read_table(saved("day,n\n03-25-20,1\n04-26-20,2\n24-03-01,3\n"))
    assert list(frame["day"].astype(str)) == ["2020-03-25", "2020-04-26", "2001-03-24"]
