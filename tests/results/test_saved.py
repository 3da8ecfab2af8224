import json
from pathlib import Path

import pytest
from conftest import SAMPLES, saved
from damage import survivors

import splitcli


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
            return len(splitcli.predict(path, frame, rule=True)), str(splitcli.load_tree(path))
        report = splitcli.check(frame, baseline=path)
        return report.rows, str(report)

    used = survivors(attempt, 200)
    assert {rows for rows, _ in used} == {len(frame)} and len(used) < 150
