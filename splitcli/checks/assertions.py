"""The checks that a user asks for by name."""

import math
from collections.abc import Iterator
from itertools import takewhile

from splitcli.analysis.ranking import Ranking
from splitcli.checks.context import Context
from splitcli.checks.report import Finding, branch_evidence
from splitcli.errors import SplitError
from splitcli.results.split import Split
from splitcli.util.names import matches, split_names
from splitcli.util.text import counted, listed, percent, quoted


def require(context: Context) -> Iterator[Finding]:
    table = context.table
    for name in split_names(context.asked.require, table.positions):
        if not matches(name, table.positions):
            rule = f"the table has {listed([quoted(other) for other in table.names])}"
            remedy = "Restore the column, or drop it from --require"
            yield Finding("require", name, "is required, but is not in the table", (rule,), remedy)


def max_missing(context: Context) -> Iterator[Finding]:
    limit = context.asked.max_missing
    counts = [(one.name, one.summary.missing, one.summary.rows) for one in context.features]
    if context.has_target:
        dataset = context.dataset
        gaps = dataset.rows_without_target
        counts.append((dataset.target.name, gaps, dataset.rows + gaps))
    for name, missing, rows in counts:
        if limit is not None and missing / rows > limit:
            yield Finding(
                "max-missing",
                name,
                f"has too many missing cells ({missing / rows:.3g} of the rows; limit {limit:g})",
                (f"{name} is missing: {missing:,} of {counted(rows, 'row')}",),
                "Fill them upstream, --exclude the column, or raise --max-missing",
                missing / rows,
                limit,
            )


def _beating_chance(ranking: Ranking) -> tuple[list[Split], tuple[str, ...]]:
    """The splits that beat chance, best first, and the best one's rule."""
    scoring = [split for split in ranking.features if split.score and not split.identifier]
    real = [split for split in scoring if split.significant is not False]
    rule = (
        branch_evidence(ranking.problem, real[0].branches) if real else ("no column beats chance",)
    )
    return real, rule


def expect_share(context: Context) -> Iterator[Finding]:
    """Shares are corrected for chance, so that an ID or a column of many levels cannot pass."""
    ranking, limit = context.ranking, context.asked.expect_share or 0.0
    (real, rule), target = _beating_chance(ranking), ranking.problem.target
    if (share := max((split.corrected_share for split in real), default=0.0)) < limit - 1e-12:
        figures = f"share {share:.3f}; limit {limit:g}"
        message = f"the best column explains {percent(share)} of {target} ({figures})"
        remedy = "Check the target and the joins, or lower --expect-share"
        name = real[0].feature if real else target
        yield Finding("expect-share", name, message, rule, remedy, share, limit)


def expect_top(context: Context) -> Iterator[Finding]:
    """A tie for first place will do."""
    ranking, name = context.ranking, context.table.find(context.asked.expect_top)
    names = [split.feature for split in ranking.features]
    if name not in names:
        raise SplitError(f"--expect-top {quoted(name)} is not among the features. Choose another.")
    (real, rule), place = _beating_chance(ranking), names.index(name) + 1
    tied = takewhile(lambda split: math.isclose(split.score, real[0].score), real)
    if name not in {split.feature for split in tied}:
        message = f"ranks {place}, behind {real[0].feature}" if real else "does not beat chance"
        remedy = "Find out what changed, or update --expect-top"
        yield Finding("expect-top", name, message, rule, remedy, place, 1)
