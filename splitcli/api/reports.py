"""Answer a question on one page."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from splitcli.analysis.ranking import rank
from splitcli.api.keywords import ReportKeywords, runtime_for
from splitcli.api.trees import Tree
from splitcli.dataset.preparing import prepare
from splitcli.options import BinOptions, CheckOptions, SplitOptions, TreeOptions
from splitcli.search.splitter import Splitter
from splitcli.table.table import Table

if TYPE_CHECKING:
    from splitcli.api.page import Page


def report(data: Any, target: str, *, test: Any = None, **options: Unpack[ReportKeywords]) -> Page:
    """What `rank` with pairs, `bins`, `grow` and `check` give, as one page."""
    from splitcli.analysis.bins import find_bins
    from splitcli.api.page import Page
    from splitcli.checks.context import Context
    from splitcli.checks.registry import run_checks
    from splitcli.checks.report import FEWEST_ROWS
    from splitcli.overview.privacy import identifying
    from splitcli.overview.recipe import Recipe
    from splitcli.trees.builder import build_tree

    runtime = runtime_for(options, ReportKeywords)
    splitting, shape = SplitOptions.of(options, target=target), TreeOptions.of(options)
    limits, checks = BinOptions.of(options), CheckOptions.of(options)
    table = Table.of(data)
    shape = replace(shape, first=table.find_all(shape.first))
    asked = splitting.keywords() | shape.keywords() | limits.keywords() | checks.keywords()
    # Leaks are looked for as `check` does: in all the rows, with no class weighing more.
    plain = replace(splitting, where=(), class_weight=())
    shared = plain == splitting
    context = Context(table if shared else replace(table, single_use=False), plain, checks, None)
    with runtime:
        dataset = context.dataset
        check = run_checks(context) if dataset.rows >= FEWEST_ROWS else None
        del context
        dataset = dataset if shared else prepare(table, splitting)
        splitter = Splitter(dataset)
        ranking = rank(splitter, splitting, pairs=True)
        bins = replace(find_bins(splitter, ranking, limits), conventions=table.conventions)
        del splitter
        tree = Tree.grown_on(table, build_tree(dataset, splitting, shape, charts=True))
        found = Page(
            ranking,
            bins,
            tree,
            check,
            table.source,
            table.reading,
            (*table.notes, *dataset.notes),
            identifying(dataset),
            Recipe(asked, table.names),
        )
        return found if test is None else found.tested(test)
