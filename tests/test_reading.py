import bz2
import gzip
import os
import random
import threading
import unicodedata
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from conftest import SAMPLES, saved
from running import cli, process, refused

import splitcli
from splitcli.partitions.runtime import Runtime
from splitcli.reading.source import spooled

CLEAN = "city,size,price\nCork,3,1.5\nOslo,12,20.25\nCork,7,3.75\nBern,9,4.5\n"
BODY = CLEAN.split("\n", 1)[1]


def cells(content, **options):
    frame = splitcli.read_table(saved(content), **options)
    return {name: [None if pd.isna(c) else c for c in column] for name, column in frame.items()}


def column(values, sep=",", **options):
    rows = "".join(f'"{value}"{sep}{"ab"[at % 2]}\n' for at, value in enumerate(values))
    return cells(f"x{sep}y\n{rows}", **options)["x"]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", sep) for sep in (";", "\t", "|", " ", ", ", "   ", " , ")),
        *(
            CLEAN.replace("\n", end)
            for end in ("\r\n", "\r", "\n\n", ",\n", ",,,\n", "\n,,\n", "\n  \n")
        ),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("Oslo,", ' "Oslo", '),
        CLEAN.rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Prices by city\n\n" + CLEAN,
        "Prices by city,,\nExported:,today,\n,,\n" + CLEAN,
        "# prices, by city\n# in euros\n" + CLEAN,
        ",Flat,\n" + CLEAN,
        "city,size,price\n,m2,EUR\n" + BODY,
        CLEAN + "Total,31,30\n",
        CLEAN + "Total,31,30\n\nSource: the land registry, 2024\nProvisional figures,,\n",
        CLEAN.replace("Cork,7", "city,size,price\n# checked\nCork,7"),
        "," + CLEAN.replace("\n", "\n{},", 4).format(*range(4)),
        CLEAN.replace("Cork,3", "Cork\xa0,3"),
        "Account:,12345,\nFrom:,2024-01-01,\n\n" + CLEAN,
        CLEAN + "Notes: a, b, c, d, e\n",
        CLEAN + "Total (all cities),31,30\n",
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace(",", "\t").replace("Cork", "Cork\t"),
        "+--+\n|" + CLEAN.replace(",", " | ").replace("\n", "|\n+---+\n|").removesuffix("|"),
        gzip.compress(CLEAN.encode()),
        bz2.compress(CLEAN.encode()),
        pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    ],
    ids=lambda content: repr(content)[:40],
)
def test_however_it_is_saved_it_is_the_same_table(content):
    assert cells(content) == cells(CLEAN)


def test_what_is_left_out_is_reported():
    content = "Prices\n" + CLEAN.replace("Bern", ",,\nBern") + "Total,31,30\n"
    outcome = cli("inspect", saved(content), "-f", "json")
    assert all(words in outcome.err for words in ('"Prices"', '"Total 31 30"', "1 empty row"))
    assert [outcome.json["files"][0][f"lines_{side}"] for side in ("above", "below")] == [1, 1]


@pytest.mark.parametrize(
    ("ending", "last"),
    [
        ("Total,2,1.5\n", ["Total", 2, 1.5]),
        ("Cork\n", ["Cork", None, None]),
        ("Riga,,\n", ["Riga", None, None]),
        ("Riga,4\n", ["Riga", 4, None]),
        (",4,\n", [None, 4, None]),
        ("Frankfurt am Main,,\n", ["Frankfurt am Main", None, None]),
    ],
)
def test_a_last_row_that_could_be_data_is_kept(ending, last):
    assert [values[-1] for values in cells(CLEAN + ending).values()] == last


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (BODY, ["column_1", "column_2", "column_3"]),
        ("a,,a,a_2\n1,2,3,4\n", ["a", "column_2", "a_3", "a_2"]),
        ("Ann,?,Cork\nBob,31,Oslo\nCy,40,Rome\n", ["column_1", "column_2", "column_3"]),
        ("# made by my logger on monday\n1 2\n4 5\n7 8\n", ["column_1", "column_2"]),
        ("Sales, 2024\ncity,sold\nCork,1\nOslo,2\nRome,3\n", ["city", "sold"]),
        ("name\nAnn Lee\nBob Ray\nCy Young\n", ["name"]),
        ("price\n1,5\n2,5\n3,75\n", ["price"]),
        ('"size","price"\n' + BODY.replace("Cork,7", "Riga,7"), ["column_1", "size", "price"]),
        ("city,2023,2024\n" + BODY, ["city", "2023", "2024"]),
        ("0,1,2\n" + BODY, ["0", "1", "2"]),
        ("x,y\na,y\nb,n\na,y\n", ["x", "y"]),
        ("p,x,s\ne,x,y\np,b,s\ne,b,y\np,x,y\n", ["column_1", "column_2", "column_3"]),
        ("name\nNew York\nCork\nOslo\n", ["name"]),
    ],
)
def test_names(content, names):
    assert list(cells(content)) == names


def test_aligned_columns():
    wide_gaps = (
        "name      age  city\n--------  ---  ----\nAnn Lee   31   Cork\nBob       40   New York\n"
    )
    assert cells(wide_gaps) == {
        "name": ["Ann Lee", "Bob"],
        "age": [31, 40],
        "city": ["Cork", "New York"],
    }
    with_a_tab = '18.0   8   307.0\t"ford torino"\n15.5   8   ?\t"buick"\n17.0   6   9.5\t"amc"\n'
    assert [values[0] for values in cells(with_a_tab).values()] == [18, 8, 307, "ford torino"]
    blank = "name   age  score\nAnn    31   5\nBob         6\nCy     22   7\n"
    assert refused(cli("inspect", saved(blank)), "line 3", "aligned")


@pytest.mark.parametrize("row", ["Riga,<5,<0.1", "Riga,unknown,absent"])
def test_a_first_row_with_odd_cells_is_not_taken_for_units(row):
    assert cells(f"city,size,price\n{row}\n{BODY * 3}")["city"][0] == "Riga"


def test_a_workbooks_numbers_do_not_depend_on_its_text():
    book = openpyxl.Workbook()
    for row in [("real", "text"), (1.234, "1,5"), (2.345, "2,5")]:
        book.active.append(row)
    book.save("book.xlsx")
    for options in ({}, {"decimal": ","}):
        found = splitcli.read_table("book.xlsx", **options).to_dict("list")
        assert found == {"real": [1.234, 2.345], "text": [1.5, 2.5]}


def test_the_layout_can_be_overridden():
    assert cells(CLEAN + "Total,31,30\n", skip_footer=0)["city"][-1] == "Total"
    assert cells(CLEAN, skip_footer=3)["city"] == ["Cork"]
    assert list(cells(BODY, header=True)) == ["Cork", "3", "1.5"]
    assert cells(CLEAN, header=False)["column_1"][0] == "city"
    assert cells('an "odd title\n' + CLEAN.replace(",", ":"), skip=1, sep=":") == cells(CLEAN)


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
        (["18446744073709551615", "1"], [18446744073709551615, 1]),
        (["12,-", "13,50", "€ -"], [12, 13.5, 0]),
        (["24-03-01", "24-03-28"], ["24-03-01", "24-03-28"]),
        (["007", "12"], ["007", "12"]),
        (["0x1F", "12"], ["0x1F", "12"]),
        (["NA", "EU", ""], ["NA", "EU", None]),
        (["0", "1", "2", "1", "0", "3+"], ["0", "1", "2", "1", "0", "3+"]),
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
    err = cli("rank", saved("x,y\nRed,a\nred,NA\nblue,b\nblue,a\n"), "-t", "y").err
    assert '"Red" and "red"' in err and '--na "NA"' in err


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Crème brûlée à Montréal", "cp1252"),
        ("東京都の人口と面積", "cp932"),
        ("北京市的地区生产总值", "gbk"),
    ],
)
def test_a_code_page_is_found_even_if_its_first_byte_comes_late(word, encoding):
    content = ("x,y\n" + "plain,1\n" * 40_000 + f"{word},2\n").encode(encoding)
    assert cells(content)["x"][-1] == word
    assert "--encoding" in cli("inspect", "table.csv").err


def test_parquet_workbooks_pipes_and_several_files_rank_as_the_csv_does():
    path, options = SAMPLES / "houses.csv", ("-t", "price", "-f", "json")
    expected, frame = cli("rank", path, *options).json, splitcli.read_table(path)
    frame.set_axis(frame.index[::-1] * 2 + frame.index % 2).to_parquet(
        "table.parquet", row_group_size=300
    )
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("Sales")
    for row in [
        ["House sales"],
        [],
        list(frame),
        *frame.astype(object).where(frame.notna(), None).values,
    ]:
        sheet.append(list(row))
    book.save("book.xlsx")
    halves = (
        saved(frame[:300], "a.csv"),
        saved(frame[300:].iloc[:, ::-1].to_csv(sep=";", index=False), "b.csv"),
    )
    os.mkfifo("pipe")
    threading.Thread(target=saved, args=(path.read_bytes(), "pipe")).start()
    for files in (
        ["pipe"],
        ["table.parquet"],
        ["book.xlsx"],
        ["book.xlsx", "--sheet", "sales"],
        halves,
    ):
        assert cli("rank", *files, *options).json == expected
    assert process("rank", "-", *options, input=gzip.compress(path.read_bytes())).json == expected
    assert refused(cli("rank", path, SAMPLES / "crops.csv", *options), "crops.csv lacks")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["is empty"]),
        ("\n \n", ["is empty"]),
        ("a,b\n", ["no data rows"]),
        ('{"a": 1, "b": 2}\n' * 3, ["JSON"]),
        ("name,price\napple,1,50\npear,2,25\n", ["line 2", "3 fields"]),
        (CLEAN + '"two\nlines",1,2\nRiga,1,2,3\n' + BODY, ["line 8", "4 fields"]),
        (CLEAN + 'Riga,1,"2\n' + BODY, ["line 6", "never closed"]),
        (CLEAN + 'Riga,1,"2\n' + BODY + 'Riga,1,"2"\n', ["line 6", "never closed"]),
        (gzip.compress(CLEAN.encode() * 50)[:-12], ["truncated"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, ["binary"]),
        (b"PAR1" + bytes(50), ["Parquet"]),
        (b"PK\x03\x04" + bytes(50), ["workbook"]),
        (b"\xef\xbb\xbf" + CLEAN.encode() + b"K\xf6ln,1,2\n", ["line 6", "--encoding"]),
        (lambda: ",".join(["a"] * 100_001) + "\n" + ",".join(["1"] * 100_001), ["100,000"]),
        (lambda: CLEAN + "x" * 10_000_001 + ",1,2\n", ["line 6", "10 MB"]),
        (lambda: gzip.compress(b"x" * 70_000_000, 1), ["50 MB"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_files_are_refused_with_the_cause(content, words):
    assert refused(
        cli("inspect", saved(content() if callable(content) else content)), "table.csv", *words
    )


def test_an_endless_binary_stream_is_refused_at_its_start():
    chunks = iter([random.Random(0).randbytes(1 << 16)] * 3)
    with pytest.raises(splitcli.SplitError, match="binary"):
        spooled("a pipe", chunks, Runtime())
    assert len(list(chunks)) == 2


def test_inspect_counts_missing_and_distinct_cells():
    found = cli(
        "inspect", saved("a,b,c,d\n1,x,,2024-01-01\n1,,,2024-01-02\n2.5,y,,\n"), "-f", "json"
    ).json
    assert [(c["kind"], c["missing"], c["distinct"]) for c in found["columns"]] == [
        ("numeric", 0, 2),
        ("categorical", 1, 2),
        ("empty", 3, 0),
        ("datetime", 1, 2),
    ]
