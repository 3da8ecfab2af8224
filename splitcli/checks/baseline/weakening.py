"""Whether a baseline's rules still tell the target apart as they did."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from splitcli.checks.baseline.changes import ACCEPT, ACCEPT_COLUMN, Proportions
from splitcli.checks.baseline.model import BranchStats, ColumnBaseline
from splitcli.checks.report import Finding
from splitcli.checks.significance import chance_above
from splitcli.util.structs import struct
from splitcli.util.text import counted, figure

# The chance that an unchanged table fails on its strongest rule.
RULE_ALPHA = 0.002
# Until a change is CERTAIN, in squared standard errors, this part of the evidence that a gap
# remains counts against it: a rule chosen for its gap looks weaker on any other rows.
REMAINDER = 0.5
CERTAIN = 36


@struct
class _Gap:
    """How far apart a rule's branches are, in the direction that they were apart at first."""

    size: float
    variance: float  # of that size

    @classmethod
    def of(cls, branches: tuple[BranchStats, ...], first: tuple[BranchStats, ...]) -> _Gap:
        if first[0].counts:
            left, right = (np.array(branch.counts) / branch.rows for branch in first)
            shares = [np.array(branch.counts) / branch.rows for branch in branches]
            means = [share @ (left - right) for share in shares]
            # Half a row in each class keeps a pure branch from seeming certain.
            smoothed = [(np.array(s.counts) + 0.5) / (s.rows + 0.5 * len(left)) for s in branches]
            variances = [p @ (left - right) ** 2 - (p @ (left - right)) ** 2 for p in smoothed]
        else:
            sign = math.copysign(1, (first[0].mean or 0) - (first[1].mean or 0))
            means = [sign * (branch.mean or 0) for branch in branches]
            variances = [branch.variance or 0 for branch in branches]
        variance = sum(v / branch.rows for v, branch in zip(variances, branches, strict=True))
        return cls(float(means[0] - means[1]), max(variance, 1e-300))


def holds(old: ColumnBaseline, period: ColumnBaseline) -> bool:
    """Whether a rule keeps half of its gap in one of its own periods, as far as that shows."""
    if not old.branches or min(b.rows for b in (*old.branches, *period.branches)) < 5:
        return True
    before, now = _Gap.of(old.branches, old.branches), _Gap.of(period.branches, old.branches)
    return now.size > before.size / 2 or before.size - now.size < 2 * math.sqrt(now.variance)


def broken_rules(
    pairs: list[tuple[ColumnBaseline, ColumnBaseline]], target: ColumnBaseline
) -> Iterator[Finding]:
    """The stronger a rule, the more it matters, and the more of the alpha it gets."""
    ruled = [
        (old, new) for old, new in pairs if old.branches and min(s.rows for s in new.branches) > 4
    ]
    strength = sum(old.share**2 for old, _ in ruled) or 1.0
    strongest = max((old.share for old, _ in pairs), default=0) or 1.0
    broken, flipped = [], 0.0
    for old, new in ruled:
        before, now = _Gap.of(old.branches, old.branches), _Gap.of(new.branches, old.branches)
        if before.size <= 0 or (kept := now.size / before.size) > 0.5:
            continue
        # The evidence that the gap has changed, less part of the evidence that one remains.
        changed = (before.size - now.size) ** 2 / (before.variance + now.variance)
        remains = max(now.size, 0) ** 2 / now.variance
        deviations = math.sqrt(max(changed - remains * (REMAINDER if changed < CERTAIN else 0), 0))
        if chance_above(deviations) >= RULE_ALPHA * (old.share / strongest) ** 4:
            continue
        reverses = kept < -0.25 and now.size < -2 * math.sqrt(now.variance)
        flipped += reverses * old.share**2
        verb = "now points the other way" if reverses else "has weakened"
        finding = Finding(
            "rule-reversed" if reverses else "rule-weakened",
            old.name,
            f"its rule {verb} (the gap between its branches is {kept:z.2f} of what it was; "
            "limit 0.5)",
            _evidence(old, new, target),
            f"Check that its rows still line up with {target.name}. {ACCEPT_COLUMN}",
            kept,
            0.5,
        )
        broken.append(finding)
    if 2 * flipped <= strength:
        yield from broken
    else:
        yield Finding(
            "rule-reversed",
            target.name,
            "the strongest rules now point the other way, so its labels may be swapped",
            (f"{len(broken)} of {counted(len(ruled), 'rule')} no longer hold", *broken[0].evidence),
            f"Check how it is coded. {ACCEPT}",
            flipped / strength,
            0.5,
            others=tuple(one.subject for one in broken),
        )


def _evidence(old: ColumnBaseline, new: ColumnBaseline, target: ColumnBaseline) -> tuple[str, ...]:
    texts = []
    shares = [np.array(branch.counts) / branch.rows for branch in old.branches]
    for before, now in zip(old.branches, new.branches, strict=True):
        rule = before.rule.text(3)
        if before.counts:
            at = int(np.abs(shares[0] - shares[1]).argmax())
            rows = Proportions(
                old=before.counts[at], old_rows=before.rows, new=now.counts[at], new_rows=now.rows
            )
            texts.append(rows.text(f"where {rule}, {target.buckets[at].text(3)}"))
        else:
            was = f"{figure(before.mean or 0)} before ({counted(before.rows, 'row')})"
            has = f"{figure(now.mean or 0)} now ({counted(now.rows, 'row')})"
            texts.append(f"where {rule}, mean {target.name}: {was}, {has}")
    return tuple(texts)
