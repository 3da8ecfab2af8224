import numpy as np
import pandas as pd
import pytest

import splitcli
from splitcli.search.histogram.binning import BinMapper
from splitcli.search.histogram.bounds import OpenBins
from splitcli.util.sorting import float_keys

MISSING = 2**64 - 1
SHAPES = {
    "even": lambda rng: rng.random(20_000),
    "heavy tails": lambda rng: rng.standard_cauchy(20_000) ** 3,
    "outliers": lambda rng: np.append(rng.random(20_000) + 1e6, [-np.inf, 1e300]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_bins_keep_the_order_and_none_is_crowded(shape):
    keys = float_keys(np.sort(SHAPES[shape](np.random.default_rng(0))))
    mapper = BinMapper.of(keys[3::7], MISSING, True, 200)
    found, bins = mapper.bin_of(keys), mapper.bins
    assert (bins.low[1:] == bins.high[:-1] + 1).all()
    assert (found == np.searchsorted(bins.high, keys)).all()
    assert np.bincount(found).max() < 3 * len(keys) / 200
    (missing,) = mapper.bin_of(np.array([MISSING], np.uint64))
    for shift in range(bins.most_shift + 1):
        wider = bins.merged(shift)
        assert (wider.low[found >> shift] <= keys).all()
        assert (keys <= wider.high[found >> shift]).all()
        assert missing >> shift == len(wider.low)


def test_the_outer_bins_of_a_useless_column_stay_closed(monkeypatch):
    rng, opened = np.random.default_rng(0), set()
    frame = pd.DataFrame(rng.normal(size=(30_000, 2)), columns=["noise", "x"])
    frame["y"] = frame["x"] + rng.normal(size=len(frame))
    follow = OpenBins.follow

    def recorded(self, *arguments):
        opened.add(self.context.feature)
        return follow(self, *arguments)

    monkeypatch.setattr(OpenBins, "follow", recorded)
    splitcli.grow(frame, "y", max_depth=2)
    assert opened == {1}
