"""A typed file reads as the same table does from a clean CSV."""

import gzip
import json
import random
import uuid
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT, saved
from running import cli, process, refused

import splitcli
from splitcli.options import ReadOptions
from splitcli.partitions.runtime import Runtime
from splitcli.reading.opening import open_files
from splitcli.reading.typed import json_lines


def assert_reads_as(path, clean, **options):
    expected = splitcli.read_table(saved(clean, "clean.csv"), header=True)
    pd.testing.assert_frame_equal(splitcli.read_table(path, **options), expected, check_exact=True)


def pieces(path, cells):
    """The cells as they are handed on, with each piece divided as it is for the disk."""
    with Runtime() as runtime:
        (file,) = open_files([path], ReadOptions(), runtime)
        parts = [part for piece in file.pieces for part in piece.divided(cells, runtime)]
        columns = zip(*(part.read(False, ()).columns for part in parts), strict=True)
        return len(parts), [pa.chunked_array(column).to_pylist() for column in columns]


ONE, TWO = uuid.UUID(int=2**100), uuid.UUID(int=2**127)
NANOS = ["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002"]
WIDE = ["89014103211118510720", "89014103211118510721"]


@pytest.mark.parametrize(
    ("values", "kind", "texts"),
    [
        (["1", "2"], pa.string_view(), ["1", "2"]),
        ([b"caf\xc3\xa9", b"\xff"], pa.binary(), ["café", r"\xff"]),
        ([b"a", b"b"], pa.binary_view(), ["a", "b"]),
        ([b"ab", b"cd"], pa.binary(2), ["ab", "cd"]),
        ([b"a", b"b"], pa.dictionary(pa.int8(), pa.binary()), ["a", "b"]),
        ([ONE.bytes, TWO.bytes], pa.uuid(), [ONE, TWO]),
        ([True, False], pa.bool_(), ["True", "False"]),
        ([0.1, np.nan], pa.float32(), ["0.1", ""]),
        ([np.float16(0.1), np.float16(2)], pa.float16(), ["0.1", "2"]),
        ([2**64 - 1, 2**64 - 2], pa.uint64(), [str(2**64 - 1), str(2**64 - 2)]),
        (list(map(Decimal, WIDE)), pa.decimal128(20), WIDE),
        ([Decimal("1.234"), Decimal(0)], pa.decimal128(9, 3), ["1.234", "0.0"]),
        ([Decimal("1e-9"), Decimal(0)], pa.decimal128(38, 18), ["0.000000001", "0.0"]),
        (list(map(pd.Timestamp, NANOS)), pa.timestamp("ns"), NANOS),
        (
            [0, 10],
            pa.timestamp("ms", "Asia/Tokyo"),
            ["1970-01-01 09:00+09:00", "1970-01-01 00:00:00.01Z"],
        ),
        ([date(1, 1, 1), date(9999, 12, 31)], pa.date32(), ["0001-01-01", "9999-12-31"]),
        ([time(9, 30), time(10)], pa.time64("ns"), ["09:30:00", "10:00:00"]),
        ([timedelta(hours=30), timedelta(seconds=0.5)], pa.duration("ms"), ["108000", "0.5"]),
        ([[1, 2], []], pa.list_(pa.int8()), ['"[1, 2]"', "[]"]),
        ([None, None], pa.null(), ["", ""]),
    ],
    ids=lambda value: str(value) if isinstance(value, pa.DataType) else "",
)
def test_parquet_types(values, kind, texts):
    pq.write_table(pa.table({"x": pa.array([*values, None], kind), "y": [5, 6, 7]}), "t.parquet")
    assert_reads_as("t.parquet", "x,y\n{},5\n{},6\n,7\n".format(*texts))


def test_periods_and_intervals_are_read_as_they_print_in_a_fresh_process():
    frame = pd.DataFrame({f: pd.PeriodIndex(["2020-01", None, "2021-07"], freq=f) for f in "DMQY"})
    frame["band"] = pd.interval_range(0, 3)
    frame.to_parquet("t.parquet")
    expected = cli("inspect", saved(frame), "-f", "json").json["columns"]
    assert process("inspect", "t.parquet", "-f", "json").json["columns"] == expected


@pytest.mark.parametrize("cells", [2, 100])
def test_int96_keeps_distant_years_and_nanoseconds(cells):
    far = ["9999-12-31 00:00:00", "0001-01-01 00:00:00", None, "2020-05-01 12:00:00.5"]
    near = [*NANOS, None, "1960-01-01 00:00:00.000000001"]
    # Stored, as older Arrow writes a time before 1970 wrongly.
    assert pieces(ROOT / "tests/stored/int96.parquet", cells) == (
        4 if cells == 2 else 1,
        [far, near],
    )


@pytest.mark.parametrize(
    ("index", "is_data"),
    [
        (pd.Index([7, 3, 9, 4]), False),
        (pd.Index([7, 3, 9, 4], name="__null_dask_index__"), False),
        (pd.Index([7, 3, 9, 4], name="id"), True),
        (pd.Index([7, 3, 9, 4], name="x"), True),
        (pd.RangeIndex(2020, 2012, -2, name="year"), True),
        (pd.MultiIndex.from_product([["a", "b"], [5, 6]], names=["k", "n"]), True),
    ],
)
def test_an_index_is_data_if_it_has_a_name(index, is_data):
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4], "__index_level_9__": list("abab")}, index)
    frame.to_parquet("t.parquet", row_group_size=3)
    assert_reads_as("t.parquet", frame.to_csv(index=is_data))
    assert pieces("t.parquet", 1)[1] == pieces("t.parquet", 100)[1]


def workbook(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("book.xlsx")
    return "book.xlsx"


def test_workbook_types():
    rows = [
        [timedelta(hours=30), True, datetime(2024, 1, 2, 3, 4), 1.234],
        [timedelta(minutes=1.5), False, datetime(2024, 1, 3), 2],
    ]
    clean = "a,b,c,d\n108000,True,2024-01-02 03:04,1.2340\n90,False,2024-01-03,2\n"
    assert_reads_as(workbook([list("abcd"), *rows]), clean)


BODY = [["North", 11, 12, 13, 14], [None, 21, 22, 23, 24], ["South", 31, 32, 33, 34]]
CLEAN_BODY = "North,11,12,13,14\nNorth,21,22,23,24\nSouth,31,32,33,34\n"


@pytest.mark.parametrize(
    ("above", "merged", "names"),
    [
        (["r,a,b,c,d"], [], "r,a,b,c,d"),
        (["Sales", "r,a,b,c,d"], ["A1:E1"], "r,a,b,c,d"),
        (["Sales", "", "r,a,b,c,d"], ["A1:G2"], "r,a,b,c,d"),
        (["Report:,Sales", "", "r,a,b,c,d"], ["B1:E1"], "r,a,b,c,d"),
        (["r,a,b,c,d", ""], [f"{c}1:{c}2" for c in "ABCDE"], "r,a,b,c,d"),
        (["r,G,,H", ",a,b,c,d"], ["A1:A2", "B1:C1", "D1:E1"], "r,a,b,c,d"),
        (["r,G", ",a,b,c,d"], ["A1:A2", "B1:E1"], "r,a,b,c,d"),
        (["Sales", ",G,,H", "r,a,b,a,b"], ["A1:E1", "B2:C2", "D2:E2"], "r,G a,G b,H a,H b"),
        (["r,G,,c,d"], ["B1:C1"], "r,G,G,c,d"),
    ],
)
def test_merged_cells_fill_their_range_under_any_heading(above, merged, names):
    rows = [[cell or None for cell in line.split(",")] for line in above]
    path = workbook([*rows, *BODY], *merged, f"A{len(rows) + 1}:A{len(rows) + 2}")
    assert_reads_as(path, f"{names}\n{CLEAN_BODY}")


def test_merges_across_data_fill_it_but_make_no_column_and_no_row_of_a_note():
    rows = [["a", None, "b", "c"], ["x", None, 1, 2], ["y", None, 3], ["z", None, 5], [], ["Note"]]
    path = workbook(rows, *(f"A{n}:B{n}" for n in range(1, 5)), "C3:D3", "A6:D7")
    assert_reads_as(path, "a,b,c\nx,1,2\ny,3,3\nz,5,\n")


def test_pandas_merged_levels_read_as_its_csv_does():
    index = pd.MultiIndex.from_product([["a", "b"], ["u", "v", "w"]], names=["k", "j"])
    frame = pd.DataFrame({"x": range(6), "y": list("pqpqpq")}, index)
    frame.to_excel("book.xlsx", startrow=2, startcol=1)
    assert_reads_as("book.xlsx", frame.to_csv())


def test_merged_cells_of_opendocument():
    def cell(text, span=""):
        start = f'<table:table-cell {span} office:value-type="string">'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("a") + cell("b"),
        cell("p") + cell("x", 'table:number-rows-spanned="2"'),
        cell("q") + "<table:covered-table-cell/>",
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="S">'
            '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:document-content>",
        )
    assert_reads_as("book.ods", "a,b\np,x\nq,x\n")


LINES = r"""{"id": 89014103211118510720, "mixed": 1, "user": {"age": 30, "home": {"city": "Cork"}}}

{"mixed": "one", "id": 89014103211118510721, "user": null, "tags": [1.50, "1", {"a": null}]}
{"id": 7, "mixed": true, "user": "guest", "x": NaN, "note": "half \ud83d"}
{"id": 8, "mixed": {"a": 1}, "user": {"age": 41}, "x": 1.234, "tags": [], "note": "a\nb"}
"""
FLAT = r"""id,mixed,mixed.a,user,user.age,user.home.city,tags,x,note
89014103211118510720,1,,,30,Cork,,,
89014103211118510721,one,,,,,"[1.50, ""1"", {""a"": null}]",,
7,True,,guest,,,,NaN,half \ud83d
8,,1,,41,,[],1.2340,"a
b"
"""


@pytest.mark.parametrize("size", [1, 1000])
def test_json_lines_with_late_absent_mixed_and_nested_keys(size, monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", size)
    assert_reads_as(saved(LINES, "t.jsonl"), FLAT)
    windows = LINES.replace("\n", "\r\n").strip().encode("utf-8-sig")
    assert_reads_as(saved(gzip.compress(windows), "t.gz"), FLAT)
    assert pieces("t.jsonl", 1)[1] == pieces("t.jsonl", 100)[1]


def test_json_lines_from_standard_input():
    assert "standard input: JSON Lines" in process("inspect", "-", input=LINES.encode()).out


@pytest.mark.parametrize("seed", range(5))
def test_random_records_in_several_files_read_as_pandas_flattens_them(seed):
    rng = random.Random(seed)
    makers = {
        "n": lambda: rng.randrange(-99, 99),
        "f": rng.random,
        "t": lambda: rng.choice(["a,b", 'q"', "é\u2028x", "007"]),
        "o": lambda: {"p": rng.random(), "q": {"r": rng.choice("uv")}},
    }
    records = [
        {"id": at} | {key: make() for key, make in makers.items() if rng.random() < 0.6}
        for at in range(30)
    ]
    lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in records]
    files = [saved("".join(lines[at : at + 2]), f"{at}.json") for at in range(0, 30, 2)]
    found = splitcli.read_table(files)
    expected = splitcli.read_table(saved(pd.json_normalize(records)))
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_dtype=False)


def test_an_object_whose_keys_are_data_stays_text(monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 500)
    maps = [{f"user{at}": 1} for at in range(1100)]
    frame = splitcli.read_table(saved("\n".join(json.dumps({"m": one}) for one in maps)))
    assert list(map(json.loads, frame["m"])) == maps


GOOD = '{"a": 1}\n\n' * 40


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (GOOD + '{"a": 1\n' + GOOD, ["line 81", "character 8"]),
        (GOOD + '{"a": 1}, {"a": 2}\n', ["line 81"]),
        (GOOD + "[1]\n", ["line 81", "no JSON object"]),
        (GOOD.encode() + b'{"a": "\xe9"}', ["line 81", "--encoding"]),
        (GOOD + '{"a": ' + "[" * 100_000, ["nested"]),
        ("{}\n{}\n", ["empty objects"]),
        ('{"rows": [{"a": 1}, {"a": 2}]}', ["single JSON document"]),
        ('{\n  "a": [1, 2]\n}\n', ["JSON"]),
        ('[{"a": 1},\n{"a": 2}]', ["JSON"]),
        (f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n", ["Git LFS"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_refusals(content, words, monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 100)
    assert refused(cli("inspect", saved(content, "t.json")), "t.json", *words)
