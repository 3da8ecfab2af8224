import numpy as np
import pytest
from conftest import assert_close
from tables import by_name, random_table

import splitcli


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio", "variance", "poisson"])
@pytest.mark.parametrize("weighted", [False, True])
def test_shuffling_rows_and_columns_changes_nothing(criterion, weighted, route):
    frame = random_table(4, 240, criterion, weighted)
    frame["many"] = [f"m{i}" for i in np.random.default_rng(0).integers(0, 30, 240)]
    shuffled = frame.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    options = {"criterion": criterion, "weight": "w" if weighted else None, "min_leaf": 3}
    for function in (splitcli.rank, splitcli.grow):
        assert_close(*(function(one, "y", **options).to_dict() for one in (frame, shuffled)))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance", "poisson"])
def test_a_weight_gains_what_repeated_rows_gain(criterion):
    frame = random_table(1, 200, criterion, weighted=True)
    repeated = frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")
    weighted = by_name(splitcli.rank(frame, "y", criterion=criterion, weight="w"))
    for name, split in by_name(splitcli.rank(repeated, "y", criterion=criterion)).items():
        assert split.gain == pytest.approx(weighted[name].gain, rel=1e-9)
        assert [b.rule for b in split.branches] == [b.rule for b in weighted[name].branches]


def test_the_answer_is_the_same_on_any_number_of_threads(route):
    frame = random_table(2, 500, "variance", weighted=True)
    one, many = (
        splitcli.grow(frame, "y", weight="w", jobs=n, max_leaves=20).to_dict() for n in (1, 5)
    )
    assert one == many
