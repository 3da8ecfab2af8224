"""Small ordinary files, and what `inspect` should find in them. The labels are a model's."""

import json
from pathlib import Path

import pytest
from conftest import saved
from running import cli, refused

CASES = json.loads(Path(__file__).with_name("cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_inspect_finds_what_the_file_holds(case):
    outcome = cli("inspect", saved(case["csv"]), "-f", "json")
    if "must_refuse" in case:
        assert refused(outcome, case["must_refuse"])
    elif outcome.status and case.get("may_refuse"):
        assert refused(outcome)
    elif "message_is_enough" not in case or case["message_is_enough"] not in outcome.err:
        assert_holds(outcome.json, case)


def assert_holds(report, case):
    columns = {column["name"]: column for column in report["columns"]}
    assert report["rows"] == case.get("rows", report["rows"])
    for part, name in zip(case.get("names", columns), columns, strict=True):
        assert part in name
    for name, expected in case.get("columns", {}).items():
        for key, value in expected.items():
            found = columns[name][key]
            assert str(found).startswith(value) if key in ("min", "max") else found == value
