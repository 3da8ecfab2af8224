from conftest import saved
from running import cli


def test_inspect_counts_missing_and_distinct_cells():
    found = cli(
        "inspect", saved("a,b,c,d\n1,x,,2024-01-01\n1,,,2024-01-02\n2.5,y,,\n"), "-f", "json"
    ).json
    assert [(c["kind"], c["missing"], c["distinct"]) for c in found["columns"]] == [
        ("numeric", 0, 2),
        ("categorical", 1, 2),
        ("empty", 3, 0),
        ("datetime", 1, 2),
    ]
