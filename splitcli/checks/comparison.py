"""Compare a table with a baseline. A change fails only if it is both large and beyond luck."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from splitcli.checks.baseline import Baseline, Portrait, Side
from splitcli.checks.counting import recount
from splitcli.checks.report import Finding
from splitcli.checks.serials import simply_moved
from splitcli.checks.significance import (
    chance_above,
    chance_of_counts,
    chance_of_trend,
    log_chance_of_shares,
)
from splitcli.columns import Kind
from splitcli.engine.rules import Rule
from splitcli.engine.survey import Facts, survey
from splitcli.table import Table
from splitcli.words import counted, figure, listed, matches, percent, quoted

BASELINE_CHECKS = (
    *("column-gone", "kind-changed", "new-missing", "unseen-levels", "shift", "target-shift"),
    *("rule-weakened", "rule-reversed"),
)
LARGE_SHIFT = 0.1
# The chance that an unchanged table fails on any shift, and on its strongest rule.
SHIFT_ALARMS = 0.002
RULE_ALARMS = 0.002
REMAINDER = 0.5
CERTAIN = 36  # squared standard errors
ACCEPT = "If the change is intended, write a new baseline"


def compare(table: Table, baseline: Baseline, skipped: set[str]) -> tuple[list[Finding], list[str]]:
    """The findings, and remarks. `skipped` are the baseline's columns not to compare."""
    portraits = [baseline.target, *(one for one in baseline.columns if one.name not in skipped)]
    names = {
        one.name: table.find(one.name) for one in portraits if matches(one.name, table.positions)
    }
    parts = table.columns(list(names.values()))
    facts = survey(parts)
    findings, remarks, comparable = [], [], []
    for old in portraits:
        if old.name not in names:
            findings.append(column_gone(old.name, old.kind))
        elif change := kind_change(old.name, old.kind, facts[names[old.name]].kind):
            findings.append(change)
        elif old.kind is Kind.EMPTY and facts[names[old.name]].present:
            remarks.append(f"{quoted(old.name)} was empty in the baseline, and now has values.")
        else:
            comparable.append(old)
    known = {*names.values(), *baseline.ignored, *skipped}
    if new := [quoted(name) for name in table.names if not matches(name, known)]:
        remarks.append(f"{counted(len(new), 'new column')} since the baseline: {listed(new)}.")
    if comparable[:1] != [baseline.target]:
        return findings, remarks
    pairs = list(zip(comparable, recount(parts, comparable, baseline.task, names), strict=True))
    strength = sum(old.share**2 for old, _ in pairs) or 1.0
    in_place = []
    for old, now in pairs:
        own = facts[names[old.name]]
        # Half of the alarms go evenly and half to the strong columns; each has two tests.
        alarms = SHIFT_ALARMS * (1 / len(pairs) + old.share**2 / strength) / 4
        shifts = list(_shifts(old, now, old is baseline.target, alarms, own))
        if old.moves_on and _simply_moved(old, own):
            shifts = [finding for finding in shifts if finding.check == "new-missing"]
            in_place += [(old, now)] * (_moved(old, now) < 2 * LARGE_SHIFT)
        else:
            in_place.append((old, now))
        findings += shifts
    return findings + list(_rules(in_place, baseline.target)), remarks


def _simply_moved(old: Portrait, now: Facts) -> bool:
    if old.kind is not Kind.NUMERIC or not old.cuts:
        return True
    low, high = float(old.cuts[0]), float(old.cuts[-1])
    return simply_moved(low, high, max(sum(old.counts[1:-1]), 1), now)


def _moved(old: Portrait, new: Portrait) -> float:
    """The share of the filled rows that would have to change bucket: the total variation."""
    before, now = (np.array(one.counts) / max(sum(one.counts), 1) for one in (old, new))
    return float(np.abs(now - before).sum() / 2)


def column_gone(name: str, kind: Kind) -> Finding:
    rule = f"it was {kind} before"
    return Finding("column-gone", name, "is no longer in the table", rule, f"Restore it. {ACCEPT}")


def kind_change(name: str, old: Kind, new: Kind) -> Finding | None:
    """Numbers may be categories' names, and an empty column fits any kind."""
    if old is new or Kind.EMPTY in (old, new) or (old, new) == (Kind.CATEGORICAL, Kind.NUMERIC):
        return None
    remedy = f"See how it is read with 'splitcli inspect'. {ACCEPT}"
    return Finding("kind-changed", name, f"is now {new}", f"it was {old} before", remedy)


def before_and_now(rule: str, old: int, old_rows: int, new: int, new_rows: int) -> str:
    return (
        f"{rule}: {percent(old / old_rows)} before ({old:,} of {old_rows:,}), "
        f"{percent(new / new_rows)} now ({new:,} of {new_rows:,})"
    )


def _shifts(
    old: Portrait, new: Portrait, is_target: bool, alarms: float, facts: Facts
) -> Iterator[Finding]:
    before, now = np.array(old.counts), np.array(new.counts)
    filled = int(before.sum()), int(now.sum())

    def rise(check: str, what: str, rule: str, *counts: int) -> Finding | None:
        size = counts[2] / counts[3] - counts[0] / counts[1]
        if size < LARGE_SHIFT - 1e-12 or log_chance_of_shares(*counts) >= math.log(alarms):
            return None
        message = f"has more {what} (up by {size:.2f} of the rows; limit {LARGE_SHIFT})"
        remedy = f"Find out what changed upstream. {ACCEPT}"
        return Finding(
            check, old.name, message, before_and_now(rule, *counts), remedy, size, LARGE_SHIFT
        )

    gaps = (old.missing, old.missing + filled[0], new.missing, new.missing + filled[1])
    if found := rise(
        "new-missing", "missing cells", Rule(old.name, levels=(), missing=True).text(), *gaps
    ):
        yield found
    if not all(filled) or len(before) < 2:
        return
    others = (int(before[-1]), filled[0], int(now[-1]), filled[1])
    if old.levels and (
        found := rise("unseen-levels", "unseen or rare levels", _unseen(old, facts), *others)
    ):
        yield found
        return
    difference = now / filled[1] - before / filled[0]
    size = _moved(old, new)
    tests = [chance_of_trend, chance_of_counts] if old.cuts else [chance_of_counts]
    if size >= LARGE_SHIFT - 1e-12 and any(test(before, now) < alarms for test in tests):
        if old.cuts:
            place = int(np.abs(difference.cumsum()[:-1]).argmax())
            rule, before, now = (
                Rule(old.name, at_most=old.cuts[place]),
                before.cumsum(),
                now.cumsum(),
            )
        else:
            rule = old.buckets[place := int(np.abs(difference).argmax())]
        yield Finding(
            "target-shift" if is_target else "shift",
            old.name,
            f"has shifted ({size:.2f} of the rows moved; limit {LARGE_SHIFT})",
            before_and_now(rule.text(3), int(before[place]), filled[0], int(now[place]), filled[1]),
            f"Check its units and its source. {ACCEPT}",
            size,
            LARGE_SHIFT,
        )


def _unseen(old: Portrait, facts: Facts) -> str:
    levels = [] if facts.levels is None else facts.levels.sort()[: len(old.levels) + 2].to_pylist()
    examples = [quoted(level) for level in levels if level not in old.levels][:2]
    return old.buckets[-1].text(3) + (f", such as {' and '.join(examples)}" if examples else "")


@dataclass(frozen=True)
class _Gap:
    """How far apart a rule's branches are, in the direction that they were apart at first."""

    size: float
    variance: float  # of that size

    @classmethod
    def of(cls, sides: tuple[Side, ...], first: tuple[Side, ...]) -> _Gap:
        if first[0].counts:
            left, right = (np.array(side.counts) / side.rows for side in first)
            shares = [np.array(side.counts) / side.rows for side in sides]
            means = [share @ (left - right) for share in shares]
            # Half a row in each class keeps a pure branch from seeming certain.
            smoothed = [(np.array(s.counts) + 0.5) / (s.rows + 0.5 * len(left)) for s in sides]
            variances = [p @ (left - right) ** 2 - (p @ (left - right)) ** 2 for p in smoothed]
        else:
            sign = math.copysign(1, (first[0].mean or 0) - (first[1].mean or 0))
            means = [sign * (side.mean or 0) for side in sides]
            variances = [side.variance or 0 for side in sides]
        variance = sum(v / side.rows for v, side in zip(variances, sides, strict=True))
        return cls(float(means[0] - means[1]), max(variance, 1e-300))


def _rules(pairs: list[tuple[Portrait, Portrait]], target: Portrait) -> Iterator[Finding]:
    """The stronger a rule, the more it matters, and the more of the allowed alarms it gets."""
    ruled = [(old, new) for old, new in pairs if old.sides and min(s.rows for s in new.sides) > 4]
    strength = sum(old.share**2 for old, _ in ruled) or 1.0
    strongest = max((old.share for old, _ in pairs), default=0) or 1.0
    broken, flipped = 0, 0.0
    for old, new in ruled:
        before, now = _Gap.of(old.sides, old.sides), _Gap.of(new.sides, old.sides)
        if before.size <= 0 or (kept := now.size / before.size) > 0.5:
            continue
        # The evidence that the gap has changed, less part of the evidence that one remains.
        changed = (before.size - now.size) ** 2 / (before.variance + now.variance)
        remains = max(now.size, 0) ** 2 / now.variance
        deviations = math.sqrt(max(changed - remains * (REMAINDER if changed < CERTAIN else 0), 0))
        if chance_above(deviations) >= RULE_ALARMS * (old.share / strongest) ** 4:
            continue
        reverses = kept < -0.25 and now.size < -2 * math.sqrt(now.variance)
        broken, flipped = broken + 1, flipped + reverses * old.share**2
        verb = "now points the other way" if reverses else "has weakened"
        yield Finding(
            "rule-reversed" if reverses else "rule-weakened",
            old.name,
            f"its rule {verb} (the gap between its branches is {kept:.2f} of what it was; "
            "limit 0.5)",
            _rule_text(old, new, target),
            f"Check that its rows still line up with {target.name}. {ACCEPT}",
            kept,
            0.5,
        )
    if 2 * flipped > strength:
        yield Finding(
            "rule-reversed",
            target.name,
            "the strongest rules now point the other way, so its labels may be swapped",
            f"{broken} of {counted(len(ruled), 'rule')} no longer hold",
            f"Check how it is coded. {ACCEPT}",
            flipped / strength,
            0.5,
        )


def _rule_text(old: Portrait, new: Portrait, target: Portrait) -> str:
    texts = []
    shares = [np.array(side.counts) / side.rows for side in old.sides]
    for before, now in zip(old.sides, new.sides, strict=True):
        rule = before.rule.text(3)
        if before.counts:
            at = int(np.abs(shares[0] - shares[1]).argmax())
            counts = (before.counts[at], before.rows, now.counts[at], now.rows)
            texts.append(before_and_now(f"where {rule}, {target.buckets[at].text(3)}", *counts))
        else:
            was, has = (
                f"{figure(s.mean or 0)} {{}} ({counted(s.rows, 'row')})" for s in (before, now)
            )
            texts.append(
                f"where {rule}, mean {target.name}: {was.format('before')}, {has.format('now')}"
            )
    return "; ".join(texts)
