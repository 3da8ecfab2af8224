"""Whether the gates pass a real next period, name its planted breaks, and pass unchanged noise.

    python benchmarks/refreshes.py [--seeds 0 1 2] [--other-series | --noise DRAWS]

The model-labelled cases come from ../shared/gate/make_refreshes.py, and are read as the commands
read them. A break is named if there is a finding on its column that the unbroken period did not
have. --other-series cuts up public tables that the limits were not set on.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_tally

import splitcli
from splitcli.options import ReadOptions, RunOptions
from splitcli.partitions.runtime import Runtime
from splitcli.reading.reader import Expected, read_files

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "gate"))
import make_refreshes  # noqa: E402

NOISE_SHAPES = [(50, 5), (50, 200), (250, 20), (1_000, 50), (5_000, 10), (50_000, 5)]


def read(path, baseline=None):
    with Runtime(RunOptions(jobs=1), in_memory=True) as runtime:
        return read_files([path], ReadOptions(), runtime, baseline and Expected.of(baseline))


def other_series(folder):
    """Two tables in their own order of time, and two dealt into periods at random."""

    def table(name, **options):
        return pd.read_csv(SHARED / "tables" / name, dtype=str, keep_default_na=False, **options)

    def dealt(frame):
        return frame.assign(period=np.random.default_rng(0).integers(1, 10, len(frame)))

    bike, bank = table("bike_day.csv"), table("bank.csv", sep=None, engine="python")
    months = bike["yr"].astype(int) * 12 + bike["mnth"].astype(int)
    bike = bike.drop(columns=["casual", "registered"]).assign(period=(months + 2) // 3)
    bank["period"] = pd.to_datetime(bank.pop("month"), format="%b").dt.month
    adult = table("adult.csv", header=None).add_prefix("c")
    for name, frame, target, task in [
        ("bike_quarters", bike, "cnt", "regression"),
        ("bank_months", bank[bank["period"] < 12], bank.columns[-2], "classification"),
        (
            "diamonds",
            dealt(table("diamonds.csv").drop(columns=["carat", "x", "y", "z"])),
            "price",
            "regression",
        ),
        ("adult", dealt(adult), adult.columns[-1], "classification"),
    ]:
        frame.to_csv(path := Path(folder) / f"{name}.csv", index=False)
        yield {"path": path, "target": target, "task": task, "period": "period", "drop": []}


def judge(job):
    spec, seed = job
    outcomes, baselines, unbroken = [], {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = make_refreshes.write_series(spec, SHARED / "series" / spec["path"], folder, seed)
        for case, source in product(list(cases), ("previous", "history")):
            if (old := case[source]) not in baselines:
                period = case["period"] if source == "history" else None
                baselines[old] = splitcli.baseline(
                    read(folder / old), case["target"], task=case["task"], period=period, jobs=1
                )
            report = splitcli.check(
                read(folder / case["new"], baselines[old]), baseline=baselines[old], jobs=1
            )
            found = {(finding.check, finding.feature) for finding in report.findings}
            said = "; ".join(f"{f.check} {f.subject} {f.message}" for f in report.findings[:4])
            detail = f"{case['series']} {case['kind']}, seed {seed}: {said or 'passed'}"
            if case["label"] == "refresh":
                unbroken[old] = found
                named = any(feature == case["period"] for _, feature in found)
                outcomes.append((f"{source}: refreshes passed", report.passed, detail))
                outcomes.append((f"{source}: period column not named", not named, detail))
            else:
                named = {feature for _, feature in found - unbroken[old]}
                right = bool(named & set(case["columns"]) if case["columns"] else named)
                outcomes.append((f"{source}: breaks named", right, f"{case['columns']} {detail}"))
    return outcomes


def noise(rng, rows, columns):
    draws = [
        lambda: rng.normal(size=rows),
        lambda: rng.choice(list("abcde"), rows, p=[0.6, 0.25, 0.1, 0.04, 0.01]),
        lambda: rng.lognormal(0, 2, rows).round(2),
        lambda: np.char.add("k", rng.integers(0, 200, rows).astype(str)),
        lambda: np.where(rng.random(rows) < 0.03, np.nan, rng.poisson(2, rows)),
        lambda: (rng.random(rows) < 0.05) * rng.exponential(50, rows),
        lambda: np.char.add("z", rng.zipf(1.5, rows).astype(str)),
    ]
    cells = {f"x{at}": draws[at % len(draws)]() for at in range(columns)}
    return pd.DataFrame(cells | {"y": rng.choice(["no", "yes"], rows, p=[0.7, 0.3])})


def judge_noise(job):
    shape, seed = job
    rng = np.random.default_rng([seed, *shape])
    old, new = noise(rng, *shape), noise(rng, *shape)
    reports = {
        "check --baseline": splitcli.check(
            new, baseline=splitcli.baseline(old, "y", jobs=1), jobs=1
        ),
        "drift --check": splitcli.drift(old, new, jobs=1).report,
    }
    return [
        (
            f"{command}, {shape}: passed",
            r.passed,
            f"seed {seed}: {[(f.check, f.subject, f.message) for f in r.findings]}",
        )
        for command, r in reports.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--other-series", action="store_true")
    parser.add_argument("--noise", type=int, metavar="DRAWS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        if arguments.noise:
            results = pool.map(judge_noise, product(NOISE_SHAPES, range(arguments.noise)))
        else:
            listing = (SHARED / "series" / "series.json").read_text(encoding="utf-8")
            specs = other_series(folder) if arguments.other_series else json.loads(listing)
            results = pool.map(judge, product(specs, arguments.seeds))
        print_tally(results)


if __name__ == "__main__":
    main()
