import bz2
import csv
import gzip

import pandas as pd
import pyarrow as pa
import pytest
from conftest import saved
from running import cli, refused

import splitcli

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
        gzip.compress(CLEAN.encode(), mtime=0),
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


def test_the_layout_can_be_overridden():
    assert cells(CLEAN + "Total,31,30\n", skip_footer=0)["city"][-1] == "Total"
    assert cells(CLEAN, skip_footer=3)["city"] == ["Cork"]
    assert list(cells(BODY, header=True)) == ["Cork", "3", "1.5"]
    assert cells(CLEAN, header=False)["column_1"][0] == "city"
    assert cells('an "odd title\n' + CLEAN.replace(",", ":"), skip=1, sep=":") == cells(CLEAN)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["is empty"]),
        ("\n \n", ["is empty"]),
        ("a,b\n", ["no data rows"]),
        ('[{"a": 1, "b": 2}]\n', ["JSON"]),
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


def test_a_long_cell_is_read_and_the_csv_modules_limit_is_left_as_it_was():
    limit = csv.field_size_limit()
    frame = splitcli.read_table(saved(f'a,b\n"{"x" * (limit + 1)}",1\ny,2\n'))
    assert len(frame["a"][0]) == limit + 1 and csv.field_size_limit() == limit < 10**6


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", ["2.5,a", ",a", "NaN,a", "2.5", "2.5," + "a" * 300, '2.5,"a\nb"'])
def test_the_size_of_a_block_changes_no_cell(monkeypatch, end, odd):
    rows = [f"{at}.25,level{at % 7}" for at in range(100)]
    content = end.join(["x,y", *rows, odd, *rows])
    whole = cells(content)
    monkeypatch.setattr("splitcli.reading.csv.cells._BLOCK_BYTES_PER_COLUMN", 1)
    for size in range(60, 70):
        monkeypatch.setattr("splitcli.reading.csv.cells._BLOCK_BYTES", size)
        assert cells(content) == whole
    assert len(whole["x"]) == 201


def test_a_huge_line_of_separators_is_refused_before_it_is_split(monkeypatch):
    monkeypatch.delattr("splitcli.reading.csv.delimited.choose_dialect")
    assert refused(cli("inspect", saved("," * 11_000_000)), "table.csv", "11,000,001 columns")


@pytest.mark.parametrize("line", ['"{0}","{0}"', "{0}\t{0}"])
def test_commas_within_huge_cells_are_not_columns(monkeypatch, line):
    monkeypatch.setattr("splitcli.reading.csv.delimited.MAX_CELL_BYTES", 100)
    monkeypatch.setattr("splitcli.reading.csv.delimited.MAX_COLUMNS", 10)
    text = "a," * 40 + "a"
    content = "\n".join(line.format(cell) for cell in ("x", text, "b", "c"))
    assert list(cells(content, header=True).values()) == [[text, "b", "c"]] * 2
