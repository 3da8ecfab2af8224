"""The Python interface. The commands call it too, and its keywords are their options.

`data` is a pandas or Dask DataFrame, which is left unchanged. Bad input raises `SplitError`.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import pandas as pd

from splitcli.analysis import ranking
from splitcli.dataset.dataset import feature_names, prepare
from splitcli.errors import ReadingNote, SplitError
from splitcli.options import (
    BaselineOptions,
    BinOptions,
    CheckOptions,
    ExplainOptions,
    ListOptions,
    ReadOptions,
    RunOptions,
    SplitOptions,
    TreeOptions,
    TuningOptions,
)
from splitcli.partitions.runtime import Runtime
from splitcli.search.splitter import Splitter
from splitcli.table.table import Table
from splitcli.trees.model import TreeModel
from splitcli.util.files import PathLike, write_text
from splitcli.util.text import quoted

if TYPE_CHECKING:
    from splitcli.analysis.bins import Binning
    from splitcli.analysis.explanation import Explanation
    from splitcli.analysis.inspection import Inspection
    from splitcli.checks.baseline.model import Baseline
    from splitcli.checks.drift import Drift
    from splitcli.checks.report import Report

Names = str | Sequence[str]


class RunKeywords(TypedDict, total=False):
    jobs: int | None


class ReadKeywords(RunKeywords, total=False):
    sep: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    skip: int | None
    skip_footer: int | None
    header: bool | None
    na: Names
    date_format: str | None
    categorical: Names
    numeric: Names
    sheet: str | None


class ColumnKeywords(RunKeywords, total=False):
    include: Names
    exclude: Names


class TargetKeywords(ColumnKeywords, total=False):
    task: Literal["classification", "regression"] | None
    criterion: str | None


class SearchKeywords(TargetKeywords, total=False):
    split: Literal["auto", "multiway", "binary", "one-vs-rest"]
    weight: str | None
    raw: bool
    min_leaf: int | None


class SplitKeywords(SearchKeywords, total=False):
    where: Names
    class_weight: Names | Mapping[Any, float]
    positive: str | int | float | bool | None


class TreeKeywords(SplitKeywords, total=False):
    max_depth: int | None
    max_leaves: int | None
    min_share: float | None
    prune: Literal["cv"] | None
    ccp_alpha: float | None
    first: Names
    competitors: int


class BinKeywords(TargetKeywords, total=False):
    weight: str | None
    raw: bool
    where: Names
    class_weight: Names | Mapping[Any, float]
    positive: str | int | float | bool | None
    max_bins: int
    min_bin: float
    monotone: bool


class TuningKeywords(TypedDict, total=False):
    allow: Names
    warn: Names
    limit: Names | Mapping[str, float]
    strict: bool


class DriftKeywords(ColumnKeywords, TuningKeywords, total=False):
    pass


class CheckKeywords(SearchKeywords, TuningKeywords, total=False):
    max_leak: float | None
    expect_share: float | None
    expect_top: str | None
    require: Names
    max_missing: float | None


class Tree(TreeModel):
    """A grown or loaded tree, and what can be done with it."""

    def predict(self, data: Any) -> pd.Series:
        """The prediction for each row of a DataFrame."""
        return predict(self, data)["prediction"]

    def tested(self, data: Any) -> Tree:
        """The same tree, with `test` saying how it does on other rows."""
        from splitcli.trees.evaluation import tested

        return tested(self, data)

    def save(self, path: PathLike) -> None:
        from splitcli.trees.storage import model_text

        write_text(path, [model_text(self)])

    @classmethod
    def of(cls, model: TreeModel) -> Tree:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})


def _runtime(options: Mapping[str, object], allowed: Any) -> Runtime:
    """For one call. Python itself does not hold keywords to their TypedDict."""
    if unknown := options.keys() - allowed.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Runtime(RunOptions.of(options), in_memory=True)


def read_table(
    path: PathLike | Sequence[PathLike], **options: Unpack[ReadKeywords]
) -> pd.DataFrame:
    """Read one file, or several with the same columns, as the commands do.

    What the commands would say on standard error is raised as `ReadingNote` warnings.
    """
    from splitcli.reading.inference.frames import pandas_frame
    from splitcli.reading.reader import read_files

    runtime, reading = _runtime(options, ReadKeywords), ReadOptions.of(options)
    with runtime:
        table = read_files(
            [path] if isinstance(path, str | os.PathLike) else path, reading, runtime
        )
        (frame,) = table.frames.stream(partial(pandas_frame, names=table.names))
    for note in table.notes:
        warnings.warn(note, ReadingNote, stacklevel=2)
    frame.attrs["splitcli"] = table.attrs()
    return frame


def inspect(data: Any, **options: Unpack[RunKeywords]) -> Inspection:
    """Each column's kind, missing and distinct counts, and histogram or commonest levels."""
    from splitcli.analysis import inspection

    with _runtime(options, RunKeywords):
        return inspection.inspect(Table.of(data))


def rank(
    data: Any,
    target: str,
    *,
    top: int | None = None,
    pairs: bool = False,
    **options: Unpack[SplitKeywords],
) -> ranking.Ranking:
    """Every column's best split, best first; with `pairs`, also those that matter together."""
    runtime, splitting = _runtime(options, SplitKeywords), SplitOptions.of(options, target=target)
    listing = ListOptions(top=top)
    with runtime:
        whole = ranking.rank(Splitter(prepare(Table.of(data), splitting)), splitting, pairs=pairs)
    return whole.top(listing.top)


def bins(
    data: Any, target: str, *, top: int | None = None, **options: Unpack[BinKeywords]
) -> Binning:
    """Every column's best intervals or groups of levels, best column first."""
    from splitcli.analysis.bins import find_bins

    runtime, splitting = _runtime(options, BinKeywords), SplitOptions.of(options, target=target)
    limits, listing, table = BinOptions.of(options), ListOptions(top=top), Table.of(data)
    with runtime:
        splitter = Splitter(prepare(table, splitting))
        whole = find_bins(splitter, ranking.rank(splitter, splitting), limits)
    return replace(whole, conventions=table.conventions).top(listing.top)


def explain(
    data: Any,
    target: str,
    feature: str,
    *,
    at: Any = None,
    level: Any = None,
    all: bool = False,
    **options: Unpack[SplitKeywords],
) -> Explanation:
    """Work out one column's best split, or the one that `at` or `level` names."""
    from splitcli.analysis import explanation

    runtime, splitting = _runtime(options, SplitKeywords), SplitOptions.of(options, target=target)
    cut = ExplainOptions(at=at, level=level, all=all)
    table = Table.of(data)
    name = table.find(feature)
    taken = [table.find(other) for other in (target, splitting.weight) if other is not None]
    if name in taken:
        raise SplitError(f"{quoted(name)} is the target or the weight. Choose another --feature.")
    # It is significant here only if it would be in the ranking.
    compared = len({name, *feature_names(table, splitting, taken)})
    splitting = replace(splitting, include=[name], exclude=())
    with runtime:
        dataset = replace(prepare(table, splitting), compared=compared)
        return explanation.explain(dataset, splitting, cut)


def grow(data: Any, target: str, *, test: Any = None, **options: Unpack[TreeKeywords]) -> Tree:
    """Grow a tree; with `test`, also measure it on those rows."""
    from splitcli.trees.builder import build_tree

    runtime = _runtime(options, TreeKeywords)
    splitting, shape = SplitOptions.of(options, target=target), TreeOptions.of(options)
    table = Table.of(data)
    shape = replace(shape, first=table.find_all(shape.first))
    with runtime:
        model = build_tree(prepare(table, splitting), splitting, shape)
        tree = replace(Tree.of(model), conventions=table.conventions.mending_only(model.kinds))
        return tree if test is None else tree.tested(test)


def load_tree(path: PathLike) -> Tree:
    """Open what `Tree.save` or `--save` wrote."""
    from splitcli.trees.loading import load_model

    return Tree.of(load_model(path))


def predict(
    model: Tree | PathLike, data: Any, *, proba: bool = False, rule: bool = False, keep: Names = ()
) -> pd.DataFrame:
    """A `prediction` column with the index of `data`, and whatever else is asked for."""
    from splitcli.trees.prediction import Extras, prediction_frame

    tree = load_tree(model) if isinstance(model, str | os.PathLike) else model
    return prediction_frame(
        tree, data, Extras(proba, rule, [keep] if isinstance(keep, str) else keep)
    )


def baseline(
    data: Any,
    target: str | None = None,
    *,
    period: str | None = None,
    **options: Unpack[TargetKeywords],
) -> Baseline:
    """Record what a table looks like, for `check` to compare later ones with."""
    from splitcli.checks.baseline.build import make_baseline

    runtime, splitting = _runtime(options, TargetKeywords), SplitOptions.of(options, target=target)
    with runtime:
        return make_baseline(Table.of(data), splitting, BaselineOptions(period).period)


def load_baseline(path: PathLike) -> Baseline:
    """Open what `Baseline.save` or `splitcli baseline` wrote."""
    from splitcli.checks.baseline import loading

    return loading.load_baseline(path)


def check(
    data: Any,
    target: str | None = None,
    *,
    baseline: Baseline | PathLike | None = None,
    test: Any = None,
    **options: Unpack[CheckKeywords],
) -> Report:
    """Look for leaks, test the assertions given, and compare with a baseline if there is one."""
    from splitcli.checks.baseline.model import Baseline
    from splitcli.checks.context import Context
    from splitcli.checks.registry import run_checks

    runtime = _runtime(options, CheckKeywords)
    splitting, checks = SplitOptions.of(options, target=target), CheckOptions.of(options)
    stored = load_baseline(baseline) if isinstance(baseline, str | os.PathLike) else baseline
    if not isinstance(stored, Baseline | None):
        raise SplitError("baseline takes a path, or what splitcli.baseline returns.")
    with runtime:
        other = None if test is None else Table.of(test)
        return run_checks(Context(Table.of(data), splitting, checks, stored, other))


def drift(old: Any, new: Any, *, top: int | None = None, **options: Unpack[DriftKeywords]) -> Drift:
    """The rules that tell two tables apart, largest difference first."""
    from splitcli.checks.drift import find_drift

    runtime, columns = _runtime(options, DriftKeywords), SplitOptions.of(options)
    listing, tuning = ListOptions(top=top), TuningOptions.of(options)
    with runtime:
        return find_drift(Table.of(old), Table.of(new), columns, tuning).top(listing.top)
