"""A table on disk gives the answers of memory, however it is cut."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import TENNIS, assert_close, saved
from jobs import answers, cut_small, write_tables
from running import COMMAND, cli, refused, wait_for
from tables import random_table

from splitcli.partitions import runtime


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


def patch_everywhere(monkeypatch, name, value):
    """A module that imports a constant has its own copy. Only those already loaded are reached."""
    for path, module in list(sys.modules.items()):
        if path.startswith("splitcli.") and name in vars(module):
            monkeypatch.setattr(module, name, value)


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
    patch_everywhere(monkeypatch, "MAX_GATHERED_LEVELS", 50)
    last = cli("rank", *arguments).json["features"][-1]
    assert (last["feature"], last["branches"]) == ("id", [])
    assert last["gain"] == pytest.approx(rank["features"][-1]["gain"], rel=1e-9)
    assert cli("check", *arguments, "--max-leak", 0).json["passed"] == check["passed"]
    assert cli(*gates[0]).json["findings"] == verdicts[0]["findings"] != []
    assert cli(*gates[1]).json == verdicts[1]
    assert cli("tree", *arguments).json["skipped"] == ["id"]
    assert refused(cli("tree", *arguments, "--raw"), "over 50 levels", "--exclude")


def test_a_full_disk_is_a_clear_error(on_disk, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    on_disk()
    monkeypatch.setattr(tempfile, "NamedTemporaryFile", full)
    assert refused(cli("rank", TENNIS, "-t", "play"), "No space left", "TMPDIR")
    assert not os.listdir("scratch")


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
