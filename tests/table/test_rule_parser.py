import pytest
from conftest import SAMPLES
from damage import mutated, survivors
from tables import random_table

import splitcli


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


@pytest.mark.parametrize("seed", range(4))
def test_where_takes_every_rule_that_a_tree_prints(seed):
    frame = random_table(seed, 150, "gini").rename(columns={"few": "a and b", "ties": "x <= y"})
    frame["more"] = frame["more"].replace(
        {"L00": "missing", "L01": "p, q", "L02": 'or "so"\n', "L03": "r and s"}
    )
    tree = splitcli.grow(frame, "y", split=["binary", "one-vs-rest"][seed % 2], exclude=["smooth"])
    for place, rule in tree.rules().items():
        assert splitcli.rank(frame, "y", where=rule, split="binary").node == tree.nodes[place].group
