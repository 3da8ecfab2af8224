"""Poisson and balanced gains beside scikit-learn's: python benchmarks/criteria.py

Every whole numeric column of the public tables gets a stump from each, with and without weights.
"""

import json
import warnings

import numpy as np
from measure import HERE, print_table
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import splitcli

TABLES = HERE.parents[1] / "shared" / "tables"
CASES = {
    "regression": (DecisionTreeRegressor, {"criterion": "poisson"}),
    "classification": (DecisionTreeClassifier, {"class_weight": "balanced"}),
}


def differences(table, weighted):
    """Of each column's two gains, as a share of the table's impurity."""
    frame, target = splitcli.read_table(TABLES / table["path"]), table["target"]
    frame = frame.dropna(subset=target)
    # scikit-learn rounds values to float32, and joins close ones; it can tell all ranks apart.
    ranks = frame.drop(columns=target).select_dtypes("number").dropna(axis=1).rank(method="dense")
    weight = np.random.default_rng(0).uniform(0.1, 2 if weighted else 0.1, len(frame))
    peer, options = CASES[table["task"]]
    if ranks.empty:
        return
    data = ranks.assign(y=frame[target], w=weight)
    ranking = splitcli.rank(data, "y", weight="w", task=table["task"], **options)
    for split in ranking.features:
        stump = peer(max_depth=1, **options).fit(ranks[[split.feature]], data["y"], weight)
        (gain,) = stump.tree_.compute_feature_importances(normalize=False)
        yield abs(gain - split.gain) / ranking.node.impurity


def main():
    warnings.simplefilter("ignore", splitcli.ReadingNote)
    tables, rows = json.loads((TABLES / "tables.json").read_text("utf-8")), []
    for task, (_, options) in CASES.items():
        own = (table for table in tables if table["task"] == task)
        found = [one for table in own for w in (False, True) for one in differences(table, w)]
        rows.append([*options.values(), len(found), f"{max(found):.1e}"])
    print_table(["case", "gains", "greatest difference in share"], rows)


if __name__ == "__main__":
    main()
