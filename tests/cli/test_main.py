import os
import subprocess
import sys

import pytest
from conftest import CUSTOMERS, TENNIS
from running import COMMAND, cli, process

from splitcli.cli.app import COMMANDS


@pytest.mark.parametrize(("command", "status"), [("check", 1), ("rank", 0)])
def test_a_closed_pipe_changes_no_verdict(command, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, command, CUSTOMERS, "-t", "churned"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    outcome = cli(command, "-h")
    assert outcome.status == 0 and f"splitcli {command} " in outcome.out.split("Examples")[1]


@pytest.mark.parametrize(
    ("arguments", "library"),
    [
        (["--help"], "pandas"),
        (["--version"], "pandas"),
        (["impurity", "3", "1"], "pandas"),
        (["tree", "a.csv", "--max-depth", "-1"], "pandas"),
        (["rank", "a.csv"], "pandas"),
        (["check", str(TENNIS), "-t", "play"], "dask"),
    ],
)
def test_slow_libraries_load_only_when_needed(arguments, library):
    code = f"import sys; from splitcli.cli.app import run; run({arguments})\n"
    code += f"print({library!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_the_shell_can_complete_commands():
    asking = {"_SPLITCLI_COMPLETE": "complete_bash", "COMP_WORDS": "splitcli ra", "COMP_CWORD": "1"}
    assert process(environment=asking).out == "rank\n"
