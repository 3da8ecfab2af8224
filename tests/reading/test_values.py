"""What differs stays different, and what is the same is read the same."""

import json
import random
import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from conftest import saved
from running import cli, refused

import splitcli
from splitcli.options import ReadOptions, RunOptions
from splitcli.partitions import runtime
from splitcli.partitions.base import InMemory
from splitcli.partitions.runtime import Runtime
from splitcli.reading import precision, reader
from splitcli.reading.csv import delimited
from splitcli.reading.inference import numbers
from splitcli.reading.inference.frames import pandas_frame
from splitcli.reading.inference.untyped import ReadTask


def write(name="table.csv", sep=",", **columns):
    return saved(pd.DataFrame(columns).to_csv(index=False, sep=sep), name)


def read(values, sep=",", **options):
    write(sep=sep, x=values, y=["ab"[at % 2] for at in range(len(values))])
    return [
        None if pd.isna(c) else c
        for c in splitcli.read_table("table.csv", header=True, **options)["x"]
    ]


def notes():
    return " ".join(cli("inspect", "table.csv", "--header").err.split())


def predictions(model="model.json", **columns):
    rows = len(next(iter(columns.values())))
    result = cli("predict", model, write("new.csv", **columns, n=range(rows)), "--header")
    return result.out.split()[1:]


def grow(*options, **columns):
    cli("tree", write(**columns), "-t", "y", "--max-depth", "3", "--save", "model.json", *options)


DECIMALS = [f"{n}.5" for n in range(12)]
INVOICES = [str(70_000 + n) for n in range(97)]
TEXT = [
    ["89014103211118510720", "89014103211118510721", "7"],
    ["-89014103211118510720", "-89014103211118510721"],
    ["-1", "18446744073709551615", "18446744073709551614"],
    ["123456789012345678.01", "123456789012345678.02", "1.5"],
    ["12345678901234567890", "12345678901234567891"],
    ["1.5", "9007199254740993", "9007199254740992"],
    ["1.5", *["7"] * 20, "-9007199254740993", "-9007199254740992"],
    ["1", "1.000000000000000001", "2.5"],
    ["99999999999999.01", "99999999999999.02"],
    ["<30", ">30", "NO", "<30"],
    ["7+", "13+", "18+"],
    ["<3", "3", "4", ">4"],
    [*INVOICES, "A17", "C70001", "C70002"],
    [*INVOICES, *INVOICES, *(letter * 2 for letter in "ABCDEFGHIJKL")],
    ["10", "20", "50", "control"] * 3,
    [*DECIMALS, "low", "high", "off"],
    ["+", "++", "0"] * 3,
    ["1", "2", "3", "1,3", "2,3"],
    ["1", "2", "4", "12", "1,12", "2,4", "1,2,4", *["1"] * 9],
    ["2E3", "5E1", "12E10"],
    ["Jan-12", "Feb-03"],
]


@pytest.mark.parametrize("written", TEXT)
def test_text_that_is_near_to_numbers_keeps_every_cell(written):
    assert read(written) == written


OTHERS = [
    (["<0.5", "< 1", "≤2", ">=1,000", "90+", "<-3", "7.25"], [0.5, 1, 2, 1000, 90, -3, 7.25]),
    (["0", "1", "2", "3+"], [0, 1, 2, 3]),
    (["0.10000000000000000555", "0.25000000000000000000", "0.25"], [0.1, 0.25, 0.25]),
    (["2E3", "150", "1e2"], [2000, 150, 100]),
    (["1", "2", "1,5", "2,25"], [1, 2, 1.5, 2.25]),
    (["1", "2", "3", *["**"] * 9], [1, 2, 3, *[None] * 9]),
    ([*DECIMALS, *["ND", "nd", "(s)"] * 9], [*map(float, DECIMALS), *[None] * 27]),
    ([*INVOICES, "sick", "away", "late"], [*map(int, INVOICES), None, None, None]),
    (["Yes", "yes", "yes", "YES", "NO", "No"], ["yes"] * 4 + ["No"] * 2),
    (
        ["Isle of Man", "ISLE OF MAN", "Isle of Man ", "Éire", "ÉIRE"],
        ["Isle of Man"] * 3 + ["Éire"] * 2,
    ),
    (["a", "A", "hid", "hId", "AA", "Aa", "aa", "x1", "X1"],) * 2,
    (
        ["1/13/45", "2/14/70", "3/15/94"],
        [pd.Timestamp(*d) for d in [(1945, 1, 13), (1970, 2, 14), (1994, 3, 15)]],
    ),
    (
        ["Jan-62", "Oct 05", "Mar '88"],
        [pd.Timestamp(*d, 1) for d in [(1962, 1), (2005, 10), (1988, 3)]],
    ),
    (
        ["2024-01-02 03:04:05.000000001", "2024-01-02T04:04:05.0000002+01:00", "2024-01-03"],
        list(
            map(
                pd.Timestamp,
                ["2024-01-02 03:04:05.000000001", "2024-01-02 03:04:05.0000002", "2024-01-03"],
            )
        ),
    ),
]


@pytest.mark.parametrize(("written", "values"), OTHERS)
def test_values(written, values):
    assert read(written) == values


@pytest.mark.parametrize("written", TEXT + [written for written, _ in OTHERS])
def test_neither_the_order_nor_the_partitions_change_a_cell(written, monkeypatch):
    whole = dict(zip(written, read(written), strict=True))
    rows = random.Random(0).sample(written, len(written))
    size = -(-len(rows) // 5)
    paths = [write(f"{at}.csv", x=rows[at : at + size], y="a") for at in range(0, len(rows), size)]

    def a_partition_per_file(files, names, runtime):
        return InMemory([[ReadTask(piece, None) for piece in file.pieces] for file in files])

    monkeypatch.setattr(reader, "plan", a_partition_per_file)
    with Runtime(RunOptions(), in_memory=True) as runtime:
        table = reader.read_files(paths, ReadOptions(header=True, sep=","), runtime)
        frames = list(table.frames.stream(lambda frame: pandas_frame(frame, table.names)))
    found = [None if pd.isna(cell) else cell for frame in frames for cell in frame["x"]]
    assert found == [whole[cell] for cell in rows]


@pytest.mark.parametrize(
    ("written", "sep", "words"),
    [
        (["1", "2", "1,2"], ",", '"1,2" looks like a list'),
        (["1", "2", "1,2"], ";", '"1,2" is read as one number'),
        (["2E3", "5E1"], ",", "codes of the form 3E4"),
        (["<0.5", "2.5"], ",", "has bounds"),
        (["1/13/45", "3/15/60"], ",", "1945 to 1960"),
        (["Yes", "Yes", "YES"], ",", '"YES" as "Yes"'),
        (["2024-01-02 03:04:05.000000001", "9999-12-31"], ",", "to the microsecond"),
    ],
)
def test_a_choice_is_named(written, sep, words):
    read(written, sep)
    assert words in notes()


def test_options_overrule_the_choices():
    assert read(["2E3", "5E1"], numeric="x") == [2000, 50]
    assert read(["1", "2", "1,2"], decimal=",") == [1, 2, 1.2]
    assert read(["Yes", "YES"], categorical="x") == ["Yes", "YES"]
    assert read(["Jan-12"], date_format="%b-%y") == [pd.Timestamp(2012, 1, 1)]


@pytest.mark.parametrize("date_format", ["%Y%m%d", "%d|%m|%Y %H.%M.%S.%f", "%Y %j %H:%M%z"])
def test_a_date_format_reaches_every_year(date_format):
    days = [datetime(*day) for day in [(9999, 12, 31), (2024, 2, 29), (1066, 10, 14), (2262, 5, 1)]]
    zone = timezone(timedelta(hours=-2 if "%z" in date_format else 0))
    written = [day.replace(tzinfo=UTC).astimezone(zone).strftime(date_format) for day in days]
    assert read(written, date_format=date_format) == days


def test_levels_are_composed():
    written = ["e\u0301", "plain", "\u00e9", "\u1112\u1161\u11ab", "\ud55c", "\ufb01"]
    assert read(written) == ["\u00e9", "plain", "\u00e9", "\ud55c", "\ud55c", "\ufb01"]


@pytest.mark.parametrize("marker", ["NA", "NaN", "NULL", "?", "\\N", "None", "-", "missing", "."])
def test_only_a_marker_that_is_no_answer_carries_over_to_text(marker):
    write(n=["1", marker, "3"], x=["a", "b", marker])
    carries = marker not in ("None", "-", "missing", ".")
    assert splitcli.read_table("table.csv").isna().sum().tolist() == [1, carries]
    assert ('--categorical "x"' in notes()) == carries
    assert splitcli.read_table("table.csv", categorical="x")["x"][2] == marker


@pytest.mark.parametrize(
    "years",
    [range(1945, 1995), range(1925, 1996), range(1985, 2025), range(2024, 2046), [1970, 2024]],
)
@pytest.mark.parametrize("date_format", [None, "%d/%m/%y"])
def test_two_digit_years_keep_their_order(years, date_format):
    days = [date(year, 12, 31) for year in years]
    found = read([f"{day:%d/%m/%y}" for day in days], date_format=date_format)
    assert [moment.date() for moment in found] == days


def test_a_tree_and_a_baseline_keep_the_century():
    years = range(1921, 1981)
    grow(
        x=[f"1/13/{year % 100}" for year in years],
        y=["old" if y < 1950 else "young" for y in years],
    )
    assert predictions(x=["1/13/22"]) == ["old"] and predictions(x=["1/13/99"]) == ["young"]
    cli("baseline", "table.csv", "-t", "y", "-o", "baseline.json")
    assert json.loads(Path("baseline.json").read_text("utf-8"))["conventions"]["centuries"] == {
        "x": 1901
    }


def test_a_tree_splits_between_nanoseconds():
    moments = [f"2024-01-02 03:04:05.00000000{n}" for n in (1, 2)]
    grow(x=moments * 10, y=["p", "q"] * 10)
    assert predictions(x=moments) == ["p", "q"]
    assert predictions(x=["1500-01-01", "2024-01-02", "9999-12-31"]) == ["p", "p", "q"]


def test_a_file_of_nothing_but_a_known_marker_is_predicted():
    grow(x=[*DECIMALS, *["**"] * 6], y=["p"] * 12 + ["q"] * 6)
    assert predictions(x=["**"]) == ["q"] and predictions(x=["<1"]) == ["p"]
    assert refused(cli("predict", "model.json", write("new.csv", x=["a", "b"], n=1)), "numeric")


def test_the_stored_spelling_wins():
    grow(x=["Yes"] * 20 + ["No"] * 40, z=["YES", "no"] * 30, y=["Won"] * 20 + ["Lost"] * 40)
    assert predictions(x=["YES", "yes", "yEs"]) == ["Won", "Won", "Lost"]
    frame = pd.DataFrame({"x": ["YES", "no"]})
    assert list(splitcli.predict("model.json", frame)["prediction"]) == ["Won", "Lost"]
    later = write(
        "later.csv",
        x=["YES"] * 20 + ["no"] * 40,
        z=["yes", "NO"] * 30,
        y=["won"] * 20 + ["LOST"] * 40,
    )
    tested = cli("tree", "table.csv", "-t", "y", "--test", later, "--format", "json")
    assert json.loads(tested.out)["test"]["measures"]["accuracy"] == 1
    cli("baseline", "table.csv", "-t", "y", "-o", "baseline.json")
    checked = cli("check", later, "--baseline", "baseline.json", "--allow", "x", "--format", "json")
    drifted = cli("drift", "table.csv", later, "--format", "json")
    # The gates name the spellings, and find nothing else.
    for findings in (checked.json["findings"], drifted.json["findings"]):
        assert {finding["message"][:17] for finding in findings} == {"has new spellings"}


def test_spellings_that_a_tree_kept_apart_stay_apart():
    columns = {"x": ["Yes"] * 20 + ["yes"] * 40, "y": ["p"] * 20 + ["q"] * 40}
    splitcli.grow(pd.DataFrame(columns), "y").save("model.json")
    assert predictions(x=["Yes", "yes", "yes", "YES"]) == ["p", "q", "q", "q"]
    grow("--categorical", "x", x=["NA"] * 20 + ["EU"] * 40, m=["NA", "1"] * 30, y=columns["y"])
    assert predictions(x=["NA", "na"], m=["NA", "1"]) == ["p", "q"]


def test_a_spelling_among_all_other_levels_stays_there():
    levels = ["Yes"] * 20 + ["no"] * 40 + ["yes"]
    frame = pd.DataFrame({"x": levels, "y": ["p"] * 20 + ["q"] * 41})
    tree = splitcli.grow(frame, "y", split="one-vs-rest", max_depth=1)
    tree.save("model.json")
    assert "yes" not in tree.levels["x"] and predictions(x=["Yes", "yes"]) == ["p", "q"]


@pytest.mark.parametrize("start", ["1", "1234567890123456", "12345678901234567890123"])
@pytest.mark.parametrize("point", ["", "."])
def test_wide_decimals_stay_apart_in_parquet_and_in_a_frame(start, point):
    frame = pd.DataFrame({"x": [Decimal(f"{start}{point}0{n}") for n in (1, 2)], "y": ["a", "b"]})
    frame.to_parquet("table.parquet")
    assert splitcli.read_table("table.parquet")["x"].nunique() == 2
    assert splitcli.rank(frame, "y").features[0].gain == 0.5


@pytest.mark.parametrize("before", [0, 15, 16, 3000])
@pytest.mark.parametrize(
    "stem", ["0.1234567890123456789", "1.2345678901234567", "900719925474099", "99999999999999.0"]
)
def test_wide_numbers_stay_apart_wherever_they_stand(stem, before, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 500)
    monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 100)
    pair = [stem + last for last in ("23" if stem.isdigit() else "12")]
    written = ["1.5"] * before + [pair[0], *["7"] * 300, pair[1], *["7"] * 300, "1.5"]
    assert read(written) == written


@pytest.mark.parametrize("form", ["0.1234567890123456789{}", "1.234567890123456789{}e-05"])
def test_wide_numbers_stay_apart_among_very_many_others(form, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(runtime, "PARTITION_CELLS", 100_000)
    others = [f"{n}.33333333333333333333" for n in range(51_000)]
    written = [*others[:3000], form.format(1), *others[3000:], form.format(2)]
    files = [saved("\n".join(["x", *written[:stop]]), f"to{stop}.csv") for stop in (None, -1)]
    kinds = [cli("inspect", file, "--format", "json").json["columns"][0]["kind"] for file in files]
    assert kinds == ["categorical", "numeric"]


@pytest.mark.parametrize("power", ["e5", "E+05", "e-7", "e-40", "e100"])
def test_wide_numbers_with_an_exponent_stay_apart(power):
    written = ["1.5", *(f"3.00000000000000000{n}{power}" for n in (1, 2))]
    assert read(written) == written
    assert read(written[:2]) == list(map(float, written[:2]))


@pytest.mark.parametrize("form", ["", ".17g", ".18g", ".18e", "+.16E"])
def test_floats_printed_at_length_take_the_quick_path(form):
    rng = random.Random(0)
    values = [rng.choice([-1, 1]) * 10 ** rng.uniform(-30, 30) for _ in range(2000)]
    written = [format(value, form) for value in values]
    assert numbers.plain_numbers(pa.array(written), ".", frozenset()).numbers.to_pylist() == values
    assert read(written) == values


def test_a_number_loses_digits_unless_it_is_its_float_rounded():
    rng = random.Random(0)
    for _ in range(1500):
        digits = str(rng.randrange(10**15, 10 ** rng.randint(16, 19)))
        at, power = rng.randrange(len(digits) + 1), rng.choice(["", "e-07", "E+12", "e-200"])
        cell = f"{rng.choice(['', '-'])}{digits[:at]}.{digits[at:]}{power}"
        unit = Fraction(10) ** Decimal(cell).as_tuple().exponent
        error = abs(Fraction(float(cell)) - Fraction(cell)) / unit
        cells = pa.array(["1.5", None, cell, "0.00000000000000001"])
        assert precision.loses_digits(cells, cells.cast(pa.float64())) == (error > 0.501), cell


def test_the_quick_look_misses_no_wide_number(monkeypatch):
    monkeypatch.setattr(precision, "_BLOCK", 16)
    rng = random.Random(0)
    for _ in range(2000):
        digits = "".join(rng.choices("0019", k=rng.randint(14, 21)))
        at = rng.randrange(len(digits))
        cell = digits[:at] + rng.choice([".", ""]) + digits[at:]
        data = ("," * rng.randrange(20) + cell + "," * rng.randrange(4)).encode()
        assert precision.may_be_wide(data, ".") or not re.match(precision.WIDE, cell)


@pytest.mark.parametrize("other", ["7", "-1", "1.5"])
def test_no_other_row_changes_the_prediction_of_a_long_code(other):
    codes = ["12345678901234567890", "12345678901234567891"]
    grow("--raw", x=codes, y=["a", "b"])
    assert predictions(x=[*codes, other])[:2] == ["a", "b"]
    sql = cli("tree", "table.csv", "-t", "y", "--raw", "-f", "sql", "--dialect", "sqlite").out
    with closing(sqlite3.connect(":memory:")) as database:
        found = [database.execute(f"SELECT {sql} FROM (SELECT ? x)", [c]).fetchone() for c in codes]
    assert found == [("a",), ("b",)]


def test_integers_that_were_rounded_onto_a_threshold_keep_their_side():
    codes = ["9007199254740992", "9007199254740993"]
    grow("--raw", x=codes, y=["a", "b"])
    assert predictions(x=[*codes, "-1"]) == ["a", "b", "a"]
    assert predictions(x=["1.5", "9107199254740993"]) == ["a", "b"]
    assert predictions(x=[*codes, "1.5"]) == ["a", "b", "a"]


@pytest.mark.parametrize("filler", ["1", " ", "1,", "1 ", "-", "1e"])
def test_a_huge_cell_is_text(filler):
    cell = "1" + filler * 1_000_000 + "x"
    assert not (numbers.is_plain(cell) or numbers.is_figure(cell))
    assert not numbers.bare_decimals(["1.5", cell], ".")
    assert read([cell, "2", cell]) == [cell, "2", cell]
