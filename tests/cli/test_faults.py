"""What the system does to a run: signals, refused files and short writes."""

import errno
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import CUSTOMERS, TENNIS, saved
from running import COMMAND, cli, process, refused

from splitcli.partitions.runtime import Runtime
from splitcli.util.files import write_text

RANK = ("rank", str(TENNIS), "-t", "play")


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_predict_runs_with_standard_output_closed(format):
    cli("tree", TENNIS, "-t", "play", "--save", "model.json")
    done = process("predict", "model.json", TENNIS, "-f", format, preexec_fn=lambda: os.close(1))
    assert (done.status, done.err) == (0, "")


def test_a_short_write_is_an_error_without_buffers():
    with open("out.json", "wb") as out:
        done = subprocess.run(
            [*COMMAND, "rank", CUSTOMERS, "-t", "churned", "-f", "json"],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert done.returncode == 2 and b"cannot write the output" in done.stderr


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/stderr", "/dev/fd/{}", "link"])
def test_an_open_descriptor_is_written_where_it_stands(output):
    Path("link").symlink_to("/dev/stdout")
    with open(saved("earlier\n", "log"), "a") as log:
        command = [*COMMAND, "impurity", "3", "1", "-o", output.format(log.fileno())]
        subprocess.run(command, stdout=log, stderr=log, pass_fds=[log.fileno()], check=True)
        log.write("later\n")
    assert Path("log").read_text("utf-8") == f"earlier\n{cli('impurity', 3, 1).out}later\n"


def test_paths_that_the_system_refuses_are_no_bug():
    Path("loop").symlink_to("loop")
    assert refused(cli(*RANK, "-o", "loop"), "cannot write loop", "links")
    assert refused(cli(*RANK, "-o", "loop/out"), "cannot write loop/out", "links")
    assert refused(cli("rank", "loop", "-t", "y", "-o", "out"), "cannot read loop", "links")
    assert refused(cli(*RANK, "-o", "x" * 300), "cannot write", "too long")
    assert os.listdir() == ["loop"]


def read_only(*arguments, **_):
    raise OSError(errno.EROFS, "Read-only file system", "somewhere")


def test_a_read_only_folder_is_no_bug(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        assert refused(cli(*RANK, "-o", "out"), "out: its folder is read-only")
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="out: Read-only"):
        patch.setattr(Path, "open", read_only)
        patch.setattr(Path, "unlink", read_only)
        write_text("out", ["text"])
    monkeypatch.setattr(tempfile, "mkdtemp", read_only)
    monkeypatch.setattr(Runtime, "fits", lambda *_: False)
    assert refused(cli(*RANK), "Read-only", "TMPDIR")
    monkeypatch.setattr(Path, "cwd", read_only)
    assert refused(cli(*RANK), "cannot use somewhere: Read-only")


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('encoding = "idna"', "--encoding"),
        ('encoding = "rot13"', "--encoding"),
        (r'encoding = "a\u0000"', '"encoding" holds a NUL'),
        (r'output = "a\u0000"', '"output" holds a NUL'),
    ],
)
def test_a_bad_setting_is_no_bug(setting, words):
    saved(setting, "splitcli.toml")
    assert refused(cli(*RANK), words)


@pytest.mark.parametrize("library", ["typer", "numpy"])
def test_ctrl_c_during_an_import_stops_quietly(library):
    code = f"""
import signal, sys
from contextlib import suppress

def interrupt(event, details):
    if event == "import" and details[0].startswith("{library}.") and not sent:
        sent.append(True)
        with suppress(BaseException):  # as some libraries do while they load
            signal.raise_signal(signal.SIGINT)

sent = []
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
from splitcli.cli.main import main
main()
"""
    command = [sys.executable, "-c", code, "rank", "-", "-t", "y"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert (running.wait(60), running.stderr.read()) == (130, b"")
