"""What is written reads back, and no damage makes the reader crash."""

import csv
import io
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest
from conftest import saved
from damage import mutated, survivors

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
        return str(splitcli.inspect(splitcli.read_table(saved(mutated(data, rng, inserts)))))

    assert 50 < len(survivors(attempt, 400)) < 400
