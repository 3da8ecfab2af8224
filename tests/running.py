"""Run the command line in this process, or as a real one."""

import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from splitcli.cli.app import run

COMMAND = [sys.executable, "-m", "splitcli"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def __post_init__(self):
        # The command turns a raised warning into status 2, which not every test looks at.
        assert not re.search(r"\wWarning: ", self.err), self.err

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=lambda name: 1 / 0)


def cli(*arguments, encoding="utf-8"):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = run(list(map(str, arguments)))
    return Outcome(status, out.buffer.getvalue().decode(encoding), err.getvalue())


def refused(outcome, *words):
    """Exit 2, no output, and one clear line that has these words."""
    *notes, error = outcome.err.splitlines()
    assert (outcome.status, outcome.out) == (2, "")
    assert error.startswith("error: ") and "unexpected" not in error
    assert all(note.startswith("note: ") for note in notes), notes
    assert all(word in error for word in words), error
    return True


def process(*arguments, environment=None, **options):
    env = os.environ | (environment or {})
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=env, timeout=120, **options)
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
