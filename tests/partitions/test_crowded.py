"""Levels by classes give the same answers held sparsely, and a few classes at a time."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_close, saved
from jobs import cut_small
from running import cli, refused

from splitcli.partitions import runtime
from splitcli.search import splitter
from splitcli.search.categorical import crowded, level_sums


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(splitter, "SMALL_NODE", 6)
    monkeypatch.setattr(splitter, "SMALL_WAVE", 0)
    rng = np.random.default_rng(0)
    level = rng.geometric(0.04, 600)
    y = np.where(rng.random(600) < 0.7, level % 9, rng.integers(0, 9, 600))
    frame = pd.DataFrame({"many": level, "few": (y + rng.integers(0, 3, 600)) % 7, "y": y})
    frame = ("v" + frame.astype(str)).assign(x=rng.normal(y), w=rng.lognormal(size=600))
    return saved(frame.assign(many=frame["many"].mask(level == 3)))


@pytest.mark.parametrize(
    "job",
    [
        "rank",
        "rank --weight w -c entropy --min-leaf 250",
        "rank --class-weight balanced --split one-vs-rest",
        "rank --split multiway -c gain-ratio --where x>2",
        "tree --max-depth 4 --include many",
        "tree --max-depth 3 --weight w --split binary",
        "explain --feature many --weight w",
        "bins",
        "bins --weight w -c entropy",
    ],
)
@pytest.mark.parametrize("on_disk", [False, True])
def test_sparse_blocks_give_the_dense_answers(job, on_disk, table, monkeypatch):
    arguments = (*job.split(), table, "-t", "y", "-f", "json")
    expected, spans = cli(*arguments).json, set()
    spread = level_sums.SparseSums.spread

    def recorded(sums, statistic, classes=slice(None)):
        spans.add(classes.start)
        return spread(sums, statistic, classes)

    monkeypatch.setattr(level_sums.SparseSums, "spread", recorded)
    monkeypatch.setattr(level_sums, "BLOCK_CELLS", 10)
    monkeypatch.setattr(crowded, "DENSE_CELLS", 0)
    if on_disk:
        cut_small(monkeypatch, 4000)
        monkeypatch.setattr(runtime.Runtime, "fits", lambda *_: False)
    assert_close(cli(*arguments).json, expected)
    assert len(spans - {None}) > 2


@pytest.mark.parametrize("job", ["rank", "tree", "bins", "baseline", "explain --feature many"])
def test_pairs_that_outgrow_the_limit_are_refused(job, table, monkeypatch):
    cut_small(monkeypatch, 4000)
    monkeypatch.setattr(runtime.Runtime, "fits", lambda *_: False)
    monkeypatch.setattr(crowded, "DENSE_CELLS", 200)
    monkeypatch.setattr(crowded, "WORKING_COPIES", 200_000)
    arguments = (*job.split(), table, "-t", "y", "--memory-limit")
    assert refused(cli(*arguments, "600MB"), '"many"', "9 classes", "--exclude", "--memory-limit")
    assert cli(*arguments, "4GB").status == 0
