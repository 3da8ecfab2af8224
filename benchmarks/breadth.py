"""Time every command, criterion, split mode and format on awkward tables, at two sizes.

    python benchmarks/breadth.py [WORD]

With WORD, only the cases whose name has it. Each figure is one run of the whole command; "growth"
is the large table's time and memory over the small one's, which has a tenth of the rows or columns.
"""

import sys

import numpy as np
import pandas as pd
from measure import SPLITCLI, WORK, print_table, run
from workloads import make

SEED = 7  # Not the one that the engine was tuned on.
TREE = "tree {} -t y --max-depth 8"


def awkward(rows):
    rng, frame = np.random.default_rng(SEED), make(rows, 4, 2, SEED)
    return frame.assign(
        cauchy=rng.standard_cauchy(rows),
        lognormal=np.exp(rng.normal(size=rows) * 8),
        sentinel=np.where(rng.random(rows) < 0.1, -(2**62), rng.integers(0, 10**6, rows)),
        zeros=np.where(rng.random(rows) < 0.9, 0, rng.random(rows)),
        ordered=np.sort(rng.normal(size=rows)),
        halves=rng.integers(0, 10, rows) / 2,
    ).sort_values("real_0")


def dated(rows, spelling):
    seconds = np.random.default_rng(SEED).integers(0, 10**8, (2, rows)).astype("datetime64[s]")
    moments, days = (pd.Series(one) for one in seconds)
    written = {
        "moment": moments.dt.strftime(f"{spelling} %H:%M:%S"),
        "day": days.dt.strftime(spelling),
    }
    return make(rows, 4, 2, SEED).assign(**written)


def claims(frame):
    return np.random.default_rng(SEED).poisson(np.exp(frame["y"] / 4000 - 14))


TABLES = {
    "tall": lambda n: make(n, 20, 2, SEED).assign(w=np.random.default_rng(SEED).random(n).round(3)),
    "next": lambda n: make(n, 20, 2, SEED + 1),
    "numbers": lambda n: make(n, 20, 0, SEED),
    "counts": lambda n: make(n, 20, 0, SEED).assign(y=claims),
    "noise": lambda n: make(n, 20, 2, SEED).assign(y=np.random.default_rng(0).integers(0, 2, n)),
    "classes": lambda n: make(n // 2, 20, 100, SEED),
    "ids": lambda n: make(n, 4, 2, SEED).assign(
        id=[f"u{i:x}" for i in np.random.default_rng(0).permutation(n)]
    ),
    "awkward": awkward,
    "dates": lambda n: dated(n, "%Y-%m-%d"),
    "day_first": lambda n: dated(n, "%d/%m/%Y"),
    "fifth": lambda n: make(n // 5, 20, 2, SEED),
    "wide": lambda n: make(200, n // 50, 2, SEED),
}
CASES = [
    ("rank", "tall", "rank {} -t y"),
    ("rank, weights", "tall", "rank {} -t y --weight w"),
    ("rank, three criteria", "tall", "rank {} -t y -c gini,entropy,gain-ratio"),
    ("tree, 20 leaves", "tall", "tree {} -t y"),
    ("tree, weights", "tall", TREE + " --weight w"),
    ("tree, entropy", "tall", TREE + " -c entropy"),
    ("tree, gain ratio", "tall", TREE + " -c gain-ratio"),
    ("tree, multiway", "tall", "tree {} -t y --max-depth 4 --split multiway"),
    ("tree, one-vs-rest", "tall", TREE + " --split one-vs-rest --save {}.json"),
    ("tree, competitors", "tall", TREE + " --competitors 2"),
    ("tree, regression", "numbers", TREE + " --min-leaf 50"),
    ("tree, class weights", "tall", TREE + " --class-weight balanced"),
    ("tree, poisson", "counts", TREE + " -c poisson"),
    ("tree, svg", "tall", "tree {} -t y -f svg"),
    ("bins", "tall", "bins {} -t y"),
    ("bins, monotone, regression", "numbers", "bins {} -t y --monotone"),
    ("bins, 100 classes", "classes", "bins {} -t y"),
    ("pairs", "tall", "rank {} -t y --pairs"),
    ("pairs, regression", "numbers", "rank {} -t y --pairs"),
    ("report", "tall", "report {} -t y"),
    ("report, regression", "numbers", "report {} -t y"),
    ("rank, noise target", "noise", "rank {} -t y"),
    ("tree, noise target", "noise", TREE),
    ("rank, 100 classes", "classes", "rank {} -t y"),
    ("tree, 100 classes", "classes", TREE),
    ("rank, an ID column", "ids", "rank {} -t y"),
    ("rank, an ID column, json", "ids", "rank {} -t y -f json"),
    ("check, an ID column", "ids", "check {} -t y"),
    ("rank, tails and sorted", "awkward", "rank {} -t y"),
    ("tree, tails and sorted", "awkward", TREE),
    ("tree, ISO dates", "dates", TREE),
    ("tree, day-first dates", "day_first", TREE),
    ("tree to purity", "fifth", "tree {} -t y --max-depth 400 --split binary"),
    *(
        (f"tree to purity, {f}", "fifth", "tree {} -t y --max-depth 400 -f " + f)
        for f in ("json", "sql", "dot")
    ),
    ("tree, --prune cv", "fifth", "tree {} -t y --prune cv"),
    ("predict", "tall", "predict {}.json {}"),
    ("predict, all extras", "tall", "predict {}.json {} --proba --rule --keep real_0"),
    ("explain", "tall", "explain {} -t y --feature real_0"),
    ("inspect", "tall", "inspect {}"),
    ("check", "tall", "check {} -t y"),
    ("check, regression", "numbers", "check {} -t y"),
    ("check, 100 classes", "classes", "check {} -t y"),
    ("baseline", "tall", "baseline {} -t y -o {}.baseline"),
    ("check --baseline", "tall", "check {} --baseline {}.baseline"),
    ("check --test", "tall", "check {} --test NEXT"),
    ("drift", "tall", "drift {} NEXT"),
    ("rank, 20,000 columns", "wide", "rank {} -t y"),
    ("rank, 20,000 columns, json", "wide", "rank {} -t y -f json"),
    ("bins, 20,000 columns", "wide", "bins {} -t y"),
    ("inspect, 20,000 columns", "wide", "inspect {}"),
    ("check, 20,000 columns", "wide", "check {} -t y"),
]


def table(name, size):
    if not (path := WORK / f"breadth-{name}-{size}.csv").exists():
        run(sys.executable, __file__, "--write", name, size, draft := path.with_suffix(".part"))
        draft.rename(path)
    return path


def timed(name, source, command):
    runs = []
    for size in (100_000, 1_000_000):
        words = [
            table("next", size) if w == "NEXT" else w.replace("{}", str(table(source, size)))
            for w in command.split()
        ]
        runs.append(run(*SPLITCLI, *words))
    small, large = runs
    growth = f"{large.seconds / small.seconds:.1f}x, {large.megabytes / small.megabytes:.1f}x"
    return name, f"{large.seconds:.1f}", f"{large.megabytes:.0f}", growth


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:  # In a process of its own, which keeps this one small.
        TABLES[sys.argv[2]](int(sys.argv[3])).to_csv(sys.argv[4], index=False)
    else:
        cases = (case for case in CASES if "".join(sys.argv[1:]) in case[0])
        print_table(["case", "seconds", "MB", "growth"], (timed(*case) for case in cases))
