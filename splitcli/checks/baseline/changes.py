"""One measured change, and the verdict on it: it fails if it is past its limit and beyond luck."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from splitcli.checks.report import Finding
from splitcli.checks.significance import fisher_log_p
from splitcli.util.structs import struct
from splitcli.util.text import percent, shell_word

LARGE_SHIFT = 0.1
# A near miss has this part of its limit, or is this much likelier by luck than a finding.
NEAR_LIMIT = 0.8
NEAR_LUCK = 10
ACCEPT = "If the change is intended, write a new baseline"
ACCEPT_COLUMN = f"{ACCEPT}, or --exclude the column"

Limits = Callable[[str, str | None], float | None]  # the user's, by check and column


@dataclass(frozen=True)
class Proportions:
    """The rows that pass some rule, and all the rows, in an old table and a new one."""

    old: int
    old_rows: int
    new: int
    new_rows: int

    @property
    def before(self) -> float:
        return self.old / max(self.old_rows, 1)

    @property
    def now(self) -> float:
        return self.new / max(self.new_rows, 1)

    @property
    def rise(self) -> float:
        return self.now - self.before

    @property
    def lost(self) -> float:
        """The part of the old share that is gone."""
        return 1 - self.now / self.before if self.old else 0.0

    def log_p(self) -> float:
        return fisher_log_p(self.old, self.old_rows, self.new, self.new_rows)

    def text(self, rule: str) -> str:
        return (
            f"{rule}: {percent(self.before)} before ({self.old:,} of {self.old_rows:,}), "
            f"{percent(self.now)} now ({self.new:,} of {self.new_rows:,})"
        )


@struct
class Change:
    measure: str  # under which its movement between periods is stored
    check: str
    value: float  # a share
    floor: float  # its limit, if it has never moved
    log_p: Callable[[], float]  # of so large a value by luck; worked out only if it matters
    message: str
    evidence: str
    advice: str = "Check its source"
    doubtful: bool = False  # it can only warn

    @classmethod
    def of_rise(
        cls, measure: str, check: str, rows: Proportions, message: str, rule: str
    ) -> "Change":
        """Any rise counts where there was none; else half as much again, or a large one."""
        floor = min(rows.before / 2, LARGE_SHIFT)
        return cls(measure, check, rows.rise, floor, rows.log_p, message, rows.text(rule))


@struct
class Verdict:
    finding: Finding
    chance: float  # by luck, in this one column


def allowing(floor: float, movement: float) -> float:
    """About the floor plus twice the movement, but short of 1 unless the movement was 1."""
    return 1 - (1 - floor) * (1 - movement) ** 2 if movement else floor


def judge(
    changes: Iterable[Change],
    column: str | None,
    movement: dict[str, float],
    limits: Limits,
    log_alpha: float,
    accepted: float = 0,
) -> Verdict | None:
    """The first change that fails, as later ones would follow from it; or the first near miss.

    `accepted` is the value of an earlier change that the user allows, and that these may repeat.
    """
    near = None
    for change in changes:
        if (limit := limits(change.check, column)) is None:
            limit = allowing(change.floor, movement.get(change.measure, 0))
        limit = allowing(limit, accepted)
        if change.value <= NEAR_LIMIT * limit or limit >= 1:
            continue
        log_p, past = change.log_p(), change.value > limit + 1e-12
        if log_p >= log_alpha + past * math.log(NEAR_LUCK):
            continue
        message = f"{change.message} (value {change.value:.3g}; limit {limit:.3g})"
        scope = change.check if column is None else f"{change.check}:{column}"
        remedy = f"{change.advice}. {ACCEPT}, or --allow {shell_word(scope)}"
        value = float(change.value)
        finding = Finding(change.check, column, message, (change.evidence,), remedy, value, limit)
        if past and log_p < log_alpha and not change.doubtful:
            return Verdict(finding, math.exp(log_p))
        near = near or Verdict(replace(finding, warning=True), math.exp(log_p))
    return near
