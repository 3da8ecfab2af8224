import gc
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import splitcli
from splitcli.search import splitter
from splitcli.search.histogram import binning, bounds
from splitcli.search.histogram import splitter as histogram_splitter
from splitcli.search.histogram.build import SubBins
from splitcli.search.sort_splitter import SortSplitter
from splitcli.table import table

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
TENNIS = SAMPLES / "tennis.csv"
CUSTOMERS, LATER = SAMPLES / "customers.csv", SAMPLES / "customers_later.csv"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def pytest_configure():
    # The workers fill the cores already, so threads for matrices would only spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk every library and test again.


@pytest.fixture
def routes_taken(monkeypatch):
    """The routes that searches have taken so far."""
    taken = set()

    def spy(owner, method, name, has_work=lambda *_: True):
        original = getattr(owner, method)

        def recorded(*arguments, **keywords):
            if has_work(*arguments):
                taken.add(name)
            return original(*arguments, **keywords)

        monkeypatch.setattr(owner, method, recorded)

    spy(SortSplitter, "run", "sort", lambda _, nodes: len(nodes))
    spy(histogram_splitter.HistogramSplitter, "run", "histogram")
    spy(SubBins, "__init__", "subdivided")
    return taken


@pytest.fixture(params=["sort", "histogram", "subdivided"])
def route(request, monkeypatch, routes_taken):
    """Send a small table down a route that large ones take, and check that it went that way."""
    if request.param != "sort":
        monkeypatch.setattr(splitter, "SMALL_NODE", 6)
        monkeypatch.setattr(splitter, "SMALL_WAVE", 0)
        monkeypatch.setattr(table, "PARTITION_ROWS", 70)
    if request.param == "subdivided":
        monkeypatch.setattr(binning, "FEWEST_BINS", 2)
        monkeypatch.setattr(histogram_splitter, "bins_wanted", lambda settings, rows: rows * 0 + 2)
        monkeypatch.setattr(bounds, "FETCH_ROWS", 0)
        monkeypatch.setattr(bounds, "FETCH_ROWS_PER_BIN", 3)
    yield request.param
    # Nodes of a few rows are sorted on every route.
    expected = {"sort": [], "histogram": ["histogram"], "subdivided": ["histogram", "subdivided"]}
    assert request.param in routes_taken
    assert sorted(routes_taken - {"sort"}) == expected[request.param]


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch, tmp_path):
    """Start each test in an empty folder, at 80 columns, with no colour forced."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "SPLITCLI_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def child_processes():
    """They fail on a warning too, and need not each compile the package afresh."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONWARNINGS", "error")
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture
def clean():
    """The customers, without the column that leaks."""
    return splitcli.read_table(CUSTOMERS).drop(columns="exit_survey")


@pytest.fixture
def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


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
