import os
from pathlib import Path

import pytest
from conftest import saved
from running import cli, refused

TABLE = "x,c,one,when,w,y\n1,a,k,2024-01-01,1,p\n2,b,k,2024-01-02,-1,q\n3,a,k,2024-01-03,1,q\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("rank absent.csv -t y", ["no file absent.csv"]),
        ("rank *.tsv -t y", ["no file matches"]),
        ("rank table.csv", ["--target"]),
        ("rank table.csv -t whn", ['Did you mean "when"?']),
        ("rank table.csv -t one", ['always "k"']),
        ("rank table.csv -t when", ["dates"]),
        ("rank table.csv -t y -c variance", ["numeric target"]),
        ("rank table.csv -t x -c gini,variance", ["mixes"]),
        ("rank table.csv -t x -c gini --task regression", ["Drop one"]),
        ("rank table.csv -t y --weight w", ["-1", "0 or more"]),
        ("rank table.csv -t y --weight c", ["numbers"]),
        ("rank table.csv -t y --include x --exclude x", ["both"]),
        ("rank table.csv -t y --min-leaf 0", ["--min-leaf"]),
        ("rank table.csv -t y --top 0", ["--top"]),
        ("rank table.csv -t y --format xml", ["xml"]),
        ("rank table.csv -t y --nonsense", ["--nonsense", "--help"]),
        ("rank table.csv -t y --where c=z", ['no level "z"']),
        ("rank table.csv -t y --where x>9", ["no row"]),
        ("rank table.csv -t y --where __import__('os')", ["cannot read the condition"]),
        ("rank table.csv -t y --output table.csv", ["already an input"]),
        ("rank table.csv -t y --output absent/out.txt", ["folder does not exist"]),
        ("rank table.csv -t y --memory-limit lots", ["600MB"]),
        ("tree table.csv -t y --save ./table.csv", ["already an input"]),
        ("tree table.csv -t y --prune cv --ccp-alpha 1", ["Drop one"]),
        ("tree table.csv -t y --max-depth 5000", ["400"]),
        ("explain table.csv -t y --feature x --level a", ["use --at"]),
        ("explain table.csv -t y --feature x --at 9", ["one side"]),
        ("impurity 3 -1", ["0 or more"]),
        ("predict table.csv table.csv", ["not a saved splitcli tree"]),
    ],
)
def test_refusals(arguments, words):
    saved(TABLE)
    assert refused(cli(*arguments.split()), *words)
    assert Path("table.csv").read_text() == TABLE and os.listdir() == ["table.csv"]
