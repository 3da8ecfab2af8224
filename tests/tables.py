"""Seeded random tables with the things that trip a search: ties, outliers, gaps and weights."""

import numpy as np
import pandas as pd


def days_on(days):
    return np.datetime64("2024-01-01") + days.astype(int) * np.timedelta64(1, "D")


def random_table(seed, rows, criterion, weighted=False):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows)

    def with_gaps(values, share):
        return pd.Series(values).mask(rng.random(rows) < share)

    def levels(count):
        codes = (signal * rng.uniform(0, 1.5) + rng.integers(0, count, rows)).astype(int) % count
        return pd.Series(np.array([f"L{i:02}" for i in rng.permutation(count)])[codes])

    outliers = rng.normal(size=rows) + signal * 0.2
    outliers[rng.integers(0, rows, 4)] = [np.inf, -np.inf, 1e300, -1e-300]
    frame = pd.DataFrame(
        {
            "smooth": signal + rng.normal(size=rows),
            "noise": rng.random(rows),
            "ties": (signal + rng.normal(size=rows) * 2).round().astype(int),
            "gappy": with_gaps((signal + rng.normal(size=rows)).round(1), 0.2).mask(signal > 1.5),
            "outliers": outliers,
            "zeros": np.where(rng.random(rows) < 0.7, 0, np.exp(signal * 5)),
            "huge": with_gaps(pd.array(2**62 + rng.integers(0, 300, rows), "Int64"), 0.1),
            "when": days_on(signal * 30 + rng.integers(0, 200, rows)),
            "few": with_gaps(levels(3), 0.1),
            "more": with_gaps(levels(6), 0.05),
        }
    )
    frame["mirror"] = -frame["ties"]
    outcome = signal * rng.choice([0, 1, 3]) + rng.normal(size=rows)
    if criterion == "variance":
        frame["y"] = [outcome.round(), outcome + 1e6, np.exp(outcome * 2)][seed % 3]
    elif criterion == "poisson":
        counts = rng.poisson(np.exp(outcome / 2 + [-2, 0, 4][seed % 3]))
        frame["y"] = counts / (rng.uniform(0.1, 1, rows) if weighted else 1)
    else:
        cuts = np.quantile(outcome, np.sort(rng.uniform(0.05, 0.95, [1, 2, 4][seed % 3])))
        frame["y"] = np.array(list("edcba"))[np.searchsorted(cuts, outcome)]
    frame["y"] = with_gaps(frame["y"], 0.02)
    if weighted:
        frame["w"] = rng.integers(0, 4, rows) if seed % 2 else np.exp(rng.normal(size=rows) * 2)
    return frame


def by_name(ranking):
    return {split.feature: split for split in ranking.features}


def scikit_learn_gains(frame, names, weight, **options):
    """Of a stump on each column."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeRegressor if frame["y"].dtype.kind == "f" else DecisionTreeClassifier
    stumps = {n: kind(max_depth=1, **options).fit(frame[[n]], frame["y"], weight) for n in names}
    return {
        n: one.tree_.compute_feature_importances(normalize=False)[0] for n, one in stumps.items()
    }
