"""The sums behind each split's chart, against the rows themselves."""

import numpy as np
import pandas as pd
import pytest
from conftest import CUSTOMERS
from running import cli
from tables import random_table

import splitcli
from splitcli.table import table
from splitcli.table.table import columns_of
from splitcli.trees import charts


def rows_by_node(tree, frame):
    columns = columns_of(dict(enumerate(frame.columns)), frame)
    inside = {0: np.ones(len(frame), bool)}
    for place, node in enumerate(tree.nodes):
        for child in node.children:
            inside[child] = inside[place] & tree.nodes[child].rule.select(columns[node.feature])
    return {place: frame[rows] for place, rows in inside.items()}


def assert_sums(bars, rows, classes):
    weight = rows.get("w", pd.Series(1, rows.index))
    assert sum(bar.rows for bar in bars) == len(rows)
    if classes:
        counts = [weight[rows["y"] == label].sum() for label in classes]
        assert np.sum([bar.counts for bar in bars], axis=0) == pytest.approx(counts)
    elif len(bars) == 1 and len(rows):
        assert bars[0].mean == pytest.approx(np.average(rows["y"], weights=weight), abs=1e-9)


@pytest.mark.parametrize("seed", range(24))
def test_bars_hold_the_rows_of_their_branch_and_their_values(seed, monkeypatch):
    monkeypatch.setattr(table, "PARTITION_ROWS", 70)
    criterion, weighted = ["gini", "variance"][seed % 2], seed % 4 > 1
    frame = random_table(seed, 300, criterion, weighted)
    options = {"weight": "w"} if weighted else {}
    options |= {"class_weight": "balanced"} if seed % 8 == 2 else {}
    options |= {"where": "noise > 0.2"} if seed % 3 == 0 else {}
    first = frame.columns[seed % 11]
    tree = splitcli.grow(frame, "y", criterion=criterion, max_leaves=10, first=first, **options)
    frame = frame[frame["y"].notna() & (frame.get("w", 1) > 0)]
    rows = rows_by_node(tree, frame.query(options.get("where", "noise >= 0")))
    assert tree.charts.keys() == {at for at, node in enumerate(tree.nodes) if node.children}
    for place, chart in tree.charts.items():
        node, classes = tree.nodes[place], tree.problem.classes
        for branch, child in enumerate(node.children):
            assert_sums([bar for bar in chart.bars if bar.branch == branch], rows[child], classes)
        cells = rows[place][node.feature]
        in_order = rows[place][cells.notna()].sort_values(node.feature)
        for bar in chart.bars:
            if bar.missing:
                assert_sums([bar], rows[place][cells.isna()], classes)
            elif chart.ends:
                assert_sums([bar], in_order[: bar.rows], classes)
                in_order = in_order[bar.rows :]
            elif tree.kinds[node.feature] == "categorical":
                assert_sums([bar], rows[place][cells == bar.label], classes)
        assert sum(not bar.missing for bar in chart.bars) <= charts.MOST_BARS


def chart_of(values, cut):
    frame = pd.DataFrame({"x": values})
    return splitcli.grow(frame.assign(y=frame["x"] > cut), "y", max_depth=1).charts[0]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(12),
        np.arange(12) / 10,
        np.arange(12) * 2 + 1990,
        pd.date_range("2024-02-25", periods=12).to_numpy(),
    ],
)
def test_a_few_even_values_get_a_bar_each(values):
    chart = chart_of(values.repeat(5), values[3])
    assert [(bar.branch, bar.rows) for bar in chart.bars] == [(0, 5)] * 4 + [(1, 5)] * 8
    assert chart.ends == (values[0], values[-1])


def test_an_outlier_does_not_crowd_the_bars():
    chart = chart_of([*range(1, 321), 10**12], 96)
    assert [bar.rows for bar in chart.bars] == [16] * 19 + [17]
    assert (chart.ends, chart.tails) == ((1, 304), (False, True))


def test_rare_levels_share_a_bar_in_their_branch():
    levels = ["a"] * 200 + ["b"] * 100 + [f"r{n}" for n in range(30)] * 2
    frame = pd.DataFrame({"x": levels, "y": [level == "a" for level in levels]})
    bars = splitcli.grow(frame, "y", max_depth=1, split="binary", raw=True).charts[0].bars
    assert {bar.label: bar.rows for bar in bars} == {"a": 200, "b": 100, "30 levels": 60}


def test_charts_are_summed_only_for_a_tree_that_may_be_drawn(clean, monkeypatch):
    asked, original = [], charts.split_charts
    monkeypatch.setattr(charts, "split_charts", lambda *given: asked.append(1) or original(*given))
    assert len(splitcli.grow(clean, "churned", max_depth=9).leaves) > charts.MOST_DRAWN_LEAVES
    assert cli("tree", CUSTOMERS, "-t", "churned").status == 0
    assert not asked
    large = cli("tree", CUSTOMERS, "-t", "churned", "--max-depth", 12, "-f", "svg").out
    assert asked and "with the cut" in large


def test_levels_that_share_a_bar_can_be_summed_together(monkeypatch):
    rng = np.random.default_rng(0)
    level = rng.zipf(1.3, 3000) % 60
    frame = pd.DataFrame({"x": level.astype(str), "y": (level + rng.integers(0, 2, 3000)) % 5})

    def bars():
        found = splitcli.grow(frame, "y", max_depth=2).charts
        return [vars(bar) for chart in found.values() for bar in chart.bars]

    apart = bars()
    monkeypatch.setattr(charts, "MOST_LEVEL_CELLS", 0)
    assert bars() == apart and any("levels" in bar["label"] for bar in apart)
