from pathlib import Path

import pytest

from splitcli import table
from splitcli.engine import binned_search, bins, search, windows

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


@pytest.fixture(params=["sorted", "binned", "zoomed"])
def route(request, monkeypatch):
    """Send a small table down the routes that large ones take."""
    if request.param != "sorted":
        monkeypatch.setattr(search, "SMALL_NODE", 6)
        monkeypatch.setattr(search, "SMALL_WAVE", 0)
        monkeypatch.setattr(table, "PARTITION_ROWS", 70)
    if request.param == "zoomed":
        monkeypatch.setattr(bins, "FEWEST_BINS", 2)
        monkeypatch.setattr(binned_search, "bins_wanted", lambda settings, rows: rows * 0 + 2)
        monkeypatch.setattr(windows, "FETCH_ROWS", 0)
        monkeypatch.setattr(windows, "FETCH_ROWS_PER_BIN", 3)
    return request.param
