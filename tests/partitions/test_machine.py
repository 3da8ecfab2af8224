"""What a container and its host have to spare."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import joblib
import psutil
import pytest
from conftest import CUSTOMERS

from splitcli.partitions import machine, runtime, threads

VERSIONS = {
    "0::/pod/box": ("", "memory.max", "memory.current", "", "max"),
    "4:memory:/pod/box": (
        "memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_",
        2**63,
    ),
}


@pytest.mark.parametrize("own", VERSIONS)
@pytest.mark.parametrize(("host", "free"), [(5000, 450), (400, 400)])
def test_free_memory_is_the_limit_less_what_cannot_be_reclaimed(own, host, free, monkeypatch):
    controller, limit, usage, prefix, unlimited = VERSIONS[own]
    pod = Path("cgroups", controller, "pod")
    (pod / "box").mkdir(parents=True)
    stat = f"{prefix}shmem 70\n{prefix}active_file 50\n{prefix}inactive_file 200\n"
    for name, text in {
        limit: 1000,
        usage: 800,
        "memory.stat": stat,
        f"box/{limit}": unlimited,
    }.items():
        (pod / name).write_text(f"{text}\n")
    Path("own").write_text(own + "\n")
    monkeypatch.setattr(machine, "CGROUPS", Path("cgroups"))
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=host))
    assert machine.free_memory() == free


def test_the_libraries_answer():
    assert 0 < machine.free_memory() <= psutil.virtual_memory().total
    assert 1 <= machine.usable_cores() <= os.cpu_count()


@pytest.mark.parametrize(("free", "in_memory"), [(10**9, False), (10**10, True)])
def test_free_memory_is_the_default_limit(free, in_memory, monkeypatch):
    monkeypatch.setattr(runtime, "free_memory", lambda: free)
    with runtime.Runtime() as running:
        assert running.home(20_000_000).partitions.in_memory == in_memory


def test_threads_keep_within_the_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(threads, "usable_cores", machine.usable_cores.__wrapped__)
    assert threads.jobs() == 3


def test_a_small_table_on_a_large_machine_asks_nothing():
    jobs = [[job, str(CUSTOMERS), "-t", "churned"] for job in ("rank", "tree", "bins", "check")]
    code = (
        "import os, sys; os.sched_getaffinity = lambda _: range(64)\n"
        f"from splitcli.cli.app import run; statuses = list(map(run, {jobs}))\n"
        "print(2 in statuses, {'joblib', 'psutil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith(
        "False set()\n"
    )
