"""The options of every command and function, checked before any table is read.

A field's `option(...)` is its one declaration: its flag, its help and its checks all come from it.
"""

# ruff: noqa: RUF009 - `option` returns a dataclass field.

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

from splitcli.criteria import NAMES, criterion_named
from splitcli.criteria.base import Task
from splitcli.errors import SplitError
from splitcli.util.names import suggestion
from splitcli.util.text import quoted

FORMAT_VERSION = 1  # of the JSON that commands print
MAX_DEPTH = 400  # Nested JSON any deeper overflows the stack of common parsers.
DEFAULT_LEAVES = 20
DEFAULT_MIN_LEAF = 7
FEWEST_JUDGED = 50  # rows; a smaller table gets the textbook answer


class SplitMode(StrEnum):
    AUTO = "auto"
    MULTIWAY = "multiway"
    BINARY = "binary"
    ONE_VS_REST = "one-vs-rest"


class Panel(StrEnum):
    """The sections of a command's help, in order."""

    MAIN = "Options"
    CHECKS = "Checks"
    SPLITS = "Splits"
    SIZE = f"Size (with none of these: what beats chance, up to {DEFAULT_LEAVES} leaves)"
    OUTPUT = "Output"
    READING = "Reading"
    RUNNING = "Running"


@dataclass(frozen=True)
class Option:
    help: str  # where {choices} stands for a list of them
    metavar: str | None = None
    short: str | None = None
    panel: Panel | None = None  # if not its record's
    choices: Collection[str] = ()
    low: float | None = None
    high: float = math.inf

    def checked(self, name: str, value: Any, kind: object) -> Any:
        if kind == Sequence[str]:
            # One name or several; a DataFrame's labels need not be strings.
            value = as_entries(value) if isinstance(value, Mapping) else value
            return tuple(map(str, [value] if isinstance(value, str | int) else value))
        if self.choices:
            if value not in (choices := list(self.choices)):
                hint = suggestion(str(value), choices)
                raise SplitError(f"{flag(name)} cannot be {quoted(str(value))}. {hint}")
            return choices[choices.index(value)]
        if (low := self.low) is not None:
            whole, high = kind in (int, int | None), self.high
            number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
            if not (number and low <= value <= min(high, 2**62)):
                limits = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
                noun = "whole number" if whole else "number"
                raise SplitError(f"{flag(name)} must be a {noun} {limits}, not {value!r}.")
        return value


def as_entries(mapping: Mapping[Any, object]) -> list[str]:
    """As a flag that takes NAME=X would be given them."""
    return [f"{name}={value}" for name, value in mapping.items()]


def option(help: str, metavar: str | None = None, default: object = None, **details: Any) -> Any:
    """Declare a field of a record, or a command's own flag. `details` are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, metavar, **details)})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """Base of the option records: they accept plain strings, and refuse what makes no sense."""

    panel: ClassVar[Panel] = Panel.MAIN

    def __post_init__(self) -> None:
        for one in fields(self):
            if (value := getattr(self, one.name)) is not None:
                value = one.metadata["option"].checked(one.name, value, one.type)
                object.__setattr__(self, one.name, value)

    @classmethod
    def of(cls, keywords: Mapping[str, object], **more: object) -> Self:
        """The record of those keywords that are its own. None stands for the default."""
        given = {**keywords, **more}
        return cls(**{f.name: given[f.name] for f in fields(cls) if given.get(f.name) is not None})

    def keywords(self) -> dict[str, Any]:
        """Those that differ from the defaults, for a function of the Python interface."""
        return {
            f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default
        }


@dataclass(frozen=True)
class ReadOptions(Options):
    panel = Panel.READING
    sep: str | None = option("The separator: one character, tab or space.", "CHAR")
    encoding: str | None = option("The text encoding, such as utf-8 or cp1252.", "NAME")
    decimal: str | None = option("The decimal mark: . or ,", "CHAR")
    skip: int | None = option("The number of lines before the table.", "N", low=0)
    skip_footer: int | None = option("The number of filled lines after it.", "N", low=0, high=100)
    header: bool | None = option("Whether the first row holds the names.")
    na: Sequence[str] = option(
        "A cell that means missing, in every column. Repeatable.", "TEXT", ()
    )
    date_format: str | None = option("How dates are written, such as %d/%m/%Y.", "FORMAT")
    categorical: Sequence[str] = option("Read these columns as categories.", "COL", ())
    numeric: Sequence[str] = option(
        "Read these columns as numbers; other cells are missing.", "COL", ()
    )
    sheet: str | None = option("A workbook's sheet, by name or number.", "NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sep is not None:
            sep = {"tab": "\t", r"\t": "\t", "space": " "}.get(self.sep, self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise SplitError(f"--sep takes one character, tab or space, not {quoted(sep)}.")
            object.__setattr__(self, "sep", sep)
        if self.decimal not in (None, ".", ","):
            raise SplitError(f'--decimal takes "." or ",", not {quoted(str(self.decimal))}.')
        try:
            b"a".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise SplitError(
                f"unknown --encoding {quoted(str(self.encoding))}. Try utf-8, cp1252 or utf-16."
            ) from None


@dataclass(frozen=True)
class SplitOptions(Options):
    panel = Panel.SPLITS
    target: str | None = option("The column to predict.", "COL", short="-t", panel=Panel.MAIN)
    positive: str | None = option(
        "The class whose rate is shown. Default: the rarer of two.", "CLASS", panel=Panel.MAIN
    )
    task: Task | None = option("{choices}. Default: by the target's values.", "NAME", choices=Task)
    criterion: str | None = option(
        "{choices}. Default: gini, or variance for regression.", "NAME", short="-c", choices=NAMES
    )
    split: SplitMode = option(
        "How categories split: {choices}. Default: auto.", "NAME", SplitMode.AUTO, choices=SplitMode
    )
    weight: str | None = option("A column of row weights; for poisson, the exposure.", "COL")
    class_weight: Sequence[str] = option(
        "balanced, or one class's weight, as in yes=5. Repeatable.", "CLASS=W", ()
    )
    min_leaf: int | None = option(
        f"The fewest rows in a branch. Default: 1; in the default tree, {DEFAULT_MIN_LEAF}.",
        "N",
        low=1,
    )
    raw: bool = option(
        "Compare by raw gain: no test against chance, no identifiers.", default=False
    )
    include: Sequence[str] = option(
        "Use only these columns. Repeat, or list with commas.", "COL", ()
    )
    exclude: Sequence[str] = option("Leave these columns out.", "COL", ())
    where: Sequence[str] = option(
        "Look inside a node, as in 'outlook = sunny'. Repeatable.", "RULE", ()
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("target", "weight"):
            if not isinstance(getattr(self, name), Hashable):
                raise SplitError(f"{flag(name)} takes a column's name, not its values.")
        if self.task and self.criterion_task not in (None, self.task):
            raise SplitError(
                f"--criterion {self.criterion} is for {self.criterion_task}, "
                f"but --task is {self.task}. Drop one of them."
            )

    def required_target(self) -> str:
        if self.target is None:
            raise SplitError("no target. Name the column to predict with --target.")
        return self.target

    @property
    def criterion_task(self) -> Task | None:
        return None if self.criterion is None else criterion_named(self.criterion).task


@dataclass(frozen=True)
class TreeOptions(Options):
    panel = Panel.SIZE
    max_depth: int | None = option(
        "The most splits from the root to a leaf.", "N", low=0, high=MAX_DEPTH
    )
    max_leaves: int | None = option("The most leaves; the best splits go first.", "N", low=1)
    min_share: float | None = option(
        "Split only to remove this share of a node's impurity.", "SHARE", low=0, high=1
    )
    prune: Literal["cv"] | None = option(
        "Choose the size by cross-validation.", "cv", choices=["cv"]
    )
    ccp_alpha: float | None = option(
        "Prune at this strength, in scikit-learn's units.", "ALPHA", low=0
    )
    first: Sequence[str] = option(
        "Split on this column at the root; repeat it for the next levels.",
        "COL",
        (),
        panel=Panel.SPLITS,
    )
    competitors: int = option("Show each node's N runners-up.", "N", 0, low=0, panel=Panel.OUTPUT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prune and self.ccp_alpha is not None:
            raise SplitError("--prune cv chooses the strength that --ccp-alpha fixes. Drop one.")


@dataclass(frozen=True)
class TuningOptions(Options):
    panel = Panel.CHECKS
    allow: Sequence[str] = option(
        "Accept a check, on one column or all. A bare column is a leak.", "CHECK[:COL]", ()
    )
    warn: Sequence[str] = option("Only warn of a check, on one column or all.", "CHECK[:COL]", ())
    limit: Sequence[str] = option("Set a check's limit.", "CHECK[:COL]=X", ())
    strict: bool = option("Fail on warnings too.", default=False)


@dataclass(frozen=True)
class CheckOptions(TuningOptions):
    max_leak: float | None = option(
        "The out-of-sample share that is a leak. Default: about 0.85.", "SHARE", low=0, high=1
    )
    expect_share: float | None = option("Some column must gain this share.", "SHARE", low=0, high=1)
    expect_top: str | None = option("This column must rank first.", "COL")
    require: Sequence[str] = option("These columns must exist.", "COL", ())
    max_missing: float | None = option(
        "No column may miss more than this share.", "SHARE", low=0, high=1
    )


@dataclass(frozen=True)
class BaselineOptions(Options):
    period: str | None = option("The column that tells periods apart, to learn limits from.", "COL")


@dataclass(frozen=True)
class ExplainOptions(Options):
    feature: str | None = option("The column to explain.", "COL")
    at: str | None = option("Score the cut COL <= VALUE instead of the best.", "VALUE")
    level: str | None = option("Score this level against the rest instead of the best.", "VALUE")
    all: bool = option("List every threshold, or every level.", default=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at is not None and self.level is not None:
            raise SplitError("--at is for numbers and dates, and --level for categories. Drop one.")


@dataclass(frozen=True)
class BinOptions(Options):
    max_bins: int = option(
        "The most bins of a column, besides missing numbers. Default: 6.", "N", 6, low=1, high=100
    )
    min_bin: float = option(
        "The least share of the rows in a bin. Default: 0.05.", "SHARE", 0.05, low=0, high=1
    )
    monotone: bool = option("Make the rate or mean only rise, or only fall.", default=False)

    def fewest_rows(self, rows: int) -> int:
        """Rounded first, as 0.07 × 100 is just over 7."""
        return max(math.ceil(round(self.min_bin * rows, 6)), 1)


@dataclass(frozen=True)
class ListOptions(Options):
    panel = Panel.OUTPUT
    top: int | None = option("Show only the first N columns.", "N", low=1)


@dataclass(frozen=True)
class RunOptions(Options):
    panel = Panel.RUNNING
    jobs: int | None = option(
        "The cores to use. Default: all that are allowed.", "N", short="-j", low=1, high=1024
    )
    memory_limit: str | None = option("Work from disk to stay under this, such as 600MB.", "SIZE")
    scheduler: str | None = option("Run on a Dask cluster: tcp://HOST:PORT, or local.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheduler and self.memory_limit:
            raise SplitError(
                "--memory-limit is for one machine; a cluster's workers have their own. "
                "Drop it or --scheduler."
            )
