"""Every kind of job, to run in memory, from disk and on a cluster."""

import numpy as np
import pandas as pd
from conftest import saved
from running import cli
from tables import random_table

from splitcli.partitions import runtime
from splitcli.reading.csv import delimited
from splitcli.table import value_counts

JOBS = [
    "rank old.csv -t y --weight w",
    "rank old.csv -t amount -c variance --where few=L01",
    "tree old.csv -t y --max-depth 4 --test new.csv",
    "tree old.csv -t amount --prune cv --max-depth 2 --include note,ties,late_gap",
    "explain old.csv -t y --feature smooth",
    "inspect old.csv",
    "check old.csv old.csv -t y --max-leak 0.05",
    "check new.csv --baseline baseline.json",
    "drift old.csv new.csv",
    "bins old.csv -t y --weight w",
    "bins old.csv -t amount --monotone --where few=L01",
    "tree old.csv -t late_decimal -c poisson --weight w --max-depth 2 --include smooth,more",
    "rank old.csv -t y --class-weight balanced --include gappy,few",
    "rank old.csv -t amount --weight w --pairs --raw --include smooth,few,late_gap",
]


def write_tables(seed, without=()):
    """A column's first text, decimal and missing cell each come in the last row."""
    for name, rows in (("old.csv", 300), ("new.csv", 200)):
        frame = random_table(seed + rows, rows, "gini", weighted=True).drop(
            columns=["outliers", "zeros"]
        )
        rng, most = np.random.default_rng(seed), [n % 40 for n in range(rows - 1)]
        frame["amount"] = (frame["smooth"] * 10 + rng.normal(size=rows)).round(2)
        frame["note"] = rng.choice(['a "b"\n\n"c",', "line\nbreak", "\n,\nx", "plain"], rows)
        frame["late_text"] = [n % 3 for n in most] + ["3+"]
        for column, last in (("late_decimal", 0.5), ("late_gap", None), ("late_stray", "oops")):
            frame[column] = pd.Series([*most, last], dtype=object)
        saved(frame.drop(columns=list(without)), name)
    cli("baseline", "old.csv", "-t", "y", "-o", "baseline.json")
    cli("tree", "old.csv", "-t", "y", "--save", "model.json")


def answers(*options):
    found = [cli(*job.split(), "-f", "json", *options).json for job in JOBS]
    del found[4]["curve"]  # A cluster samples it at the edges of bins.
    texts = ["predict model.json new.csv --keep note", "baseline old.csv -t amount"]
    texts += ["tree old.csv -t y --weight w --max-depth 2 --first few --first smooth -f svg"]
    return found + [cli(*job.split(), *options).out for job in texts]


def cut_small(monkeypatch, size):
    monkeypatch.setattr(delimited, "PIECE_BYTES", size)
    monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 0)
    monkeypatch.setattr(runtime, "PARTITION_CELLS", size // 5)
    monkeypatch.setattr(value_counts, "RANGE_CELLS", 700)


def write_leaks():
    """A formula, a copy in rank, a column set after the event, an ordered ID, a label in a path,
    and ten rows that are in both files."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(3, 0.5, (1200, 3)), columns=list("abc"))
    frame.loc[0, "a"] = 1e5
    frame = frame.assign(y=frame.eval("a * b")).round(3)
    y = frame["y"]
    frame = frame.assign(
        log=np.log(y),
        late=frame.pop("c") * (y > 1200),
        id=[f"n{place:04.0f}" for place in y.rank(method="first")],
        path=[f"{key}/{label}.png" for key, label in zip(rng.permutation(1200), y, strict=True)],
    )
    saved(frame[:1000], "train.csv")
    saved(frame[990:], "test.csv")


def leaks(*options):
    report = cli("check", "train.csv", "-t", "y", "--test", "test.csv", "-f", "json", *options).json
    found = report["findings"] + report["warnings"]
    return [(sorted(one["features"]), one["message"]) for one in found]
