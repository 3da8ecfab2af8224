"""Compare `bins` with optbinning: information value on public tables, and time on `tall`.

    python benchmarks/bins.py [--runs 3] [--tables FOLDER] [value] [speed]

It installs optbinning into its work folder. Both get at most 6 bins of at least 5% of the rows.
Times are medians of interleaved runs of whole processes.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from measure import HERE, SPLITCLI, WORK, print_table, run, table

TABLES = {"german_credit": ("default", ","), "bank": ("y", ";"), "telco_churn": ("Churn", ",")}
OPTBINNING = """
import json, sys, pandas
from optbinning import OptimalBinning

path, target, sep, trend, *names = sys.argv[1:]
frame = pandas.read_csv(path, engine="pyarrow", sep=sep)
y, found = frame.pop(target), {}
y = (y == y.value_counts().index[-1]).to_numpy(int)
for name in names or frame:
    kind = "numerical" if pandas.api.types.is_numeric_dtype(frame[name]) else "categorical"
    model = OptimalBinning(
        dtype=kind, max_n_bins=6, min_bin_size=0.05, monotonic_trend=trend or None
    )
    bins = model.fit(frame[name].to_numpy(), y).binning_table
    bins.build()
    found[name] = float(bins.iv)
print(json.dumps(found))
"""


def optbinning():
    python = WORK / "optbinning" / "bin" / "python"
    if not (done := WORK / "optbinning" / "installed").exists():
        run(sys.executable, "-m", "venv", WORK / "optbinning")
        run(python, "-m", "pip", "install", "optbinning", "pyarrow")
        done.touch()
    return [python, "-c", OPTBINNING]


def answer(*command):
    run(*command)
    return json.loads((WORK / "output").read_text())


def compare_values(path, target, sep, monotone):
    """Identifiers and columns with missing cells are left out, as the two treat them unlike."""
    document = answer(
        *SPLITCLI, "bins", path, "-t", target, "-f", "json", *["--monotone"] * monotone
    )
    ours = {
        column["feature"]: column["iv"]
        for column in document["features"]
        if column["bins"]
        and not any(one["rule"].endswith(("is missing", "or missing")) for one in column["bins"])
    }
    theirs = answer(*optbinning(), path, target, sep, "auto_asc_desc" * monotone, *ours)
    higher = sum(ours[name] > theirs[name] + 1e-9 for name in ours)
    lower = [name for name in ours if ours[name] < theirs[name] - 1e-9]
    totals = (f"{sum(one.values()):.3f}" for one in (ours, theirs))
    equal = len(ours) - higher - len(lower)
    return [path.stem, "monotone" if monotone else "free", higher, equal, lower or 0, *totals]


def compare_times(rounds):
    path = table("tall")
    commands = ([*SPLITCLI, "bins", path, "-t", "y"], [*optbinning(), path, "y", ",", ""])
    run(*commands[0])
    runs = zip(*([run(*command) for command in commands] for _ in range(rounds)), strict=True)
    ours, theirs = ((median(r.seconds for r in own), own[0].megabytes) for own in runs)
    cells = (f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in (ours, theirs))
    return ["tall", *cells, f"{theirs[0] / ours[0]:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["value", "speed"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tables", type=Path, default=HERE.parent.parent / "shared" / "tables")
    args = parser.parse_args()
    if "value" in args.parts:
        print_table(
            ["table", "bins", "higher", "equal", "lower", "total", "optbinning's"],
            (
                compare_values(args.tables / f"{name}.csv", *about, monotone)
                for name, about in TABLES.items()
                for monotone in (False, True)
            ),
        )
    if "speed" in args.parts:
        print_table(
            ["table", "splitcli", "optbinning", "times as fast"], [compare_times(args.runs)]
        )
