from functools import partial

import pytest
from conftest import SAMPLES, SHARED, TENNIS, needs_shared, saved
from oracle import Oracle
from running import cli, refused
from tables import random_table

import splitcli


@needs_shared
@pytest.mark.parametrize(
    ("table", "arguments", "impurity"),
    [
        ("heart", "-t|target|--feature|sex", 0.45688047065576),
        ("heart", "-t|target|--feature|sex|-c|entropy", 0.93512630066868),
        ("heart", "-t|target|--feature|chol|--at|250", 0.48592720450415),
        ("heart", "-t|target|--feature|chol|--at|250|-c|entropy", 0.97955875601382),
        ("50_Startups", "-t|Profit|--feature|State|--level|Florida", 1570582843.13),
        ("50_Startups", "-t|Profit|--feature|R&D Spend|--at|100000", 675293682.48),
    ],
)
def test_worked_examples(table, arguments, impurity):
    found = cli("explain", SHARED / f"tables/{table}.csv", *arguments.split("|"), "-f", "json").json
    assert found["features"][0]["impurity"] == pytest.approx(impurity, rel=1e-11)
    assert found["below_best"] == pytest.approx(
        found["best"]["gain"] - found["features"][0]["gain"]
    )


@pytest.mark.parametrize("criterion", ["gini", "variance"])
def test_the_runners_up_are_the_next_best_cuts(criterion, route):
    frame = random_table(1, 200, criterion).dropna(subset="y").reset_index()[["smooth", "y"]]
    oracle, order = Oracle(frame, criterion, "binary"), list(frame.sort_values("smooth").index)
    after = [
        sum(len(side) * oracle.impurity(side) for side in (order[:n], order[n:])) / len(order)
        for n in range(1, len(order))
    ]
    explanation = splitcli.explain(frame, "y", "smooth", criterion=criterion)
    found = [split.impurity for split in (explanation.best, *explanation.runners_up)]
    assert found == pytest.approx(sorted(after)[:5])


@pytest.mark.parametrize("feature", ["sold", "built"])
def test_asking_for_the_best_cut_gives_the_best_split(feature):
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    best = splitcli.explain(frame, "price", feature).best
    chosen = splitcli.explain(frame, "price", feature, at=best.branches[0].rule.at_most).chosen
    assert [branch.rule for branch in chosen.branches] == [branch.rule for branch in best.branches]
    assert chosen.gain == pytest.approx(best.gain)


def test_the_working_has_the_numbers_in_the_formula():
    text = cli(
        "explain", TENNIS, "-t", "play", "--feature", "wind", "--where", "outlook = rain"
    ).out
    assert "before: 1 - (2/5)² - (3/5)² = 0.480" in text
    assert "gain: 0.480 - 0.000 = 0.480, a share of 100%" in text


@pytest.mark.parametrize("criterion", ["gini", "variance"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_all_lists_each_gap_as_at_would_score_it(criterion, weight, route):
    frame = random_table(2, 100, criterion, True).dropna(subset="y")
    frame["x"] = frame["smooth"].rank().floordiv(3).mask(frame.index % 9 == 0) + 0.25
    explain = partial(splitcli.explain, frame, "y", "x", criterion=criterion, weight=weight)
    whole, values = explain(all=True), frame["x"][frame["w"] > (0 if weight else -1)]
    assert len(whole.thresholds) == values.nunique() - 1
    assert max(split.gain for split in whole.thresholds) == pytest.approx(whole.best.gain)
    for split, written in list(zip(whole.thresholds, whole.to_dict()["thresholds"], strict=True))[
        ::4
    ]:
        chosen = explain(at=written["at_most"]).chosen
        assert [b.rule for b in split.branches] == [b.rule for b in chosen.branches]
        assert split.impurity == pytest.approx(chosen.impurity)


def test_all_prints_every_threshold_up_to_a_limit(monkeypatch):
    arguments = (
        "explain",
        saved("x,y\n1,a\n2,a\n4,b\n8,a\n"),
        "-t",
        "y",
        "--feature",
        "x",
        "--all",
    )
    lines = [line.split() for line in cli(*arguments).out.splitlines() if line.startswith("<=")]
    assert [(line[1], line[6:]) for line in lines] == [
        ("1.5", ["0.042"]),
        ("3", ["0.125", "best"]),
        ("6", ["0.042"]),
    ]
    monkeypatch.setattr("splitcli.analysis.cuts.MOST_THRESHOLDS", 2)
    assert refused(cli(*arguments), "--all", "--where")
