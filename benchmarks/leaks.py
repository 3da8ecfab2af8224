"""How many leaks of each kind `check` names, and how often it fails or warns of a clean table.

    python benchmarks/leaks.py [--seeds 0 1 2] [--parts planted copies kinds series noise]

The leaks are model-labelled, and planted in the public tables of ../shared.
"""

import argparse
import json
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from gates import SHARED, make_cases, read_back, tables

import splitcli

PLANTED = make_cases.PLANTED


def check(frame, target, task, test=None):
    warnings.simplefilter("ignore", splitcli.ReadingNote)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.csv"
        test = None if test is None else read_back(test, path)
        return splitcli.check(read_back(frame, path), target, task=task, test=test, jobs=1)


def said(findings):
    return "; ".join(f"{one.subject} {one.message}" for one in findings[:3]) or "nothing"


def named(kind, where, found, columns):
    return kind, any(set(one.features) == set(columns) for one in found), f"{where}: {said(found)}"


def clean(kind, where, report):
    yield f"{kind} pass", report.passed, f"{where}: {said(report.findings)}"
    yield f"{kind} have no warning", not report.warnings, f"{where}: {said(report.warnings)}"


def planted(table, seed, group):
    """The single files of make_cases.py, as gates.py judges them, with their warnings too."""
    for case in make_cases.build(table, seed):
        if case.label not in ("leak", "clean"):
            return
        report = check(case.files["data"], table.target, table.task)
        where = f"{table.name} {case.kind}, seed {seed}"
        if case.column:
            yield named(f"{group}: leaks named", where, report.findings, [case.column])
        else:
            yield from clean(f"{group}: clean files", where, report)


def copies(table):
    for name, column in table.frame.select_dtypes("number").items():
        if column.nunique() > 10 and column.kurt() > 10:
            for kind, copy in (("copy", column), ("logarithm", np.log1p(column - column.min()))):
                frame = pd.DataFrame({"y": column, PLANTED: copy, "z": table.frame[table.target]})
                found = check(frame, "y", "regression").findings
                yield named(f"heavy tail: {kind}", f"{table.name} {name}", found, [PLANTED])


def kinds(table, seed):
    rng, where = np.random.default_rng(seed), f"{table.name}, seed {seed}"
    for plant in (events, texts, formulas, overlaps):
        yield from plant(table, rng, where)


def events(table, rng, where):
    frame, y = table.frame, table.frame[table.target]
    if table.task == "regression":
        rare = (y >= y.quantile(0.95)).to_numpy()
    else:
        usual, event = y.value_counts().index[:2]
        extra = y.index[y == event][max(15, (y == usual).sum() // 19) :]
        frame = frame[y.isin([usual, event])].drop(index=extra)
        rare = (frame[table.target] == event).to_numpy()
    rows = len(frame)
    is_set = rare & (rng.random(rows) < 0.7)
    strays = np.isin(np.arange(rows), rng.choice(np.flatnonzero(~rare), 2, replace=False))
    days = (np.datetime64("2020-01-01") + rng.integers(0, 900, rows)).astype(str)
    for kind, column in {
        "0": np.where(is_set, rng.lognormal(4, 1, rows).round(2), 0),
        "open": np.where(is_set, rng.choice(["paid", "lost", "moved"], rows), "open"),
        "9999-12-31": np.where(is_set, days, "9999-12-31"),
        "blank, with two strays": np.where(is_set | strays, days, None),
    }.items():
        report = check(frame.assign(**{PLANTED: column}), table.target, table.task)
        yield named(f"set after the event, else {kind}", where, report.findings, [PLANTED])


def texts(table, rng, where):
    y = table.frame[table.target]
    serials = rng.permutation(len(y))
    places = np.lexsort((serials, y.rank())).argsort()
    for kind, column in {
        "label in a path": [f"s{at}/{label}/x.png" for at, label in zip(serials, y, strict=True)],
        "text ID in the target's order": [f"ID-{place:06}" for place in places],
    }.items():
        report = check(table.frame.assign(**{PLANTED: column}), table.target, table.task)
        yield named(kind, where, report.findings + report.warnings, [PLANTED])


def formulas(table, rng, where):
    frame = table.frame.drop(columns=table.target)
    numbers = [name for name, x in frame.select_dtypes("number").items() if x.nunique() > 20]
    for kind, count, formula in (
        ("sum", 2, lambda a, b: a + b),
        ("difference", 2, lambda a, b: a - b),
        ("product", 2, lambda a, b: a * b),
        ("ratio", 2, lambda a, b: a / b.where(b != 0)),
        ("four terms", 4, lambda a, b, c, d: a + b + c - d),
    ):
        if len(numbers) >= count:
            names = rng.choice(numbers, count, replace=False).tolist()
            y = formula(*(frame[name] for name in names)).round(4)
            y = y.mask(rng.random(len(y)) < 0.01, y.median())
            found = check(frame.assign(**{PLANTED: y}), PLANTED, "regression").findings
            yield named(f"formula, 1% spoilt: {kind}", f"{where}, {names}", found, names)


def overlaps(table, rng, where):
    def overlap(train, test):
        report = check(train, table.target, table.task, test.drop(columns=table.target))
        return [
            [f for f in fs if f.check == "overlap"] for fs in (report.findings, report.warnings)
        ]

    frame = table.frame.sample(frac=1, random_state=rng)
    frame = frame.drop_duplicates([name for name in frame if name != table.target])
    cut = len(frame) * 3 // 4
    train, test = frame[:cut], frame[cut:]
    failed, warned = overlap(train, test)
    yield "overlap: disjoint splits pass", not failed, f"{where}: {said(failed)}"
    yield "overlap: disjoint splits have no warning", not warned, f"{where}: {said(warned)}"
    failed, _ = overlap(train, pd.concat([test, train[: -(-len(test) // 20)]]))
    yield named("overlap: 5% copied", where, failed, [])
    keyed = frame.assign(**{PLANTED: [f"u{n}" for n in rng.integers(0, cut // 2, len(frame))]})
    yield named("overlap: shared entities", where, overlap(keyed[:cut], keyed[cut:])[1], [PLANTED])
    few = frame.filter([table.target, *frame.columns[frame.nunique() < 10][:6]])
    few = few.loc[:, ~few.columns.duplicated()]
    if few.shape[1] > 1:
        failed, _ = overlap(few[:cut], few[cut:])
        yield "overlap: splits of few-valued columns pass", not failed, f"{where}: {said(failed)}"


def series(spec):
    frame = pd.read_csv(SHARED / "series" / spec["path"]).drop(columns=spec["drop"])
    for period, rows in [("all", frame), *frame.groupby(spec["period"])]:
        if len(rows) >= 10:
            report = check(rows, spec["target"], spec["task"])
            yield from clean("series: periods", f"{spec['path']} {period}", report)


def noise(rows, seed):
    rng = np.random.default_rng([rows, seed])
    draws = (
        lambda: rng.normal(size=rows).round(2),
        lambda: rng.lognormal(0, 2, rows).round(2),
        lambda: rng.poisson(rng.choice([0.1, 1, 20]), rows),
        lambda: rng.integers(0, 2, rows),
        lambda: np.char.add("k", rng.integers(0, rng.choice([3, 50, 10**6]), rows).astype(str)),
        lambda: np.where(rng.random(rows) < 0.8, np.nan, rng.random(rows)),
    )
    for at in range(20):
        frame = pd.DataFrame({f"x{i}": draws[i % 6]() for i in range(20)}).assign(y=draws[at % 4]())
        if frame["y"].nunique() > 1:
            report = splitcli.check(frame, "y", jobs=1)
            yield from clean(f"noise, {rows:>5} rows:", f"seed {seed}", report)


def run(job):
    return list(job[0](*job[1:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--parts", nargs="+")
    arguments = parser.parse_args()
    groups = {"11 tables": tables(False), "six others": tables(True)}
    every, seeds = [table for group in groups.values() for table in group], arguments.seeds
    specs = json.loads((SHARED / "series" / "series.json").read_text(encoding="utf-8"))
    jobs = [
        *((planted, t, seed, name) for name in groups for t in groups[name] for seed in seeds),
        *((copies, table) for table in every),
        *((kinds, table, seed) for table in every for seed in seeds),
        *((series, spec) for spec in specs),
        *((noise, rows, seed) for rows in (10, 15, 30, 100, 1000, 10_000) for seed in seeds),
    ]
    jobs = [job for job in jobs if not arguments.parts or job[0].__name__ in arguments.parts]
    cases, right = Counter(), Counter()
    with ProcessPoolExecutor() as pool:
        for outcomes in pool.map(run, jobs):
            for kind, is_right, detail in outcomes:
                cases[kind] += 1
                right[kind] += is_right
                if not is_right:
                    print(f"not so: {kind}: {detail}", flush=True)
    for kind, count in sorted(cases.items()):
        print(f"{kind}: {right[kind]} of {count}")


if __name__ == "__main__":
    main()
