"""The results that a report shows, and what is known of how they came about."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from splitcli.analysis.bins import Binning
from splitcli.analysis.ranking import Ranking
from splitcli.checks.report import Report
from splitcli.options import FORMAT_VERSION
from splitcli.overview.recipe import Recipe
from splitcli.results.base import Result
from splitcli.trees.model import TreeModel


@dataclass(frozen=True, repr=False)
class Overview(Result):
    ranking: Ranking  # with pairs
    bins: Binning
    tree: TreeModel
    check: Report | None  # None if there are too few rows for a verdict
    source: str
    reading: dict[str, Any]
    notes: tuple[str, ...]
    identifiers: frozenset[str]  # the columns whose values a page must not hold
    recipe: Recipe

    def to_dict(self) -> dict[str, Any]:
        """Under each command's name, the JSON that it prints."""
        return {
            "format_version": FORMAT_VERSION,
            "rank": self.ranking.to_dict(),
            "bins": self.bins.to_dict(),
            "tree": self.tree.to_dict(),
            "check": None if self.check is None else self.check.to_dict(),
            "reading": self.reading,
            "notes": list(self.notes),
            "command": self.recipe.text(),
        }

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, as in the ranking."""
        return self.ranking.to_frame()
