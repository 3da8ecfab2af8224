"""A result as blocks. Each view loads on first use, so that a command loads only its own."""

from collections.abc import Mapping
from pkgutil import resolve_name

from splitcli.render.blocks import Block
from splitcli.render.display import Display
from splitcli.results.base import Result

# By the name of the result's class.
VIEWS = {
    "Ranking": "ranking:ranking_blocks",
    "Comparison": "ranking:comparison_blocks",
    "TreeModel": "tree:tree_blocks",
    "Binning": "bins:bins_blocks",
    "Explanation": "explanation:explanation_blocks",
    "ClassCounts": "impurity:impurity_blocks",
    "Inspection": "inspection:inspection_blocks",
    "Report": "report:report_blocks",
    "Overview": "overview:overview_blocks",
    "Drift": "report:drift_blocks",
    "Baseline": "report:baseline_blocks",
}


def blocks_of(result: Result, display: Display, views: Mapping[str, str] = VIEWS) -> list[Block]:
    view = next(views[kind.__name__] for kind in type(result).__mro__ if kind.__name__ in views)
    return resolve_name(f"{__name__}.{view}")(result, display)
