"""What a column of 3,000 levels costs a tree, when each level lies within one of 15 real ones.

    python benchmarks/nested_levels.py [--seeds 3]

Like tail numbers within airlines, it holds the real column's signal and little else.
"""

import argparse
import itertools

import numpy as np
import pandas as pd
from measure import print_table

import splitcli


def table(rng, rows, task):
    """Twice the rows: half are held out."""
    shares = rng.lognormal(0, 1, 3000)
    plane, hour = rng.choice(3000, 2 * rows, p=shares / shares.sum()), rng.random(2 * rows)
    airline = plane % 15
    effect = rng.normal(0, 0.2, 15)[airline] + rng.normal(0, 0.1, 3000)[plane] + 0.8 * hour
    delay = np.exp(0.7 * (effect + rng.normal(size=2 * rows)))
    frame = pd.DataFrame({"plane": plane, "airline": airline}).astype(str)
    y = delay if task == "regression" else delay > np.median(delay)
    return frame.assign(hour=hour, distance=rng.random(2 * rows), y=y)


def costs(rows, task, prune, seeds):
    scores = []
    for seed in range(seeds):
        frame = table(np.random.default_rng(seed), rows, task)
        trees = (
            splitcli.grow(frame[:rows], "y", test=frame[rows:], prune=prune, exclude=left_out)
            for left_out in (["plane"], [])
        )
        scores.append(
            [tree.test.measures["r2" if task == "regression" else "accuracy"] for tree in trees]
        )
    without, with_it = np.transpose(scores)
    figures = (without.mean(), with_it.mean(), (without - with_it).max())
    return [f"{rows:,}", task, prune or "default", *(f"{figure:.4f}" for figure in figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    cases = itertools.product(
        (10_000, 30_000, 100_000), ("regression", "classification"), (None, "cv")
    )
    print_table(
        ["rows", "task", "tree", "held out, without", "with", "greatest cost"],
        (costs(*case, seeds) for case in cases),
    )


if __name__ == "__main__":
    main()
