"""The options of every command and function, checked before any table is read."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, Literal, Self

from splitcli.criteria import NAMES, criterion_named
from splitcli.criteria.base import Task
from splitcli.errors import SplitError
from splitcli.util.names import suggestion
from splitcli.util.text import quoted

FORMAT_VERSION = 1  # of the JSON that commands print
MAX_DEPTH = 400  # Nested JSON any deeper overflows the stack of common parsers.
DEFAULT_LEAVES = 20


CriterionName = StrEnum("CriterionName", {name: name for name in NAMES})  # type: ignore[misc]


class SplitMode(StrEnum):
    AUTO = "auto"
    MULTIWAY = "multiway"
    BINARY = "binary"
    ONE_VS_REST = "one-vs-rest"


class Prune(StrEnum):
    CV = "cv"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise SplitError(f"--top must be a whole number of at least 1, not {top}.")


def check_cut(at: object, level: object) -> None:
    if at is not None and level is not None:
        raise SplitError("--at is for numbers and dates, and --level for categories. Drop one.")


class Options:
    """Base of the option records: they accept plain strings, and refuse what makes no sense."""

    @classmethod
    def take(cls, given: dict[str, Any]) -> Self:
        """Build the record from its own keywords, removing them from `given`."""
        names = [field.name for field in fields(cls)]  # type: ignore[arg-type]
        taken = {name: given.pop(name) for name in names if name in given}
        return cls(**{name: value for name, value in taken.items() if value is not None})

    def _choice(self, name: str, choices: type[StrEnum]) -> None:
        if (value := getattr(self, name)) is None:
            return
        if value not in list(choices):
            hint = suggestion(str(value), [choice.value for choice in choices])
            raise SplitError(f"{flag(name)} cannot be {quoted(str(value))}. {hint}")
        object.__setattr__(self, name, choices(value))

    def _number(self, name: str, low: float, high: float = math.inf, whole: bool = False) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if value is not None and not (is_number and low <= value <= min(high, 2**62)):
            limits = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
            kind = "whole number" if whole else "number"
            raise SplitError(f"{flag(name)} must be a {kind} {limits}, not {value!r}.")

    def _texts(self, *names: str) -> None:
        """Accept one name or several; a DataFrame's labels need not be strings."""
        for name in names:
            value = getattr(self, name)
            values = [value] if isinstance(value, str | int) else value
            object.__setattr__(self, name, tuple(map(str, values)))


@dataclass(frozen=True)
class ReadOptions(Options):
    sep: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    skip: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    na: Sequence[str] = ()
    date_format: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        self._texts("na", "categorical", "numeric")
        self._number("skip", 0, whole=True)
        self._number("skip_footer", 0, 100, whole=True)
        if self.sep is not None:
            sep = {"tab": "\t", r"\t": "\t", "space": " "}.get(self.sep, self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise SplitError(f"--sep takes one character, tab or space, not {quoted(sep)}.")
            object.__setattr__(self, "sep", sep)
        if self.decimal not in (None, ".", ","):
            raise SplitError(f'--decimal takes "." or ",", not {quoted(str(self.decimal))}.')
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise SplitError(
                f"unknown --encoding {quoted(str(self.encoding))}. Try utf-8, cp1252 or utf-16."
            ) from None


@dataclass(frozen=True)
class SplitOptions(Options):
    target: str | None = None
    task: Task | None = None
    criterion: str | None = None
    split: SplitMode = SplitMode.AUTO
    weight: str | None = None
    raw: bool = False
    min_leaf: int | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._choice("task", Task)
        self._choice("criterion", CriterionName)
        self._choice("split", SplitMode)
        self._number("min_leaf", 1, whole=True)
        self._texts("include", "exclude", "where")
        for name in ("target", "weight"):
            if not isinstance(getattr(self, name), Hashable):
                raise SplitError(f"{flag(name)} takes a column's name, not its values.")
        if self.task and self.criterion_task not in (None, self.task):
            raise SplitError(
                f"--criterion {self.criterion} is for {self.criterion_task}, "
                f"but --task is {self.task}. Drop one of them."
            )

    @property
    def criterion_task(self) -> Task | None:
        return None if self.criterion is None else criterion_named(self.criterion).task


@dataclass(frozen=True)
class TreeOptions(Options):
    max_depth: int | None = None
    max_leaves: int | None = None
    min_share: float | None = None
    prune: Prune | Literal["cv"] | None = None
    ccp_alpha: float | None = None
    competitors: int = 0

    def __post_init__(self) -> None:
        self._number("max_depth", 0, MAX_DEPTH, whole=True)
        self._number("max_leaves", 1, whole=True)
        self._number("min_share", 0, 1)
        self._number("ccp_alpha", 0)
        self._number("competitors", 0, whole=True)
        self._choice("prune", Prune)
        if self.prune and self.ccp_alpha is not None:
            raise SplitError("--prune cv chooses the strength that --ccp-alpha fixes. Drop one.")


@dataclass(frozen=True)
class CheckOptions(Options):
    max_leak: float | None = None
    allow: Sequence[str] = ()
    expect_share: float | None = None
    expect_top: str | None = None
    require: Sequence[str] = ()
    max_missing: float | None = None

    def __post_init__(self) -> None:
        self._texts("allow", "require")
        for name in ("max_leak", "expect_share", "max_missing"):
            self._number(name, 0, 1)


@dataclass(frozen=True)
class RunOptions(Options):
    jobs: int | None = None
    memory_limit: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        self._number("jobs", 1, 1024, whole=True)
        if self.scheduler and self.memory_limit:
            raise SplitError(
                "--memory-limit is for one machine; a cluster's workers have their own. "
                "Drop it or --scheduler."
            )
