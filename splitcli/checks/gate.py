"""Run the checks that were asked for on one table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from splitcli.checks.baseline import Baseline
from splitcli.checks.comparison import BASELINE_CHECKS, compare
from splitcli.checks.leaks import find_leaks
from splitcli.checks.report import Finding, Report, branches_text, require_rows
from splitcli.engine.dataset import Dataset, prepare
from splitcli.engine.ranking import Ranking, rank
from splitcli.engine.search import Searcher
from splitcli.errors import SplitError
from splitcli.options import CheckOptions, SplitOptions
from splitcli.partitions.threads import stage
from splitcli.table import Table
from splitcli.words import counted, find_names, listed, matches, percent, quoted


def run_checks(
    table: Table, options: SplitOptions, checks: CheckOptions, baseline: Baseline | None
) -> Report:
    findings, remarks, names = list[Finding](), list[str](), ["leak"]
    known = {*table.names, *((*baseline.kinds, *baseline.ignored) if baseline else ())}
    allowed = set(find_names(checks.allow, known, table.source))
    if checks.require:
        names.append("require")
        findings += _required(table, checks)
    if baseline is not None:
        stage("Comparing with the baseline")
        options, skipped = _with_baseline(table, options, baseline, known)
        changes, remarks = compare(table, baseline, skipped)
        findings, names = findings + changes, names + list(BASELINE_CHECKS)
    try:
        dataset = prepare(table, options)
    except SplitError as error:
        # A target that is gone or constant cannot be searched, but the verdict is already in.
        if baseline is None or baseline.target.name not in {f.feature for f in findings}:
            raise
        remarks.append(f"Leaks were not checked: {error}")
        rows, names = table.rows, names[1:]
        require_rows(table.source, rows)
        about = (table.source, baseline.target.name, rows, tuple(names), tuple(table.names))
        return Report(*about, tuple(findings), (), tuple(remarks))
    require_rows(table.source, dataset.rows)
    leaks = find_leaks(dataset, options, checks.max_leak)
    for name in ("max_missing", "expect_share", "expect_top"):
        names += [name.replace("_", "-")] * (getattr(checks, name) is not None)
    findings += _too_gappy(dataset, checks.max_missing)
    if checks.expect_share is not None or checks.expect_top is not None:
        findings += _expectations(table, rank(Searcher(dataset), options), checks)
    return Report(
        table.source,
        dataset.target.name,
        dataset.rows,
        tuple(names),
        tuple(sorted(f.name for f in (*dataset.features, *dataset.hashed, *dataset.empty))),
        tuple([leak for leak in leaks if leak.feature not in allowed] + findings),
        tuple(leak for leak in leaks if leak.feature in allowed),
        tuple(remarks + _remarks(dataset)),
        tuple(dataset.notes),
    )


def _with_baseline(
    table: Table, options: SplitOptions, baseline: Baseline, known: set[str]
) -> tuple[SplitOptions, set[str]]:
    """The options for this table, and the baseline's columns that they leave out."""
    target = baseline.target.name
    if options.target is not None and not matches(str(options.target), [target]):
        raise SplitError(f"the baseline's target is {quoted(target)}. Drop --target.")
    if (options.task or baseline.task) is not baseline.task:
        raise SplitError(f"the baseline's task is {baseline.task}. Drop --task.")
    included, excluded = (
        find_names(n, known, table.source) for n in (options.include, options.exclude)
    )
    skipped = {one.name for one in baseline.columns if included and one.name not in included}
    excluded += [name for name in baseline.ignored if name not in included]
    present = [
        [name for name in some if matches(name, table.positions)] for some in (included, excluded)
    ]
    options = replace(
        options, target=target, task=baseline.task, include=present[0], exclude=present[1]
    )
    return options, skipped | set(excluded)


def _required(table: Table, checks: CheckOptions) -> Iterator[Finding]:
    for entry in checks.require:
        for name in [entry] if matches(entry, table.positions) else entry.split(","):
            if not matches(name, table.positions):
                rule = f"the table has {listed([quoted(other) for other in table.names])}"
                remedy = "Restore the column, or drop it from --require"
                yield Finding("require", name, "is required, but is not in the table", rule, remedy)


def _too_gappy(dataset: Dataset, limit: float | None) -> Iterator[Finding]:
    features = sorted((*dataset.features, *dataset.hashed, *dataset.empty), key=lambda f: f.name)
    counts = [(feature.name, feature.facts.missing, dataset.rows) for feature in features]
    gaps = dataset.rows_without_target
    for name, missing, rows in [*counts, (dataset.target.name, gaps, dataset.rows + gaps)]:
        if limit is not None and missing / rows > limit:
            yield Finding(
                "max-missing",
                name,
                f"has too many missing cells ({missing / rows:.3g} of the rows; limit {limit:g})",
                f"{name} is missing: {missing:,} of {counted(rows, 'row')}",
                "Fill them upstream, --exclude the column, or raise --max-missing",
                missing / rows,
                limit,
            )


def _expectations(table: Table, ranking: Ranking, checks: CheckOptions) -> Iterator[Finding]:
    """Shares are corrected for chance, so that an ID or a column of many levels cannot pass."""
    real = [split for split in ranking.features if split.score and not split.identifier]
    top = real[0] if real else None
    rule = branches_text(ranking.problem, top.branches) if top else "no column scores above zero"
    if (limit := checks.expect_share) is not None:
        ratio = ranking.problem.criterion == "gain-ratio"
        shares = [s.share * (1 if ratio else s.score / s.gain) for s in real]
        if (share := max(shares, default=0.0)) < limit:
            yield Finding(
                "expect-share",
                top.feature if top else ranking.problem.target,
                f"the best column explains {percent(share)} of {ranking.problem.target} "
                f"(share {share:.3f}; limit {limit:g})",
                rule,
                "Check the target and the joins, or lower --expect-share",
                share,
                limit,
            )
    if checks.expect_top is not None:
        name = table.find(checks.expect_top)
        place = next((at for at, s in enumerate(ranking.features, 1) if s.feature == name), None)
        if place is None:
            raise SplitError(
                f"--expect-top {quoted(name)} is not among the features. Choose another."
            )
        split = ranking.features[place - 1]
        if (
            top is None
            or split not in real
            or not (split is top or (split.tied and split.score >= top.score * (1 - 1e-9)))
        ):
            leader = f"; {top.feature} is first" if top else ""
            remedy = "Find out what changed, or update --expect-top"
            yield Finding(
                "expect-top", name, f"ranks {place}, not 1{leader}", rule, remedy, place, 1
            )


def _remarks(dataset: Dataset) -> list[str]:
    constant = [f.name for f in dataset.features if f.constant]
    groups = {"Constant": constant, "Empty": [feature.name for feature in dataset.empty]}
    remarks = [
        f"{adjective}: {listed(list(map(quoted, names)))}."
        for adjective, names in groups.items()
        if names
    ]
    if dataset.rows_without_target:
        remarks.append(f"{counted(dataset.rows_without_target, 'row')} without a target left out.")
    return remarks
