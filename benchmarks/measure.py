"""What the benchmarks share: a work folder, its tables, timing a process, and printing."""

import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path(os.environ.get("SPLITCLI_BENCHMARK_FOLDER", HERE / ".work"))
SPLITCLI = [sys.executable, "-m", "splitcli"]
# Everyone gets compiled bytecode, and the linear algebra library's own choice of kernel.
UNSET = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    last_line: str


def run(*command):
    WORK.mkdir(exist_ok=True)
    with (WORK / "output").open("w+b") as output, (WORK / "errors").open("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=ENVIRONMENT
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = (
            time.perf_counter() - started,
            os.waitstatus_to_exitcode(status),
        )
        if process.returncode not in ((0, 1) if "check" in command else (0,)):
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        output.seek(max(output.seek(0, os.SEEK_END) - 200, 0))
        lines = output.read().decode(errors="replace").splitlines()
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, lines[-1] if lines else "")


def table(workload, seed=0, rows=None):
    path = WORK / f"{workload}-{seed}-{rows or 'default'}.csv"
    if not path.exists():
        size = ["--rows", rows] if rows else []
        run(
            sys.executable,
            HERE / "workloads.py",
            workload,
            draft := path.with_suffix(".part"),
            "--seed",
            seed,
            *size,
        )
        draft.rename(path)
    return path


def print_table(titles, rows):
    print("| " + " | ".join(titles) + " |\n|" + "---|" * len(titles))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_tally(results):
    """Each result is a list of outcomes: the kind of case, whether it was right, and a detail."""
    cases, right = Counter(), Counter()
    for outcomes in results:
        for kind, is_right, detail in outcomes:
            cases[kind] += 1
            right[kind] += is_right
            if not is_right:
                print(f"wrong: {kind}: {detail}")
    for kind, count in sorted(cases.items()):
        print(f"{kind}: {right[kind]} of {count} right ({right[kind] / count:.1%})")
