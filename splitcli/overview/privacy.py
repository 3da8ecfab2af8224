"""Keep rows and identifiers' values out of what is sent on."""

import re
from collections.abc import Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any

from splitcli.checks.overlap import ROWS_PER_ENTITY
from splitcli.checks.report import Finding
from splitcli.checks.serials import KEY_LEVELS
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import is_identifier
from splitcli.overview.model import Overview
from splitcli.results.split import Split
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Rule
from splitcli.trees.model import Evaluation
from splitcli.util.names import unique_names
from splitcli.util.text import quoted

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


def identifying(dataset: Dataset) -> frozenset[str]:
    """Judged on the filled cells, whatever the options: an address that most rows lack may be
    ranked and split on, and still names people."""
    return frozenset(
        one.name
        for one in dataset.all_features
        if one.hashed or (one.level_count and _names_people(len(one.levels), one.summary.present))
    )


def _names_people(levels: int, rows: int) -> bool:
    """So does a key that repeats, such as the customer of each order."""
    is_key = levels >= KEY_LEVELS and rows <= ROWS_PER_ENTITY * levels
    return is_key or is_identifier(levels, rows)


def withheld(overview: Overview) -> Overview:
    """With numbers, such as #7, for the values of identifiers, and no cell quoted in a note."""
    harmless = [*overview.recipe.columns, *overview.reading.get("missing_markers", ()), ".", ","]
    harmless += map(str, overview.ranking.problem.classes)
    harmless += (file.get("sheet", "") for file in overview.reading.get("files", ()))
    known = set(map(quoted, harmless))
    notes = (_QUOTED.sub(lambda q: q[0] if q[0] in known else '"…"', n) for n in overview.notes)
    tree, hidden = overview.tree, overview.identifiers
    charts = {at: one for at, one in tree.charts.items() if tree.nodes[at].feature not in hidden}
    tree = replace(tree, charts=charts, test=tree.test and _pooled(tree.test))
    overview = replace(overview, notes=tuple(notes), tree=tree)
    return _Numbering(hidden).applied(overview) if hidden else overview


def _pooled(test: Evaluation) -> Evaluation:
    """A test class that the tree never saw may be a stray cell, so all such share one row."""
    if not test.confusion:
        return test
    known = list(next(iter(test.confusion.values())))
    confusion = {name: test.confusion[name] for name in known}
    if others := list(test.confusion.values())[len(known) :]:
        *_, name = unique_names([*known, "any other"])
        confusion[name] = {label: sum(row[label] for row in others) for label in known}
    return replace(test, confusion=confusion)


class _Numbering:
    """A value keeps its number throughout, so rules can still be merged and compared."""

    def __init__(self, identifiers: Collection[str]) -> None:
        self.numbers: dict[str, dict[str, str]] = {name: {} for name in identifiers}

    def applied(self, part: Any) -> Any:
        """Every record is looked into, so that a new place for a rule cannot be forgotten."""
        match part:
            case Rule(levels=tuple(levels)) if part.feature in self.numbers:
                own = self.numbers[part.feature]
                numbered = (own.setdefault(level, f"#{len(own) + 1}") for level in levels)
                return replace(part, levels=tuple(numbered), commonest=())
            case Split(identifier=True):
                return replace(part, branches=())
            case Finding() if part.feature in self.numbers:
                return replace(part, evidence=())
            case Rule() | NodeSummary():
                return part
            case tuple() | list():
                return type(part)(map(self.applied, part))
            case dict():
                return {key: self.applied(one) for key, one in part.items()}
        if is_dataclass(part):
            own = {field.name: self.applied(getattr(part, field.name)) for field in fields(part)}
            return replace(part, **own)  # type: ignore[type-var]
        return part
