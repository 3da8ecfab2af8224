"""How often an unrelated column gets a small chance, where tests usually fail.

    python benchmarks/calibration.py [--seed N] [--tables 5]

A chance is right if it is under x for at most x of such columns. Each cell gives the worst kind of
column, as a multiple of x: 1 is exact, and less is cautious.
"""

import argparse
import itertools

import numpy as np
import pandas as pd
from measure import print_table

import splitcli

COPIES = 200  # of each kind of column, in each table
LIMITS = (0.05, 0.005)


def levels(rng, rows, count, slope=0.0):
    shares = np.arange(1, count + 1.0) ** -slope
    return pd.Categorical(rng.choice(count, rows, p=shares / shares.sum()))


COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "counts": lambda rng, n: rng.poisson(2, n),
    "flag": lambda rng, n: (rng.random(n) < 0.5) * 1,
    "rare flag": lambda rng, n: (rng.random(n) < 0.02) * 1,
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.9, np.nan, rng.random(n)),
    "5 levels": lambda rng, n: levels(rng, n, 5),
    "long tail of levels": lambda rng, n: levels(rng, n, n // 5, 1.0),
    "levels of 3 rows": lambda rng, n: levels(rng, n, n // 3),
}
TARGETS = {
    "even classes": lambda rng, n: rng.choice(["a", "b"], n),
    "3% class": lambda rng, n: np.where(rng.permutation(n) < 0.03 * n, "a", "b"),
    "40 uneven classes": lambda rng, n: levels(rng, n, 40, 1.5),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "95% zeros": lambda rng, n: (rng.permutation(n) < 0.05 * n) * rng.lognormal(0, 2, n),
}
WEIGHTS = {
    "none": lambda rng, y: None,
    "heavy-tailed": lambda rng, y: rng.lognormal(0, 1.5, len(y)),
    "by target": lambda rng, y: np.where(y == y.mode()[0], 1, 20) * (1 + y.rank(pct=True) * 3),
}


def chances(rng, rows, target, weigh):
    frame = pd.DataFrame(
        {
            f"{kind}:{copy}": make(rng, rows)
            for kind, make in COLUMNS.items()
            for copy in range(COPIES)
        }
        | {"y": TARGETS[target](rng, rows)}
    )
    weight = weigh(rng, pd.Series(np.asarray(frame["y"])))
    ranking = splitcli.rank(
        frame.assign(w=1 if weight is None else weight), "y", weight=None if weight is None else "w"
    )
    return [
        (one.feature.split(":")[0], one.chance) for one in ranking.features if one.feature != "w"
    ]


def worst(rng, rows, target, weights, tables):
    found = [pair for _ in range(tables) for pair in chances(rng, rows, target, WEIGHTS[weights])]
    by_kind = pd.DataFrame(found).groupby(0)[1]
    rates = (by_kind.agg(lambda chance, x=limit: (chance < x).mean() / x) for limit in LIMITS)
    return [rows, target, weights, *(f"{rate.max():.1f} ({rate.idxmax()})" for rate in rates)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=int, default=5)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    print_table(
        ["rows", "target", "weights", *(f"under {limit}" for limit in LIMITS)],
        (
            worst(rng, *case, arguments.tables)
            for case in itertools.product((100, 2000), TARGETS, WEIGHTS)
        ),
    )


if __name__ == "__main__":
    main()
