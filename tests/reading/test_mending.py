import json
from pathlib import Path

import pytest
from conftest import saved
from running import cli

import splitcli
from splitcli.table.conventions import Conventions, Mending


def mended(values, **options):
    rows = "".join(f'"{value}",{at or "NA"}\n' for at, value in enumerate(values))
    frame = splitcli.read_table(saved(f"x,n\n{rows}"), header=True, **options)
    return Conventions.from_dict(frame.attrs["splitcli"]).mended.get("x")


@pytest.mark.parametrize(
    ("written", "mending"),
    [
        (["a", "b", ""], None),
        (["1.5", "-2", "", "1e-3"], None),
        (["2024-01-02", "2024-01-02 03:04:05.123456789"], None),
        ([" a", "b", " "], Mending(trimmed=True, emptied=("",))),
        (["a", "NA", "b"], Mending(emptied=("NA",))),
        (["e\u0301", "a\xa0b"], Mending(respelled=(("a\xa0b", "a b"), ("e\u0301", "é")))),
        (["1", " ?", "2"], Mending(trimmed=True, emptied=("?",))),
        (["$1", "2"], Mending(parsed=True)),
        (["1,234", "2"], Mending(parsed=True)),
        (["0,5", "2,25"], Mending(parsed=True)),
        ([*range(30), "sick"], Mending(emptied=("sick",), parsed=True)),
        (["13/01/2024", "14/01/2024"], Mending(parsed=True)),
        (["2024-01-02T03:04:05+02:00", "2024-01-02T03:04:05Z"], Mending(zoned=True)),
        (["2 Jan 2024 03:04 EST", "3 Jan 2024"], Mending(parsed=True, zoned=True)),
    ],
)
def test_what_was_done_to_a_column_is_recorded(written, mending):
    assert mended(written) == mending


def test_cells_named_by_na_are_recorded():
    assert mended(["a", "x", "b"], na=["x", "y"]) == Mending(emptied=("x",))
    assert mended(["-1.0", "2.5"], na="-1") == Mending(emptied=("-1",))


def test_a_tree_keeps_the_mending_of_its_columns_and_a_baseline_none():
    saved("used,unused,y\n" + " a, c,p\nb\xa0b, c,q\n" * 30)
    cli("tree", "table.csv", "-t", "y", "--save", "model.json")
    mending = Mending(trimmed=True, respelled=(("b\xa0b", "b b"),))
    assert splitcli.load_tree("model.json").conventions.mended == {"used": mending}
    tree = splitcli.grow(splitcli.read_table("table.csv"), "y")
    assert tree.conventions.mended == {"used": mending}
    cli("baseline", "table.csv", "-t", "y", "-o", "baseline.json")
    assert "mended" not in json.loads(Path("baseline.json").read_text("utf-8"))["conventions"]
