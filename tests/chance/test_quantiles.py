import numpy as np
import pandas as pd
import pytest

from splitcli.chance import quantiles
from splitcli.dataset.preparing import prepare
from splitcli.options import SplitOptions
from splitcli.search.histogram.binning import BinnedData
from splitcli.search.nodes import Frontier
from splitcli.table import table


def slow_codes(values, inside):
    filled = np.sort(values[inside & ~np.isnan(values)])
    edges = filled[(quantiles.FRACTIONS * len(filled) - 1).clip(0).astype(int)]
    return np.where(
        np.isnan(values), quantiles.QUANTILE_CODES - 1, (edges < values[:, None]).sum(1)
    )


@pytest.mark.parametrize("sorted_rows", [0, 10**6], ids=["by bins", "by sorting"])
@pytest.mark.parametrize("where", [(), "a > 0.5"])
def test_codes_are_places_among_exact_quantiles(monkeypatch, sorted_rows, where):
    monkeypatch.setattr(quantiles, "SORTED_ROWS", sorted_rows)
    monkeypatch.setattr(table, "PARTITION_ROWS", 1700)
    rng, rows = np.random.default_rng(0), 5000
    frame = pd.DataFrame(
        {
            "a": rng.standard_cauchy(rows),
            "b": rng.normal(size=rows).round(1),
            "c": np.where(rng.random(rows) < 0.4, 0, rng.lognormal(0, 3, rows)),
            "d": np.where(rng.random(rows) < 0.8, np.nan, rng.random(rows)),
            "y": rng.lognormal(0, 2, rows).round(),
        }
    )
    dataset = prepare(table.Table.of(frame), SplitOptions("y", where=where))
    root = Frontier.root(dataset)
    found = (
        quantiles.quantile_codes(dataset, root, BinnedData(dataset)),
        quantiles.target_codes(dataset, root),
    )
    codes = np.concatenate([np.hstack(list(some.stream(np.asarray))) for some in found])
    inside = frame["a"].to_numpy() > (0.5 if where else -np.inf)
    assert codes.tolist() == [slow_codes(frame[name].to_numpy(), inside).tolist() for name in frame]
