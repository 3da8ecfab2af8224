"""Whether a column's values have moved. A change fails only if it is large and beyond luck."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from splitcli.checks.baseline.model import ColumnBaseline
from splitcli.checks.report import Finding
from splitcli.checks.significance import chi_square_p, fisher_log_p, rank_sum_p
from splitcli.table.rules import Rule
from splitcli.util.text import percent

LARGE_SHIFT = 0.1
ACCEPT = "If the change is intended, write a new baseline, or --exclude the column"


def is_large(size: float) -> bool:
    return size >= LARGE_SHIFT - 1e-12


@dataclass(frozen=True, kw_only=True)
class Proportions:
    """The rows that pass some rule, and all the rows, in an old table and a new one."""

    old: int
    old_rows: int
    new: int
    new_rows: int

    @property
    def rise(self) -> float:
        return self.new / self.new_rows - self.old / self.old_rows

    @property
    def log_p(self) -> float:
        return fisher_log_p(self.old, self.old_rows, self.new, self.new_rows)

    def text(self, rule: str) -> str:
        return (
            f"{rule}: {percent(self.old / self.old_rows)} before "
            f"({self.old:,} of {self.old_rows:,}), "
            f"{percent(self.new / self.new_rows)} now ({self.new:,} of {self.new_rows:,})"
        )


def shifted(check: str, name: str, size: float, rule: str, accept: str = ACCEPT) -> Finding:
    message = f"has shifted ({size:.2f} of the rows moved; limit {LARGE_SHIFT})"
    remedy = f"Check its source and its units. {accept}"
    return Finding(check, name, message, (rule,), remedy, size, LARGE_SHIFT)


def _rise(check: str, what: str, rule: Rule, alpha: float, rows: Proportions) -> Iterator[Finding]:
    if is_large(size := rows.rise) and rows.log_p < math.log(alpha):
        message = f"has more {what} (up by {size:.2f} of the rows; limit {LARGE_SHIFT})"
        text, remedy = rows.text(rule.text(3)), f"Check its source. {ACCEPT}"
        yield Finding(check, rule.feature, message, (text,), remedy, size, LARGE_SHIFT)


def new_missing(old: ColumnBaseline, new: ColumnBaseline, alpha: float) -> Iterator[Finding]:
    rows = Proportions(old=old.missing, old_rows=old.rows, new=new.missing, new_rows=new.rows)
    rule = Rule(old.name, levels=(), missing=True)
    return _rise("new-missing", "missing cells", rule, alpha, rows)


def unseen_levels(
    old: ColumnBaseline, new: ColumnBaseline, common: Counter[str], alpha: float
) -> Iterator[Finding]:
    """`common` are the new table's commonest levels. One that the baseline does not list was rare
    then; short of that, the unlisted levels may have grown together."""
    unlisted = [level for level, _ in common.most_common() if level not in old.levels]
    candidates = [
        (Rule(old.name, levels=(level,)), old.most_of_an_unlisted_level, common[level])
        for level in unlisted[:1]
    ]
    for rule, before, now in [*candidates, (old.buckets[-1], old.counts[-1], new.counts[-1])]:
        rows = Proportions(old=before, old_rows=old.filled, new=now, new_rows=new.filled)
        yield from _rise("unseen-levels", "unseen or rare levels", rule, alpha, rows)


def moved_share(old: ColumnBaseline, new: ColumnBaseline) -> float:
    """The share of the filled rows that would have to change bucket: the total variation."""
    before, now = (np.array(one.counts) / max(one.filled, 1) for one in (old, new))
    return float(np.abs(now - before).sum() / 2)


def moved_values(
    check: str, old: ColumnBaseline, new: ColumnBaseline, alpha: float
) -> Iterator[Finding]:
    before, now, size = np.array(old.counts), np.array(new.counts), moved_share(old, new)
    tests = [rank_sum_p, chi_square_p] if old.cuts else [chi_square_p]
    if is_large(size) and any(test(before, now) < alpha for test in tests):
        rules = old.buckets
        if old.cuts:
            rules = [Rule(old.name, at_most=cut) for cut in old.cuts]
            before, now = before.cumsum()[:-1], now.cumsum()[:-1]
        at = int(np.abs(now / new.filled - before / old.filled).argmax())
        rows = Proportions(old=before[at], old_rows=old.filled, new=now[at], new_rows=new.filled)
        yield shifted(check, old.name, size, rows.text(rules[at].text(3)))
