"""A cluster gives the answers of memory, and its faults are clear."""

import json
import os
import signal
import subprocess
import sys

import pytest
from conftest import TENNIS, assert_close
from jobs import answers, cut_small, leaks, write_leaks, write_tables
from running import cli, process, refused
from tables import random_table

import splitcli

# One process runs these in order, as they share a cluster.
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers, on loopback only."""
    folder = tmp_path_factory.mktemp("cluster")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    unprofiled = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *local],
            cwd=folder,
            env=unprofiled,
            stderr=subprocess.DEVNULL,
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
    # Every column costs round trips, so leave out those that no job names.
    write_tables(3, without=["noise", "mirror", "late_stray"])
    expected = answers()
    cut_small(monkeypatch, 14_000)
    assert_close(answers("--scheduler", cluster[0]), expected)


def test_a_cluster_finds_the_leaks_of_memory(cluster, monkeypatch):
    write_leaks()
    expected = leaks()
    cut_small(monkeypatch, 35_000)
    assert leaks("--scheduler", cluster[0]) == expected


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
