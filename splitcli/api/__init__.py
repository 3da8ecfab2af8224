"""The Python interface. The commands call it too, and its keywords are their options.

`data` is a pandas, polars, Arrow or Dask table, which is left unchanged.
Bad input raises `SplitError`.
"""

from splitcli.api.columns import bins, explain, inspect, rank, read_table
from splitcli.api.gates import baseline, check, drift, load_baseline
from splitcli.api.reports import report
from splitcli.api.trees import Tree, grow, load_tree, predict

__all__ = [
    "Tree",
    "baseline",
    "bins",
    "check",
    "drift",
    "explain",
    "grow",
    "inspect",
    "load_baseline",
    "load_tree",
    "predict",
    "rank",
    "read_table",
    "report",
]
