"""Memory, disk and a cluster give the same answers, however the table is cut."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import TENNIS, assert_close, saved
from running import COMMAND, cli, process, refused
from tables import random_table

import splitcli
from splitcli.partitions import runtime
from splitcli.reading.csv import delimited
from splitcli.table import summary, value_counts

JOBS = [
    "rank old.csv -t y --weight w",
    "rank old.csv -t amount -c variance --where few=L01",
    "tree old.csv -t y --max-depth 4 --test new.csv",
    "tree old.csv -t amount --prune cv --max-depth 2 --include note,ties,late_gap",
    "explain old.csv -t y --feature smooth",
    "inspect old.csv",
    "check old.csv old.csv -t y --max-leak 0.05",
    "check new.csv --baseline baseline.json",
    "drift old.csv new.csv",
]


def write_tables(seed):
    """A column's first text, decimal and missing cell each come in the last row."""
    for name, rows in (("old.csv", 300), ("new.csv", 200)):
        frame = random_table(seed + rows, rows, "gini", weighted=True).drop(
            columns=["outliers", "zeros"]
        )
        rng, most = np.random.default_rng(seed), [n % 40 for n in range(rows - 1)]
        frame["amount"] = (frame["smooth"] * 10 + rng.normal(size=rows)).round(2)
        frame["note"] = rng.choice(['a "b"\n\n"c",', "line\nbreak", "\n,\nx", "plain"], rows)
        frame["late_text"] = [n % 3 for n in most] + ["3+"]
        for column, last in (("late_decimal", 0.5), ("late_gap", None), ("late_stray", "oops")):
            frame[column] = pd.Series([*most, last], dtype=object)
        saved(frame, name)
    cli("baseline", "old.csv", "-t", "y", "-o", "baseline.json")
    cli("tree", "old.csv", "-t", "y", "--save", "model.json")


def answers(*options):
    found = [cli(*job.split(), "-f", "json", *options).json for job in JOBS]
    del found[4]["curve"]  # A cluster samples it at the edges of bins.
    texts = ["predict model.json new.csv --keep note", "baseline old.csv -t amount"]
    return found + [cli(*job.split(), *options).out for job in texts]


def cut_small(monkeypatch, size):
    monkeypatch.setattr(delimited, "PIECE_BYTES", size)
    monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 0)
    monkeypatch.setattr(runtime, "PARTITION_CELLS", size // 5)
    monkeypatch.setattr(value_counts, "RANGE_CELLS", 700)


@pytest.fixture
def on_disk(monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").absolute()))
    return lambda: monkeypatch.setattr(runtime.Runtime, "fits", lambda *_: False)


@pytest.mark.parametrize(("seed", "size"), [(0, 2500), (1, 7000), (2, 30_000)])
def test_the_disk_gives_the_answers_of_memory(seed, size, on_disk, monkeypatch):
    write_tables(seed)
    expected = answers()
    cut_small(monkeypatch, size)
    on_disk()
    assert_close(answers(), expected)
    assert not os.listdir("scratch")


@pytest.mark.parametrize("criterion", ["gini", "variance"])
def test_an_identifier_too_large_to_gather_keeps_its_gain(criterion, on_disk, monkeypatch):
    frame = random_table(0, 300, criterion)[["smooth", "y"]].assign(
        id=[f"u{n % 220}" for n in range(300)]
    )
    arguments = (saved(frame), "-t", "y", "-c", criterion, "-f", "json")
    rank, check = cli("rank", *arguments).json, cli("check", *arguments, "--max-leak", 0).json
    saved(frame.assign(id=frame["id"].mask(frame.index % 2 == 0, "UNKNOWN")), "new.csv")
    gates = [
        ("drift", "table.csv", "new.csv", "-f", "json"),
        ("baseline", "new.csv", "-t", "y", "--include", "id"),
    ]
    verdicts = [cli(*gate).json for gate in gates]
    cut_small(monkeypatch, 1500)
    on_disk()
    monkeypatch.setattr(summary, "MAX_GATHERED_LEVELS", 50)
    last = cli("rank", *arguments).json["features"][-1]
    assert (last["feature"], last["branches"]) == ("id", [])
    assert last["gain"] == pytest.approx(rank["features"][-1]["gain"], rel=1e-9)
    assert cli("check", *arguments, "--max-leak", 0).json["passed"] == check["passed"]
    assert cli(*gates[0]).json["findings"] == verdicts[0]["findings"] != []
    assert cli(*gates[1]).json == verdicts[1]
    assert cli("tree", *arguments).json["skipped"] == ["id"]
    assert refused(cli("tree", *arguments, "--raw"), "--exclude")


def test_a_full_disk_is_a_clear_error(on_disk, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    on_disk()
    monkeypatch.setattr(tempfile, "NamedTemporaryFile", full)
    assert refused(cli("rank", TENNIS, "-t", "play"), "No space left", "TMPDIR")
    assert not os.listdir("scratch")


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_removes_the_temporary_folder(number):
    Path("scratch").mkdir()
    with subprocess.Popen(
        [*COMMAND, "rank", "-", "-t", "y"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": "scratch"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        running.stdin.write(b"x,y\n" + b"1,a\n" * 10_000_000)
        (folder,) = wait_for(lambda: [path.parent for path in Path("scratch").glob("*/*")])
        assert folder.stat().st_mode & 0o077 == 0
        running.send_signal(number)
        running.stdin.close()
        assert (running.wait(60), running.stderr.read()) == (128 + number, b"")
    assert not os.listdir("scratch")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers, on loopback only."""
    folder = tmp_path_factory.mktemp("cluster")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *local], cwd=folder, stderr=subprocess.DEVNULL
        )
        for words in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        import distributed

        with distributed.Client(
            scheduler_file=str(folder / "scheduler.json"), timeout=90
        ) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for one in processes:
            one.kill()
            one.wait()


def test_a_cluster_gives_the_answers_of_memory(cluster, monkeypatch):
    write_tables(3)
    expected = answers()
    cut_small(monkeypatch, 20_000)
    assert_close(answers("--scheduler", cluster[0]), expected)


def test_a_dask_frame_gives_the_answers_of_a_pandas_one(cluster):
    import dask.dataframe
    import distributed

    frame = random_table(0, 300, "gini")
    with distributed.Client(cluster[0]):
        spread = dask.dataframe.from_pandas(frame, npartitions=3)
        for function in (
            splitcli.rank,
            splitcli.check,
            lambda *given: splitcli.grow(*given, max_depth=3),
        ):
            assert_close(function(spread, "y").to_dict(), function(frame, "y").to_dict())


def test_a_run_survives_the_death_of_a_worker(cluster, monkeypatch):
    from splitcli.trees import grower

    def kill_at_the_third_level(name):
        if name.endswith("level 3"):
            cluster[1][0].kill()

    write_tables(4)
    arguments = ("tree", "old.csv", "-t", "y", "--max-depth", 4, "-f", "json")
    expected = cli(*arguments).json
    cut_small(monkeypatch, 8000)
    monkeypatch.setattr(grower, "stage", kill_at_the_third_level)
    assert_close(cli(*arguments, "--scheduler", cluster[0]).json, expected)
    assert cluster[1][0].wait(10) == -signal.SIGKILL


def test_a_local_cluster_runs_quietly():
    outcome = process("rank", TENNIS, "-t", "play", "--scheduler", "local", "--jobs", 1)
    assert (outcome.out, outcome.err) == (cli("rank", TENNIS, "-t", "play").out, "")


def test_cluster_faults_say_what_to_do(monkeypatch):
    import socket

    from splitcli.partitions import cluster

    arguments = ("rank", TENNIS, "-t", "play", "--scheduler")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert refused(
            cli(*arguments, f"tcp://127.0.0.1:{silent.getsockname()[1]}"), "no Dask scheduler"
        )
    monkeypatch.delitem(sys.modules, "splitcli.partitions.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert refused(cli(*arguments, "local"), ".[dask]")


def test_a_worker_with_another_version_is_named(cluster, monkeypatch):
    monkeypatch.setattr("splitcli.partitions.cluster.__version__", "99")
    outcome = cli("rank", TENNIS, "-t", "play", "--scheduler", cluster[0])
    assert refused(outcome, "lacks split-analyzer 99")
