"""Seeded properties of the parsers: what is written reads back, and nothing makes them crash."""

import csv
import io
import json
import random
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from conftest import SAMPLES, saved

import splitcli
from splitcli.reading.csv import delimited

WORDS = [
    "red",
    "New York",
    'a "b"',
    "x,y",
    "p;q",
    "two\nlines",
    "Crème brûlée",
    "5' 3\"",
    "a|b",
    "é",
]


def random_columns(rng):
    makers = [
        lambda: rng.choice(WORDS),
        lambda: round(rng.uniform(-5000, 5000), 2),
        lambda: rng.randrange(10**6),
        lambda: datetime(2020, 1, 13) + timedelta(days=31 * rng.randrange(5) + rng.randrange(9)),
    ]
    chosen, rows = makers[:2] + rng.choices(makers, k=rng.randrange(1, 5)), rng.randrange(12, 90)
    return {
        f"name {at}": [None if at > 1 and rng.random() < 0.15 else make() for _ in range(rows)]
        for at, make in enumerate(chosen)
    }


def written(columns, rng):
    sep, decimal = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"])
    marker, grouped = rng.choice(["", "NA", "null"]), rng.random() < 0.3
    spelling = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ"])

    def cell(value):
        if isinstance(value, datetime):
            return value.strftime(spelling)
        if isinstance(value, int | float):
            text = f"{value:,}" if grouped else str(value)
            return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text
        return value

    def cells(values):
        is_text = any(isinstance(value, str) for value in values)
        return ["" if v is None and is_text else marker if v is None else cell(v) for v in values]

    text = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    titles = [["A report"], []] * (rng.random() < 0.3)
    notes = [[], ["Source: a test"]] * (rng.random() < 0.3)
    rows = [*titles, list(columns), *zip(*map(cells, columns.values()), strict=True), *notes]
    csv.writer(text, delimiter=sep, quoting=quoting, lineterminator=end).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]))


@pytest.mark.parametrize("seed", range(120))
def test_random_tables_in_random_dialects_read_back(seed, monkeypatch):
    rng = random.Random(seed)
    columns = random_columns(rng)
    columns["name 0"][0] = "Crème brûlée"
    if seed % 2:  # Cut into many pieces, some inside quotes.
        monkeypatch.setattr(delimited, "PIECE_BYTES", rng.randrange(20, 300))
        monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
        monkeypatch.setattr(delimited, "TAIL_BYTES", 100)
    frame = splitcli.read_table(saved(written(columns, rng)))
    assert {
        name: [None if pd.isna(c) else c for c in one] for name, one in frame.items()
    } == columns


def mutated(data, rng, inserts):
    data = bytearray(data)
    for _ in range(rng.randrange(1, 6)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 4, 40, 400])] = rng.choice(inserts)
    return bytes(data)


def survivors(attempt, count):
    """How many attempts succeed. Any error but a refusal fails the test."""
    done = 0
    for seed in range(count):
        with suppress(splitcli.SplitError):
            repr(attempt(random.Random(seed)))
            done += 1
    return done


def test_damaged_tables_are_read_or_refused():
    inserts = [
        b"",
        b'"',
        b",",
        b";",
        b"\n",
        b"\r",
        b" ",
        b"\0",
        b"\xff",
        b"-",
        b"1e999",
        b"\t",
        b".",
        b"#",
    ]

    def attempt(rng):
        data = written(random_columns(rng), rng)[: rng.choice([30, 200, 9999])]
        return splitcli.inspect(splitcli.read_table(saved(mutated(data, rng, inserts))))

    assert 50 < survivors(attempt, 400) < 400


def test_damaged_conditions_are_parsed_or_refused():
    frame = splitcli.read_table(SAMPLES / "houses.csv")[:60]
    valid = [
        "50 < area <= 90 and garden = no",
        'district in {"Upper Mill", Lower Weir} or missing',
        "sold > 2023-01-01 10:00",
    ]
    inserts = [
        b"",
        b'"',
        b"\\",
        b"{",
        b"}",
        b" and ",
        b"<",
        b"=",
        b"9" * 400,
        b"e999",
        b"\0",
        b"-",
        b" is missing",
    ]

    def attempt(rng):
        return splitcli.rank(
            frame, "price", where=mutated(rng.choice(valid).encode(), rng, inserts).decode()
        )

    assert 0 < survivors(attempt, 600) < 600


@pytest.mark.parametrize("kind", ["tree", "baseline"])
@pytest.mark.parametrize("target", ["price", "garden"])
def test_damaged_stored_files_are_used_or_refused(kind, target):
    frame = splitcli.read_table(SAMPLES / "houses.csv")[:150]
    (splitcli.grow if kind == "tree" else splitcli.baseline)(frame, target).save("stored.json")
    text = Path("stored.json").read_text()
    values = [
        None,
        -1,
        0,
        3,
        1e308,
        10**400,
        "x",
        "2020-01-01",
        "numeric",
        "\ud800",
        [],
        {},
        True,
        [[]],
        float("nan"),
    ]

    def attempt(rng):
        holder = document = json.loads(text)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = rng.choice(values)
        path = saved(json.dumps(document), "stored.json")
        if kind == "tree":
            return splitcli.predict(path, frame, rule=True), splitcli.load_tree(path)
        return splitcli.check(frame, baseline=path)

    assert 0 < survivors(attempt, 200) < 150
