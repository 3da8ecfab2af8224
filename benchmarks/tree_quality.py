"""Held-out score and size of default and `--prune cv` trees, beside rpart, scikit-learn and YDF.

    python benchmarks/tree_quality.py [--seed N]

The tables and the peers' figures come from ../shared/tables. The peers were scored on the folds
of seed 0: row i is in fold default_rng(seed).permutation(n)[i] % 5.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import splitcli

TABLES = Path(__file__).resolve().parents[2] / "shared" / "tables"
MOST_LEVELS = 30


def held_out(about, seed, **options):
    target, task = about["target"], about["task"]
    frame = splitcli.read_table(TABLES / about["path"]).dropna(subset=target)
    text = frame.drop(columns=target).select_dtypes("category")
    frame = frame.drop(columns=[name for name in text if text[name].nunique() > MOST_LEVELS])
    fold = np.random.default_rng(seed).permutation(len(frame)) % 5
    trees = [splitcli.grow(frame[fold != k], target, task=task, **options) for k in range(5)]
    predicted = pd.concat(tree.predict(frame[fold == k]) for k, tree in enumerate(trees))
    predicted, actual = predicted.sort_index().to_numpy(), frame[target].to_numpy()
    if task == "classification":
        score = (predicted == actual).mean()
    else:
        score = 1 - ((predicted - actual) ** 2).mean() / actual.var()
    return score, np.mean([len(tree.leaves) for tree in trees])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore", splitcli.ReadingNote)
    tables = {about["path"]: about for about in json.loads((TABLES / "tables.json").read_text())}
    peers = pd.read_csv(TABLES / "tree_quality.csv")
    scores, leaves = (
        peers.pivot(index="table", columns="peer", values=v) for v in ("score", "leaves")
    )
    ours = np.array([held_out(tables[name], seed, prune="cv") for name in scores.index])
    plain = np.array([held_out(tables[name], seed) for name in scores.index])
    scores = scores.assign(best_peer=scores.max(axis=1), cv=ours[:, 0])
    scores = scores.assign(cv_leaves=ours[:, 1], rpart_leaves=leaves["rpart"])
    scores = scores.assign(default=plain[:, 0], default_leaves=plain[:, 1])
    print(pd.concat([scores, scores.mean().to_frame("mean").T]).round(4).to_string())
    multiple = (ours[:, 1] / leaves["rpart"]).median()
    print(f"--prune cv: median leaves, as a multiple of rpart's: {multiple:.2f}")
    print(f"default: median leaves: {np.median(plain[:, 1]):.1f}")


if __name__ == "__main__":
    main()
