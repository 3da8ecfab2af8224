import numpy as np
import pandas as pd
from conftest import saved
from jobs import cut_small
from running import cli

from splitcli.partitions import runtime


def test_the_disk_gives_the_findings_of_memory(monkeypatch):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.lognormal(3, 0.5, (1200, 4)), columns=list("abcd"))
    frame = numbers.assign(y=numbers.eval("a * b")).round(3)
    frame = frame.assign(log=np.log(frame["y"]), late=frame["c"] * (frame["y"] > 1200))
    arguments = [saved(frame[:1000]), "-t", "y", "--test", saved(frame[990:], "test.csv")]

    def found():
        findings = cli("check", *arguments, "-f", "json").json["findings"]
        return [(sorted(one["features"]), one["message"]) for one in findings]

    expected = found()
    assert sorted(names for names, _ in expected) == [[], ["a", "b"], ["late"], ["log"]]
    cut_small(monkeypatch, 7000)
    monkeypatch.setattr(runtime.Runtime, "fits", lambda *_: False)
    assert found() == expected
