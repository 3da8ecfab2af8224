import os
from pathlib import Path

import pytest
from conftest import saved

import splitcli
from splitcli.util.files import write_text


def test_a_failed_write_keeps_the_old_file():
    def failing():
        yield "new"
        raise OSError(28, "No space left on device")

    with pytest.raises(splitcli.SplitError, match="No space left"):
        write_text(saved("old", "report.txt"), failing())
    assert (Path("report.txt").read_text(), os.listdir()) == ("old", ["report.txt"])
