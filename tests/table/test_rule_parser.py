import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from damage import mutated, survivors
from tables import random_table

import splitcli


def test_damaged_conditions_are_parsed_or_refused(database):
    frame = splitcli.read_table(SAMPLES / "houses.csv")[:60]
    valid = [
        "50 < area <= 90 and garden = no",
        'district in {"Upper Mill", Lower Weir} or missing',
        "sold > 2023-01-01 10:00",
    ]
    inserts = [b"", b'"', b"\\", b"{", b"}", b" and ", b"<", b"=", b"9" * 400, b"e999", b"\0", b"-"]
    inserts += [b" is missing", b" or missing", b" not ", b"1", b"7", b".", b" ", b"!", b">"]

    def attempt(rng):
        return splitcli.rank(
            frame, "price", where=mutated(rng.choice(valid).encode(), rng, inserts, 2).decode()
        )

    # What still parses selects the rows that its SQL does, and prints as a condition that agrees.
    parsed = {one.problem.where: one.node for one in survivors(attempt, 2000)}
    assert len(parsed) > 10
    frame.assign(sold=frame["sold"].dt.strftime("%Y-%m-%d %H:%M:%S")).to_sql("t", database)
    for rules, node in parsed.items():
        sql = " AND ".join(f"({rule.sql()})" for rule in rules)
        assert database.execute(f"SELECT count(*) FROM t WHERE {sql}").fetchone() == (node.rows,)
        assert splitcli.rank(frame, "price", where=[rule.text() for rule in rules]).node == node


@pytest.mark.parametrize("seed", range(4))
def test_where_takes_every_rule_that_a_tree_prints(seed):
    frame = random_table(seed, 150, "gini").rename(columns={"few": "a and b", "ties": "x <= y"})
    frame["more"] = frame["more"].replace(
        {"L00": "missing", "L01": "p, q", "L02": 'or "so"\n', "L03": "r and s"}
    )
    split = ["binary", "one-vs-rest"][seed % 2]
    tree = splitcli.grow(frame, "y", split=split, exclude=["smooth"], max_leaves=20)
    for place, rule in tree.rules().items():
        assert splitcli.rank(frame, "y", where=rule, split="binary").node == tree.nodes[place].group


def test_where_takes_any_name_and_level_as_it_is_printed():
    rng = np.random.default_rng(0)
    pieces = [
        *" ,{}|\"'<>=!\\\n\t\xa0-1e",
        " and ",
        " AND ",
        " or ",
        " is ",
        " in ",
        "not",
        "missing",
        "##[",
        "::",
    ]
    for _ in range(150):
        name, *levels = ("".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(5))
        frame = pd.DataFrame({name: [*levels, None] * 4, "x": np.arange(20) // 5})
        frame["y"] = rng.random(20)
        tree = splitcli.grow(frame, "y", split=rng.choice(["binary", "one-vs-rest"]), max_leaves=4)
        for place, rule in tree.rules().items():
            assert splitcli.rank(frame, "y", where=rule).node.rows == tree.nodes[place].group.rows


def test_where_takes_the_rule_of_a_lone_root():
    frame = random_table(0, 60, "gini")
    (rule,) = splitcli.grow(frame, "y", max_depth=0).rules().values()
    assert splitcli.rank(frame, "y", where=rule).node == splitcli.rank(frame, "y").node


def test_where_takes_a_time_in_any_year():
    days = np.array(["1500-01-01", "2020-01-01", "9999-12-31T10:00"], "datetime64[s]")
    frame = pd.DataFrame({"day": days.repeat(2), "y": range(6)})
    rows = {
        "9999-12-31 09:00": 2,
        "9999-12-31 11:00+02:00": 2,
        "1500-01-01 00:00:00.5": 4,
        "1500-01-01 00:30+01:00": 6,
        "2019-12-31 23:59:59.999999999": 4,
    }
    assert {at: splitcli.rank(frame, "y", where=f"day > {at}").node.rows for at in rows} == rows
    with pytest.raises(splitcli.SplitError, match="give a date"):
        splitcli.rank(frame, "y", where="day > 9999-12-31 00:00:00.000000001")
