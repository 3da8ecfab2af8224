"""The arithmetic that `explain` prints is repeated here, from its text."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from tables import random_table

import splitcli
from splitcli.render.display import Display
from splitcli.render.formats import text

STEP = re.compile(r"^[^:\n]+: (?:sum .*? = )?(.+) (=|~=) ([\d.]+)(e-?\d+)?", re.MULTILINE)


def steps(explanation):
    out = "".join(text.write(explanation, Display(width=1000, ascii=True)))
    return STEP.findall(re.sub(r"(?<=\d),(?=\d)", "", out))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio", "variance"])
@pytest.mark.parametrize("seed", range(6))
def test_every_step_works_out_to_the_digits_shown(criterion, seed):
    frame = random_table(seed, 300, criterion, weighted=True)
    if criterion == "variance":
        frame["y"] *= [1, 1e-9, 1e12][seed // 2]
    weight = "w" if seed > 3 else None
    for feature in ("noise", "smooth", "few"):
        found = steps(splitcli.explain(frame, "y", feature, criterion=criterion, weight=weight))
        assert len(found) >= 5 and len({(len(s[2].partition(".")[2]), s[3]) for s in found}) == 1
        assert weight or sum(sign != "=" for _, sign, _, _ in found) <= 1
        for working, sign, digits, power in found:
            value = eval(working.replace("^", "**"), {"log2": math.log2})
            half = float(f"0.5{power}") / 10 ** len(digits.partition(".")[2])
            assert sign != "=" or abs(value - float(digits + power)) <= half * 1.001, working


def test_thirds_never_work_out_and_say_so():
    frame = pd.DataFrame({"x": [1, 2, 2] * 4, "y": list("abc") * 4})
    assert "0.667 - 0.333 ≈ 0.333" in str(splitcli.explain(frame, "y", "x"))


@pytest.mark.parametrize(
    ("start", "ends"), [(0, "0.333333 19.6667"), (1e9, "1000000000.3 1000000019.7")]
)
def test_the_ends_of_an_axis_are_short_and_differ(start, ends):
    frame = pd.DataFrame({"x": start + np.arange(1, 60) / 3, "y": np.arange(59) // 30})
    assert ends in " ".join(str(splitcli.explain(frame, "y", "x")).split())
