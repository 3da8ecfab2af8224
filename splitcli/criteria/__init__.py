"""The table of criteria. Each name has a module here whose `CRITERION` scores splits.

The modules load on first use, so that `--help` can list the names without importing NumPy.
"""

from importlib import import_module

from splitcli.criteria.base import Criterion, Task

NAMES = ("gini", "entropy", "gain-ratio", "variance", "poisson")
DEFAULTS = {Task.CLASSIFICATION: "gini", Task.REGRESSION: "variance"}


def criterion_named(name: str) -> Criterion:
    if name not in NAMES:
        raise ValueError(f"unknown criterion {name!r}")
    return import_module(f"{__name__}.{name.replace('-', '_')}").CRITERION
