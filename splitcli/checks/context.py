"""What a check is given. The costly parts are made once, when a check first asks for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from splitcli.analysis.ranking import Ranking, rank
from splitcli.checks.baseline.model import Baseline
from splitcli.checks.tuning import Tuning
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import Feature
from splitcli.dataset.preparing import feature_names, prepare
from splitcli.errors import SplitError
from splitcli.options import CheckOptions, SplitOptions
from splitcli.search.splitter import Splitter
from splitcli.table.summary import row_counters, summarise_columns
from splitcli.table.table import Table
from splitcli.util.names import find_names, matches
from splitcli.util.structs import struct
from splitcli.util.text import quoted


@struct
class Context:
    table: Table
    given: SplitOptions
    asked: CheckOptions
    baseline: Baseline | None
    test: Table | None = None  # rows that should not be in `table`

    @cached_property
    def known_columns(self) -> set[str]:
        """An option may name a column that only the baseline still has."""
        known = set(self.table.names)
        if self.baseline is not None:
            known |= {*(column.name for column in self.baseline.columns), *self.baseline.ignored}
            known |= set(self.baseline.kinds)
        return known

    def find_columns(self, names: Sequence[str]) -> list[str]:
        return find_names(names, self.known_columns, self.table.source)

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning.of(self.asked, self.known_columns, self.table.source)

    @cached_property
    def included(self) -> list[str]:
        return self.find_columns(self.given.include)

    @cached_property
    def excluded(self) -> set[str]:
        """By --exclude, or when the baseline was made."""
        ignored = set(self.baseline.ignored if self.baseline else ()) - set(self.included)
        return ignored | set(self.find_columns(self.given.exclude))

    @cached_property
    def options(self) -> SplitOptions:
        """Those given, with the baseline's target and task."""
        given, baseline = self.given, self.baseline
        if baseline is None:
            return given
        target = baseline.target.name if baseline.target else given.target
        if given.target is not None and not matches(str(given.target), [str(target)]):
            raise SplitError(f"the baseline's target is {quoted(str(target))}. Drop --target.")
        task = given.task or baseline.task
        if baseline.task not in (None, task):
            raise SplitError(f"the baseline's task is {baseline.task}. Drop --task.")
        include, exclude = (
            [name for name in names if matches(name, self.table.positions)]
            for names in (self.included, sorted(self.excluded))
        )
        return replace(given, target=target, task=task, include=include, exclude=exclude)

    @cached_property
    def dataset(self) -> Dataset:
        return prepare(self.table, self.options)

    @property
    def has_target(self) -> bool:
        return self.options.target is not None

    @cached_property
    def features(self) -> list[Feature]:
        """The columns to check, with or without a target."""
        if self.has_target:
            return self.dataset.all_features
        table, weight = self.table, self.options.weight
        names = feature_names(table, self.options, [None, weight and table.find(weight)])
        summary = summarise_columns(parts := table.columns(names))
        counters = row_counters(parts, summary)
        return [Feature.of(name, summary[name], name in counters) for name in sorted(names)]

    @cached_property
    def ranking(self) -> Ranking:
        return rank(Splitter(self.dataset), self.options)
