"""Time `rank` and `tree --max-depth 8` beside the peers.

    python benchmarks/speed.py [--runs 5] [--seed 0] [WORKLOAD...]

It installs the Python peers into its work folder. rpart takes part if Rscript has it and
data.table (on Debian: r-cran-rpart and r-cran-data.table). Each figure is the median of
interleaved runs in fresh processes. A peer that is over twice as slow as the best on the first
round, and is not the leanest or the fastest exact one, is not run again.
"""

import argparse
import shutil
import subprocess
import sys
from statistics import median

from measure import HERE, SPLITCLI, WORK, print_table, run, table

PACKAGES = ["pandas", "pyarrow", "scikit-learn", "lightgbm", "xgboost-cpu", "ydf"]
EXACT = {"sklearn", "ydf", "rpart"}
TIMED_CALL = """
import sys, time, pandas, splitcli
frame = splitcli.read_table(sys.argv[1])
started = time.perf_counter()
splitcli.{}(frame, "y", split="binary"{})
print(time.perf_counter() - started)
"""


def peer_python():
    python = WORK / "peers" / "bin" / "python"
    if not (done := WORK / "peers" / "installed").exists():
        run(sys.executable, "-m", "venv", WORK / "peers")
        packages = [p if sys.platform == "linux" else p.removesuffix("-cpu") for p in PACKAGES]
        run(python, "-m", "pip", "install", *packages)
        done.touch()
    return python


def has_rpart():
    probe = ["Rscript", "-e", "library(rpart); library(data.table)"]
    return shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode


def commands(workload, job, path):
    depth = ["--max-depth", 8] * (job == "tree")
    call = TIMED_CALL.format(*(("grow", ", max_depth=8") if depth else ("rank", "")))
    ours = {
        "command": [*SPLITCLI, job, path, "--target", "y", "--split", "binary", *depth],
        "call": [sys.executable, "-c", call, path],
    }
    if workload == "small":
        return ours, {
            "imports": [sys.executable, "-c", "import pandas, typer, rich.table; print(1)"]
        }
    # The boosting libraries have no single multi-class tree, and rpart does not finish one.
    many = workload == "multiclass"
    names = ["sklearn", "ydf"] + ["lightgbm", "xgboost"] * (not many)
    peers = {name: [peer_python(), HERE / "peers.py", name, job, path, 8] for name in names}
    if not many and has_rpart():
        peers["rpart"] = ["Rscript", HERE / "rpart.R", job, path, 8]
    return ours, peers


def figures(runs):
    """Whole seconds, seconds after loading, and peak memory."""
    after = [float(one.last_line) for one in runs] if runs[0].last_line[:1].isdigit() else [0]
    return median(r.seconds for r in runs), median(after), median(r.megabytes for r in runs)


def best(results, measure, among=None):
    names = [name for name in results if among is None or name in among] or list(results)
    name = min(names, key=lambda name: figures(results[name])[measure])
    return name, figures(results[name])[measure]


def compare(workload, job, path, rounds):
    ours, peers = commands(workload, job, path)
    run(*ours["command"])
    mine, theirs = {name: [] for name in ours}, {name: [] for name in peers}
    for _ in range(rounds):
        for results, some in ((mine, ours), (theirs, peers)):
            for name, command in some.items():
                results[name].append(run(*command))
        leaders = {best(theirs, 2)[0], best(theirs, 1, EXACT)[0]}
        close = {
            n for n in peers for m in (0, 1) if figures(theirs[n])[m] <= 2 * best(theirs, m)[1]
        }
        peers = {name: command for name, command in peers.items() if name in leaders | close}
    whole, _, memory = figures(mine["command"])
    loaded = figures(mine["call"])[1]
    if workload == "small":
        imports = best(theirs, 0)[1]
        return [
            workload,
            job,
            f"{whole:.2f} s; {whole / imports:.2f} of the imports' {imports:.2f}",
            f"{loaded:.3f} s",
            "",
            f"{memory:.0f} MB",
        ]

    def against(own, name, other):
        return f"{own:.2f} s; **{other / own:.1f}x** {name} ({other:.2f})"

    name, lean = best(theirs, 2)
    return [
        *(workload, job, against(whole, *best(theirs, 0)), against(loaded, *best(theirs, 1))),
        against(loaded, *best(theirs, 1, EXACT)).split("; ")[1],
        f"{memory:.0f} MB; {memory / lean:.2f} of {name}",
    ]


def timed(setup, call, *arguments, python=sys.executable):
    code = f"import sys, time; {setup}; started = time.perf_counter(); {call}"
    return [python, "-c", code + "; print(time.perf_counter() - started)", *arguments]


def side_by_side(rounds):
    """Other jobs that have a natural yardstick, in seconds after importing or loading."""
    tall, fifth, european = table("tall"), table("tall", 7, 200_000), WORK / "european.csv"
    if not european.exists():
        with tall.open() as lines, european.open("w", encoding="cp1252") as file:
            file.writelines(
                x.replace(",", ";").replace(".", ",").replace("few_1;", "été;") for x in lines
            )
    by_pandas = timed(
        "import pandas, pyarrow.csv", "pandas.read_csv(sys.argv[1], engine='pyarrow')", tall
    )
    reading = (
        "import splitcli, splitcli.api, splitcli.reading.reader",
        "splitcli.read_table(sys.argv[1])",
    )
    loaded = "import splitcli; frame = splitcli.read_table(sys.argv[1])"
    # The second of two reads shows the steady rate, without the cost of first touching memory.
    again = [
        timed(f"{setup}; {call}", call, tall)
        for setup, call in (
            reading,
            ("import pandas", "pandas.read_csv(sys.argv[1], engine='pyarrow')"),
        )
    ]
    to_purity = timed(loaded, "splitcli.grow(frame, 'y', split='binary', max_depth=400)", fifth)
    by_sklearn = [peer_python(), HERE / "peers.py", "sklearn", "tree", fifth, 1000]
    folds = "; ".join(["splitcli.grow(frame[:160_000], 'y', split='binary', max_depth=400)"] * 5)
    pairs = {
        "read `tall`, against `pandas.read_csv(engine='pyarrow')`": (
            timed(*reading, tall),
            by_pandas,
        ),
        "the same, read a second time": again,
        "the first, with `;`, decimal commas and cp1252": (timed(*reading, european), by_pandas),
        "a tree to purity on 200,000 rows, against scikit-learn": (to_purity, by_sklearn),
        "`prune='cv'` there, against its six trees": (
            timed(loaded, "splitcli.grow(frame, 'y', prune='cv')", fifth),
            timed(
                loaded, folds + "; splitcli.grow(frame, 'y', split='binary', max_depth=400)", fifth
            ),
        ),
        "`check` on `tall`, against `rank`, after loading": tuple(
            timed(loaded, f"splitcli.{name}(frame, 'y')", tall) for name in ("check", "rank")
        ),
    }
    for name, pair in pairs.items():
        runs = [[float(run(*command).last_line) for command in pair] for _ in range(rounds)]
        ours, theirs = map(median, zip(*runs, strict=True))
        yield name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"
    runs = [
        [run(*SPLITCLI, job, tall, "-t", "y").seconds for job in ("check", "rank")]
        for _ in range(rounds)
    ]
    ours, theirs = map(median, zip(*runs, strict=True))
    yield "the same, as whole commands", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = ["tall", "regression", "multiclass", "wide", "small", "others"]
    parser.add_argument("workloads", nargs="*", default=everything)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_table(
        ["workload", "job", "whole command", "after loading", "exact peers", "peak memory"],
        (
            compare(workload, job, table(workload, arguments.seed), arguments.runs)
            for workload in arguments.workloads
            if workload != "others"
            for job in ("rank", "tree")
        ),
    )
    if "others" in arguments.workloads:
        print_table(["job", "seconds", "yardstick", "ratio"], side_by_side(arguments.runs))


if __name__ == "__main__":
    main()
