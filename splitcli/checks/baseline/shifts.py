"""Whether a column's values have moved. A change fails only if it is large and beyond luck."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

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


def before_and_now(rule: str, old: int, old_rows: int, new: int, new_rows: int) -> str:
    return (
        f"{rule}: {percent(old / old_rows)} before ({old:,} of {old_rows:,}), "
        f"{percent(new / new_rows)} now ({new:,} of {new_rows:,})"
    )


def shifted(check: str, name: str, size: float, rule: str, accept: str = ACCEPT) -> Finding:
    message = f"has shifted ({size:.2f} of the rows moved; limit {LARGE_SHIFT})"
    remedy = f"Check its source and its units. {accept}"
    return Finding(check, name, message, (rule,), remedy, size, LARGE_SHIFT)


def _rise(check: str, what: str, rule: Rule, alpha: float, *counts: int) -> Iterator[Finding]:
    """`counts` are the rows that pass the rule and all rows, before and then now."""
    size = counts[2] / counts[3] - counts[0] / counts[1]
    if is_large(size) and fisher_log_p(*counts) < math.log(alpha):
        message = f"has more {what} (up by {size:.2f} of the rows; limit {LARGE_SHIFT})"
        text, remedy = before_and_now(rule.text(3), *counts), f"Check its source. {ACCEPT}"
        yield Finding(check, rule.feature, message, (text,), remedy, size, LARGE_SHIFT)


def new_missing(old: ColumnBaseline, new: ColumnBaseline, alpha: float) -> Iterator[Finding]:
    counts = (old.missing, old.missing + old.filled, new.missing, new.missing + new.filled)
    rule = Rule(old.name, levels=(), missing=True)
    return _rise("new-missing", "missing cells", rule, alpha, *counts)


def unseen_levels(
    old: ColumnBaseline, new: ColumnBaseline, common: Counter[str], alpha: float
) -> Iterator[Finding]:
    """`common` are the new table's commonest levels. One that the baseline does not list was rare
    then; short of that, the unlisted levels may have grown together."""
    what = "unseen or rare levels"
    for level in [level for level, _ in common.most_common() if level not in old.levels][:1]:
        counts = (old.most_of_an_unlisted_level, old.filled, common[level], new.filled)
        yield from _rise("unseen-levels", what, Rule(old.name, levels=(level,)), alpha, *counts)
    counts = (old.counts[-1], old.filled, new.counts[-1], new.filled)
    yield from _rise("unseen-levels", what, old.buckets[-1], alpha, *counts)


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
        counts = (int(before[at]), old.filled, int(now[at]), new.filled)
        yield shifted(check, old.name, size, before_and_now(rules[at].text(3), *counts))
