from pathlib import Path

import pytest

import splitcli
from splitcli.checks.leakage import leave_one_out
from splitcli.search import splitter
from splitcli.search.histogram import binning, bounds
from splitcli.search.histogram import splitter as histogram_splitter
from splitcli.table import table

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
TENNIS = SAMPLES / "tennis.csv"
CUSTOMERS, LATER = SAMPLES / "customers.csv", SAMPLES / "customers_later.csv"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


@pytest.fixture(params=["sorted", "binned", "zoomed"])
def route(request, monkeypatch):
    """Send a small table down the routes that large ones take."""
    if request.param != "sorted":
        monkeypatch.setattr(splitter, "SMALL_NODE", 6)
        monkeypatch.setattr(splitter, "SMALL_WAVE", 0)
        monkeypatch.setattr(table, "PARTITION_ROWS", 70)
    if request.param == "zoomed":
        monkeypatch.setattr(leave_one_out, "_STRETCH", 5)
        monkeypatch.setattr(binning, "FEWEST_BINS", 2)
        monkeypatch.setattr(histogram_splitter, "bins_wanted", lambda settings, rows: rows * 0 + 2)
        monkeypatch.setattr(bounds, "FETCH_ROWS", 0)
        monkeypatch.setattr(bounds, "FETCH_ROWS_PER_BIN", 3)
    return request.param


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch, tmp_path):
    """Start each test in an empty folder, at 80 columns, with no colour forced."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "SPLITCLI_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clean():
    """The customers, without the column that leaks."""
    return splitcli.read_table(CUSTOMERS).drop(columns="exit_survey")


def saved(content, name="table.csv"):
    """Write text, bytes or a DataFrame into the test's folder."""
    if hasattr(content, "to_csv"):
        content = content.to_csv(index=False)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def assert_close(one, other, place="document"):
    """The same JSON, with figures equal to 1e-9."""
    if isinstance(one, dict):
        assert list(one) == list(other), place
        for key in one:
            assert_close(one[key], other[key], f"{place}.{key}")
    elif isinstance(one, list):
        assert len(one) == len(other), place
        for at, pair in enumerate(zip(one, other, strict=True)):
            assert_close(*pair, f"{place}[{at}]")
    else:
        assert one == (
            pytest.approx(other, rel=1e-9, abs=1e-13) if type(one) is float else other
        ), place
