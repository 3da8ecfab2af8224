from pathlib import Path

import pytest
from conftest import LATER, TENNIS, saved
from running import cli, refused


def test_the_nearest_settings_apply_and_flags_win(monkeypatch):
    saved(
        '[tool.splitcli]\ntarget = "churned"\n'
        '[tool.splitcli.check]\nbaseline = "b.json"\nmax-missing = 0.01\n',
        "pyproject.toml",
    )
    assert cli("baseline", LATER, "-o", "b.json").status == 0
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    saved("[tool.other]\n", "pyproject.toml")
    assert (cli("check", LATER).status, cli("check", LATER, "--max-missing", 0.9).status) == (1, 0)
    saved('target = "play"\nexclude = ["outlook"]\nraw = true\n', "splitcli.toml")
    assert cli("rank", TENNIS, "-f", "json").json["features"][0]["feature"] == "humidity"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('targt = "play"', ['"target"']),
        ("[chek]", ['"check"']),
        ("[tree]\nallow = []", ["allow", "[tree]"]),
        ('target = "play"\nraw = "yes"', ["true or false"]),
        ('target = "play"\nexclude = ["x"]', ['no column "x"']),
        ("target =", ["not valid TOML"]),
    ],
)
def test_bad_settings_are_refused(settings, words):
    assert refused(cli("rank", TENNIS, "--config", saved(settings, "my.toml")), *words)
