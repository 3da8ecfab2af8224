"""The keywords of each function, for type checkers and editors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from splitcli.errors import SplitError
from splitcli.options import RunOptions
from splitcli.partitions.runtime import Runtime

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


class GrowthKeywords(SplitKeywords, total=False):
    max_depth: int | None
    max_leaves: int | None
    min_share: float | None
    prune: Literal["cv"] | None
    ccp_alpha: float | None
    first: Names


class TreeKeywords(GrowthKeywords, total=False):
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


class VerdictKeywords(TypedDict, total=False):
    allow: Names
    warn: Names
    limit: Names | Mapping[str, float]


class TuningKeywords(VerdictKeywords, total=False):
    strict: bool


class DriftKeywords(ColumnKeywords, TuningKeywords, total=False):
    pass


class CheckKeywords(SearchKeywords, TuningKeywords, total=False):
    max_leak: float | None
    expect_share: float | None
    expect_top: str | None
    require: Names
    max_missing: float | None


class ReportKeywords(GrowthKeywords, BinKeywords, VerdictKeywords, total=False):
    max_leak: float | None


def require_one_of(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise SplitError(f"no {name} {value!r}. Choose from {', '.join(choices)}.")


def runtime_for(options: Mapping[str, object], allowed: Any) -> Runtime:
    """For one call. Python itself does not hold keywords to their TypedDict."""
    if unknown := options.keys() - allowed.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Runtime(RunOptions.of(options), in_memory=True)
