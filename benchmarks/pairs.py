"""Does rank --pairs find the pairs that are real, and only those? And how fast?

    python benchmarks/pairs.py truth [--seeds 0 1 2 3 4]
    python benchmarks/pairs.py additive [--seeds 0 1] [--rows 400 5000 150000]
    python benchmarks/pairs.py speed [--runs 3]

`speed` installs InterpretML in a virtual environment of its own, and times it side by side.
"""

import argparse
import itertools
import statistics
import sys

import numpy as np
import pandas as pd
from measure import HERE, SPLITCLI, WORK, print_table, run, table
from truth import cases

import splitcli

PEER = HERE.parents[1] / "shared" / "bench" / "analysis_peers.py"
FAST_ALONE = """
import sys, pandas, interpret.utils
features = pandas.read_csv(sys.argv[1], engine="pyarrow")
y = features.pop("y")
print(interpret.utils.measure_interactions(features, y, 10))
"""
EFFECTS = {
    "slopes": lambda a, b: 2 * a + 2 * b,
    "steps": lambda a, b: 3.0 * (a > 0.4) + 3.0 * (b > -0.7) - 3,
    "curves": lambda a, b: a**2 + 2 * np.sin(2 * b) - 1,
    "tails": lambda a, b: np.exp(a) + np.exp(b) - 3,
}
TARGETS = {
    "number": lambda sum_, rng: sum_ + rng.normal(size=len(sum_)) / 2,
    "outliers": lambda sum_, rng: sum_ + rng.lognormal(0, 1.5, len(sum_)),
    "logit": lambda sum_, rng: sum_ + rng.logistic(size=len(sum_)) > 0,
    "probit": lambda sum_, rng: sum_ + rng.normal(size=len(sum_)) > 0,
    "rare": lambda sum_, rng: sum_ + rng.logistic(size=len(sum_)) > 6,
    "probability": lambda sum_, rng: rng.uniform(sum_.min(), sum_.max(), len(sum_)) < sum_,
    "classes": lambda sum_, rng: (
        np.outer(sum_, [-1, 0, 0.5, 1]) + rng.gumbel(size=(len(sum_), 4))
    ).argmax(axis=1),
    "poisson": lambda sum_, rng: rng.poisson(np.exp(sum_ / np.abs(sum_).max() * 4)),
}


def pairs_of(frame, **options):
    return [
        set(pair.features) for pair in splitcli.rank(frame, "y", pairs=True, **options).pairs.found
    ]


def truth(arguments):
    def score(seed):
        counts = dict.fromkeys(("pair", "noise", "driver"), 0)
        for case in cases(seed):
            found = pairs_of(splitcli.read_table(case["data"]), task=case["task"])
            planted = [set(case["real"][:2])] if case["label"] == "pair" else []
            counts[case["label"]] += found[:1] == planted if planted else bool(found)
            if found != planted:
                print(case["data"].name, planted, found, file=sys.stderr)
        return seed, *counts.values()

    titles = ["planted pair first, of 36", "noise with a pair, of 120", "one driver, of 108"]
    print_table(["seed", *titles], map(score, arguments.seeds))


def additive(arguments):
    """Two columns that add up, a noisy copy of one of them, and an unrelated one."""

    def reported(kind, rows):
        trials = list(itertools.product(arguments.seeds, EFFECTS, (0, 0.6, 0.95)))
        wrong = 0
        for number, (seed, effect, correlation) in enumerate(trials):
            rng = np.random.default_rng([seed, number])
            a, own, blur, other = rng.normal(size=(4, rows))
            b = correlation * a + (1 - correlation**2) ** 0.5 * own
            y = TARGETS[kind](EFFECTS[effect](a, b), rng)
            if len(set(y)) > 1:
                frame = pd.DataFrame({"a": a, "b": b, "copy": a + blur / 2, "other": other, "y": y})
                found = pairs_of(frame, criterion="poisson" if kind == "poisson" else None)
                wrong += bool(found)
                if found:
                    print(kind, rows, effect, correlation, found, file=sys.stderr)
        return f"{wrong} of {len(trials)}"

    print_table(
        ["tables with a pair", *(f"{rows:,} rows" for rows in arguments.rows)],
        ([kind, *(reported(kind, rows) for rows in arguments.rows)] for kind in TARGETS),
    )


def speed(arguments):
    folder = WORK / "interpret"
    python, path = folder / "bin" / "python", table("tall")
    if not (folder / "installed").exists():
        run(sys.executable, "-m", "venv", folder)
        run(
            python,
            "-m",
            "pip",
            "install",
            "interpret-core==0.7.8",
            "scikit-learn",
            "pandas",
            "pyarrow",
        )
        (folder / "installed").touch()
    commands = {
        "splitcli rank": [*SPLITCLI, "rank", path, "-t", "y"],
        "splitcli rank --pairs": [*SPLITCLI, "rank", path, "-t", "y", "--pairs"],
        "FAST alone": [python, "-c", FAST_ALONE, path],
        "FAST after its additive model": [python, PEER, "pairs", path, "y"],
    }
    rounds = [[run(*one).seconds for one in commands.values()] for _ in range(arguments.runs)]
    seconds = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print_table(
        ["whole command", "seconds", "times rank --pairs"],
        (
            [name, f"{s:.2f}", f"{s / seconds[1]:.1f}"]
            for name, s in zip(commands, seconds, strict=True)
        ),
    )


def main():
    modes = {mode.__name__: mode for mode in (truth, additive, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--rows", type=int, nargs="+", default=[400, 5000, 150_000])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    modes[arguments.mode](arguments)


if __name__ == "__main__":
    main()
