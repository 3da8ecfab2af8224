import gzip
import os
import random
import subprocess
import sys
import threading

import openpyxl
import pandas as pd
import pytest
from conftest import SAMPLES, saved
from running import cli, process, refused

import splitcli
from splitcli.partitions.runtime import Runtime
from splitcli.reading.source import spooled


def cells(content, **options):
    frame = splitcli.read_table(saved(content), **options)
    return {name: [None if pd.isna(c) else c for c in column] for name, column in frame.items()}


def column(values, sep=",", **options):
    rows = "".join(f'"{value}"{sep}{"ab"[at % 2]}\n' for at, value in enumerate(values))
    return cells(f"x{sep}y\n{rows}", **options)["x"]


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


def test_a_code_page_is_found_at_the_end_of_a_very_long_line():
    content = ("x,y\n" + "a" * 300_000 + ",Crème brûlée à Montréal\nb,c\n").encode("cp1252")
    assert cells(content)["y"][0] == "Crème brûlée à Montréal"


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


def test_an_endless_binary_stream_is_refused_at_its_start():
    chunks = iter([random.Random(0).randbytes(1 << 16)] * 3)
    with pytest.raises(splitcli.SplitError, match="binary"):
        spooled("a pipe", chunks, Runtime())
    assert len(list(chunks)) == 2


def test_the_reader_loads_without_pandas_so_that_it_can_parse_meanwhile():
    code = "import sys, splitcli.reading.reader; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
