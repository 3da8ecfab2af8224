"""How many planted leaks and harmful changes the gates find, and how often they cry wolf.

    python benchmarks/gates.py [--seeds 0 1 2 3 4] [--other-tables]

The model-labelled cases come from ../shared/gate/make_cases.py. Each is written as CSV and read
back, as in a pipeline. --other-tables uses the public tables that the limits were not set on.
"""

import argparse
import json
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from measure import print_tally

import splitcli

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "gate"))
import make_cases  # noqa: E402

# As in the main list, real leaks and near-deterministic columns are dropped first.
OTHER_TABLES = [
    ("titanic.csv", "Survived", "classification", []),
    ("breast_cancer.csv", "diagnosis", "classification", []),
    ("house_votes_84.csv", "Class", "classification", ["V4"]),
    ("mushrooms.csv", "type", "classification", ["odor"]),
    ("AmesHousing.csv", "SalePrice", "regression", []),
    ("diamonds.csv", "price", "regression", ["carat", "x", "y", "z"]),
]


def read_back(frame, path):
    frame.to_csv(path, index=False)
    return splitcli.read_table(path, jobs=1)


def judge(job):
    table, seed = job
    warnings.simplefilter("ignore", splitcli.ReadingNote)
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        for case in make_cases.build(table, seed):
            frames = [read_back(frame, Path(folder) / "case.csv") for frame in case.files.values()]
            if len(frames) == 1:
                reports = {"check": splitcli.check(frames[0], table.target, task=table.task)}
            else:
                baseline = splitcli.baseline(frames[0], table.target, task=table.task)
                reports = {"check --baseline": splitcli.check(frames[1], baseline=baseline)}
                if case.label == "harmless":
                    reports["drift --check"] = splitcli.drift(*frames).report
            for command, report in reports.items():
                named = {finding.feature for finding in report.findings}
                right = case.column in named if case.column else report.passed
                wrong = "; ".join(f"{f.feature} {f.message}" for f in report.findings[:2])
                detail = f"{table.name} {case.kind}, seed {seed}: {wrong or 'passed'}"
                outcomes.append((f"{command}, {case.label}", right, detail))
    return outcomes


def tables(others):
    if not others:
        return list(make_cases.read_tables(SHARED / "gate" / "tables.json"))
    specs = [
        {"path": str(SHARED / "tables" / name), "target": target, "task": task, "drop": drop}
        for name, target, task, drop in OTHER_TABLES
    ]
    with tempfile.TemporaryDirectory() as folder:
        (listing := Path(folder) / "tables.json").write_text(json.dumps(specs))
        return list(make_cases.read_tables(listing))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--other-tables", action="store_true")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        print_tally(pool.map(judge, product(tables(arguments.other_tables), arguments.seeds)))


if __name__ == "__main__":
    main()
