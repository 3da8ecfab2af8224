"""Do the default answers find what is real, and only that?

    python benchmarks/truth.py [--seeds 0 1 2 3 4]

../shared/truth writes tables of noise, and tables with one planted driver.
"""

import argparse
import json
import sys
from collections import Counter

import numpy as np
from measure import HERE, WORK, print_table, run

import splitcli

MAKE_CASES = HERE.parents[1] / "shared" / "truth" / "make_cases.py"
FIGURES = (
    "noise tables with a significant column or a split, of 120",
    "the driver is first and significant, of 108",
    "the tree splits on the driver alone, of 108",
)


def cases(seed):
    folder = WORK / f"truth-{seed}"
    if not (folder / "manifest.json").exists():
        run(sys.executable, MAKE_CASES, folder, "--seed", seed)
    for case in json.loads((folder / "manifest.json").read_text()):
        yield case | {"data": folder / case["data"]}


def score(seed, verbose):
    counts = Counter()
    for case in (case for case in cases(seed) if case["label"] != "pair"):
        frame = splitcli.read_table(case["data"])
        first = splitcli.rank(frame, "y", task=case["task"]).features[0]
        used = list(splitcli.grow(frame, "y", task=case["task"]).kinds)
        found = [first.feature] if first.significant else []
        if case["label"] == "noise":
            counts[FIGURES[0]] += bool(found or used)
        else:
            counts[FIGURES[1]] += found == case["real"]
            counts[FIGURES[2]] += used == case["real"]
        if verbose and not found == used == case["real"]:
            print(
                case["data"].name, case["real"], first.feature, first.chance, used, file=sys.stderr
            )
    return [counts[figure] for figure in FIGURES]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    arguments = parser.parse_args()
    scores = np.array([score(seed, arguments.verbose) for seed in arguments.seeds]).T
    print_table(
        ["", *(f"seed {seed}" for seed in arguments.seeds), "mean"],
        ([name, *row, f"{row.mean():.1f}"] for name, row in zip(FIGURES, scores, strict=True)),
    )


if __name__ == "__main__":
    main()
