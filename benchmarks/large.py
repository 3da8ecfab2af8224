"""`tall` at 1, 10 and 30 million rows from disk, many levels by many classes, and a cluster.

    python benchmarks/large.py

It needs about 25 GB of free disk, 8 GB of memory to make the tables, and the dask extra.
"""

import pickle
import random
import shutil
import time
from collections import defaultdict

from measure import SPLITCLI, WORK, print_table, run, table

LIMIT = ["--memory-limit", "600MB"]
LEVELS = [20_000, 100_000]


def write_joined(path, *sources):
    """Copies of one table would not do: each real column would be a key that `check` reports."""
    with open(path, "wb") as joined:
        for place, source in enumerate(sources):
            with open(source, "rb") as file:
                if place:
                    file.readline()
                shutil.copyfileobj(file, joined)


def write_crowded(path, levels, classes=1000):
    """A column of many levels, which tells half the rows' class."""
    draw = random.Random(0)
    with open(path, "w") as file:
        file.write("level,x,w,y\n")
        for _ in range(5 * levels):
            level = draw.randrange(levels)
            label = draw.choice([level % classes, draw.randrange(classes)])
            file.write(f"v{level},{draw.gauss():.3f},{draw.randint(1, 8) / 4},k{label}\n")


def crowded_rows():
    paths = [WORK / f"crowded-{levels}.csv" for levels in LEVELS]
    for path, levels in zip(paths, LEVELS, strict=True):
        write_crowded(path, levels)
    jobs = ["rank", "rank --weight w", "rank --pairs", "tree --max-depth 3", "bins", "check"]
    for job in [*jobs, "explain --feature level", "baseline", "report"]:
        runs = [run(*SPLITCLI, *job.split(), path, "-t", "y", *LIMIT) for path in paths]
        yield job, *(f"{one.seconds:.1f} s, {one.megabytes:.0f} MB" for one in runs)


def disk_rows(tables):
    model = WORK / "large-model.json"
    run(*SPLITCLI, "tree", tables[0], "-t", "y", "--max-depth", 8, "--save", model)
    jobs = {
        "rank": ["rank", "-t", "y"],
        "tree --max-depth 8": ["tree", "-t", "y", "--max-depth", 8],
        "check": ["check", "-t", "y"],
        "predict": ["predict", model],
    }
    for name, words in jobs.items():
        base = sorted(run(*SPLITCLI, *words, tables[0]).seconds for _ in range(3))[1]
        runs = [run(*SPLITCLI, *words, path, *LIMIT) for path in tables[1:]]
        cells = (f"{r.seconds:.1f} s ({r.seconds / base:.0f}x), {r.megabytes:.0f} MB" for r in runs)
        yield name, f"{base:.1f} s", *cells


def cluster_rows(path):
    """Counts what the client sends and receives, by stage."""
    from splitcli import api
    from splitcli.options import ReadOptions, RunOptions
    from splitcli.partitions import cluster, threads
    from splitcli.partitions.runtime import Runtime
    from splitcli.reading.reader import read_files

    costs, now = defaultdict(lambda: [0, 0, 0, 0.0]), [""]
    gather, submit = cluster.OnCluster._gather, cluster.OnCluster._submit

    def counting_gather(self, futures):
        started, results = time.perf_counter(), gather(self, futures)
        costs[now[0]][0] += 1
        costs[now[0]][2] += len(pickle.dumps(results))
        costs[now[0]][3] += time.perf_counter() - started
        return results

    def counting_submit(self, function, *arguments):
        costs[now[0]][1] += len(pickle.dumps(function))
        return submit(self, function, *arguments)

    cluster.OnCluster._gather, cluster.OnCluster._submit = counting_gather, counting_submit
    threads.PROGRESS.set(lambda stage, done, total: now.__setitem__(0, stage))
    with Runtime(RunOptions(scheduler="local")) as runtime:
        api.grow(read_files([path], ReadOptions(), runtime), "y", max_depth=8, split="binary")
    for stage, (rounds, sent, received, seconds) in costs.items():
        yield stage, rounds, f"{sent / 1e6:.2f}", f"{received / 1e6:.2f}", f"{seconds:.1f}"


def main():
    tables = [table("tall"), table("tall", rows=10_000_000), WORK / "tall-joined.csv"]
    if not tables[2].exists():
        thirds = [table("tall", seed, 10_000_000) for seed in range(3)]
        write_joined(draft := tables[2].with_suffix(".part"), *thirds)
        draft.rename(tables[2])
    print_table(["1,000 classes", *(f"{levels:,} levels" for levels in LEVELS)], crowded_rows())
    print_table(["command", "1 million, in memory", "10 million", "30 million"], disk_rows(tables))
    print_table(["stage", "rounds", "MB sent", "MB received", "seconds"], cluster_rows(tables[1]))


if __name__ == "__main__":
    main()
