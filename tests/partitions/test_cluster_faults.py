"""A cluster that is interrupted as it starts, or that dies."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TENNIS
from running import COMMAND, Outcome, refused, wait_for

RANK = ["rank", str(TENNIS), "-t", "play", "--jobs", "1", "--scheduler"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_a_signal_stops_a_cluster_that_is_starting(send, number):
    Path("scratch").mkdir()
    with subprocess.Popen(
        [*COMMAND, *RANK, "local"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(Path("scratch").absolute())},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        wait_for(lambda: list(Path("scratch").glob("splitcli-*/*")))
        send(running.pid, number)
        assert (*running.communicate(timeout=90), running.returncode) == (b"", b"", 128 + number)
    assert not os.listdir("scratch")


@pytest.mark.parametrize("step", ["_checked", "OnCluster.from_values", "OnCluster._gather"])
def test_a_scheduler_that_dies_is_named(step):
    local = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", "scheduler", *local, "--scheduler-file", "at.json"]
    with subprocess.Popen([*command, "--no-dashboard"], stderr=subprocess.DEVNULL) as scheduler:
        code = f"""
import os, signal
from splitcli.cli.main import main
from splitcli.partitions import cluster

def after_death(*arguments, step=cluster.{step}):
    os.kill({scheduler.pid}, signal.SIGKILL)
    return step(*arguments)

cluster._wait_for_workers = lambda client: None
cluster.CONNECT_SECONDS = 2
cluster.{step} = after_death
main()
"""
        try:
            wait_for(lambda: Path("at.json").exists() and Path("at.json").read_text())
            address = json.loads(Path("at.json").read_text())["address"]
            command = [sys.executable, "-c", code, *RANK, address]
            done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        finally:
            scheduler.kill()
    assert refused(Outcome(done.returncode, done.stdout, done.stderr), "lost the connection")
