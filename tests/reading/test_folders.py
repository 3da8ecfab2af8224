import glob
import gzip
import os
from pathlib import Path
from urllib.parse import quote

import dask.dataframe
import pandas as pd
import pytest
from conftest import CUSTOMERS, assert_close, saved
from running import cli, process, refused

import splitcli
from splitcli.partitions.runtime import Runtime
from splitcli.reading import opening

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "json.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
}
LITTER = ["_SUCCESS", "_metadata", ".part.crc", "a.crc", "a.csv~", "~$a.xlsx", "_temporary/0/a.csv"]
RANK = ("-t", "y", "-f", "json")


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return saved(content, path)


def partitioned(extension):
    """The table under sales/, and as it is in clean.csv."""
    cities = [city for city in ("Cork", "São Paulo/SP", None) for _ in range(24)]
    frame = pd.DataFrame(
        {
            "x": [at * 7 % 11 + 0.5 for at in range(72)],
            "y": ["yes" if city == "Cork" else "no" for city in cities],
            "year": 2024,
            "city": cities,
            "month": ([2] * 12 + [10] * 12) * 3,
        }
    )
    for (city, month), part in frame.groupby(["city", "month"], dropna=False):
        name = "__HIVE_DEFAULT_PARTITION__" if pd.isna(city) else quote(city, safe="")
        folder = Path(f"sales/year=2024/city={name}/month={month}")
        folder.mkdir(parents=True)
        WRITERS[extension](part[["x", "y"]], folder / f"part-0.{extension}")
    return splitcli.read_table(saved(frame, "clean.csv"))


@pytest.mark.parametrize("extension", WRITERS)
def test_a_folder_or_glob_of_hive_parts_reads_as_the_whole_table(extension):
    expected = partitioned(extension)
    for name in LITTER:
        put(f"sales/{name}", "litter")
    put("sales/year=2024/city=Cork/month=2/part-1", "")
    put("sales/year=2024/city=Cork/month=2/part-2.gz", gzip.compress(b""))
    os.symlink("..", "sales/year=2024/.loop")
    expanded = sorted(glob.glob("sales/year*/*/month=2/*") + glob.glob("sales/year*/*/month=10/*"))
    expanded.sort(key=lambda path: path.replace("month=2", "month=02"))
    for given in (
        "sales",
        Path("sales").absolute(),
        "sales/*",
        "sales/**",
        f"s*/**/*.{extension}",
        ["sales/_SUCCESS", *expanded],
    ):
        pd.testing.assert_frame_equal(splitcli.read_table(given), expected)
    outcome = cli("check", "sales", "-t", "y")
    assert outcome.status == 1 and "city" in outcome.out and outcome.err.count("index") <= 1


def test_every_kind_of_part_is_read_from_disk_and_on_a_cluster(monkeypatch):
    frame = splitcli.read_table(CUSTOMERS).rename(columns={"churned": "y"})
    for at, (extension, write) in enumerate(WRITERS.items()):
        Path(f"all/k={at}").mkdir(parents=True)
        write(
            frame[at * 500 :][:500].select_dtypes(exclude="datetime"), f"all/k={at}/a.{extension}"
        )
    expected = cli("rank", saved(splitcli.read_table("all")), *RANK).json
    assert_close(process("rank", "all", *RANK, "--scheduler", "local").json, expected)
    monkeypatch.setattr(Runtime, "fits", lambda *_: False)
    monkeypatch.setattr(opening, "KEPT_IN_MEMORY", 0)
    assert_close(cli("rank", "all", *RANK, "--memory-limit", "500MB").json, expected)


def test_a_folder_that_is_spelt_out_is_a_column_only_if_it_is_needed():
    partitioned("csv")
    cork = "sales/year=2024/city=Cork"
    assert list(splitcli.read_table(cork)) == ["x", "y", "month"]
    assert list(splitcli.read_table(f"{cork}/month=2/part-0.csv")) == ["x", "y"]
    assert "month" not in cli("drift", f"{cork}/month=2", f"{cork}/month=10").out
    grown = cli("tree", "sales", *RANK, "--test", "sales/*", "--save", "tree.json")
    assert grown.json["test"]["measures"]["accuracy"] == 1
    assert cli("predict", "tree.json", cork).out.split() == ["prediction", *["yes"] * 24]


def test_a_key_is_not_repeated_and_is_missing_where_no_folder_has_it():
    put("t/k=1/a.csv", "K,x\n1,5\n")
    put("t/k=2/j=007/a.csv", "x\n6\n7\n")
    frame = splitcli.read_table("t", header=True)
    assert frame.to_csv(index=False).split() == ["K,x,j", "1,5,", "2,6,007", "2,7,007"]


def test_a_key_that_a_column_contradicts_is_kept_beside_it():
    put("h/k=a/p.csv", "k,y\na,p\n")
    put("h/k=b/p.csv", "k,y\na,q\n")
    assert splitcli.read_table("h").to_csv(index=False).split() == [
        "k,y,k_folder",
        "a,p,a",
        "a,q,b",
    ]
    assert '"k_folder"' in cli("tree", "h", "-t", "y", "--raw", "--save", "tree.json").err
    assert cli("predict", "tree.json", "h/k=a").out.split() == ["prediction", "p"]
    put("t/k=02/p.csv", "k,y\n2,p\n")
    assert list(splitcli.read_table("t")) == ["k", "y"]


def test_parts_without_a_header_keep_their_first_column():
    put("t/k=a/000000_0", "0,5\n1,6\n")
    put("t/k=b/000000_0", "2,7\n3,8\n")
    assert list(splitcli.read_table("t", header=False)) == ["column_1", "column_2", "k"]


def test_dasks_parts_keep_their_order_and_lose_its_index():
    frame = pd.DataFrame({"x": range(100, 124)})
    dask.dataframe.from_pandas(frame, 12).to_parquet(
        "t", write_metadata_file=True, compute_kwargs={"scheduler": "sync"}
    )
    pd.testing.assert_frame_equal(splitcli.read_table("t"), frame)


def test_a_file_named_like_a_glob_is_itself_and_links_repeat_no_file():
    put("t/a[1].csv", "x,y\n1,2\n")
    put("t/a1.csv", "x,y\n3,4\n")
    os.symlink(".", "t/loop")
    assert splitcli.read_table("t/a[1].csv")["x"].tolist() == [1]
    assert splitcli.read_table("t")["x"].tolist() == [3, 1]


@pytest.mark.parametrize("given", ["t", "t/*.csv"])
def test_an_output_never_replaces_a_file_that_was_found(given):
    content = "x,y\n1,a\n2,b\n"
    path, other = put("t/a.csv", content), saved(content)
    assert refused(cli("rank", given, "-t", "y", "-o", path), "already an input")
    assert refused(cli("tree", other, "-t", "y", "--test", given, "--save", path), "an input")
    assert Path(path).read_text() == content


def test_folders_that_hold_no_table_are_refused():
    put("none/_SUCCESS", "")
    put("blank/part-0", "")
    put("delta/_delta_log/0.json", "{}")
    assert refused(cli("inspect", "none"), "no data file in the folder none")
    assert refused(cli("inspect", "blank"), "blank is empty")
    assert refused(cli("inspect", "delta"), "Delta")
    assert refused(cli("inspect", saved("x,y\n1,2\n"), saved("", "b.csv")), "b.csv is empty")


def test_many_parts_need_few_file_handles():
    resource = pytest.importorskip("resource")
    for at in range(100):
        put(f"t/k={at}/a.csv", "x,y\n1,a\n2,b\n")
        pd.DataFrame({"x": [3], "y": ["a"]}).to_parquet(f"t/k={at}/b.parquet")
    outcome = process(
        "rank", "t", *RANK, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
    assert outcome.json["rows"] == 300
