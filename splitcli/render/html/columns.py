"""What is said of columns: the ranking, their bins, and pairs."""

from collections.abc import Collection

from splitcli.analysis.bins import Binning
from splitcli.analysis.ranking import Ranking
from splitcli.pairs.finder import Pairs
from splitcli.pairs.grid import Pair
from splitcli.render.blocks import Paragraph, footnotes
from splitcli.render.display import MOST_ROWS, Display
from splitcli.render.html.outcomes import Outcomes
from splitcli.render.html.parts import Cards, Cell, Column, Heatmap, Panel, Part, Table, bar, texts
from splitcli.render.phrases import chance_text, dividers, group_text, task_notes, without_name
from splitcli.render.views import bins as bin_words
from splitcli.render.views import pairs as pair_words
from splitcli.render.views import ranking as rank_words
from splitcli.results.bins import ColumnBins
from splitcli.results.split import Contrast, Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.util.figures import figure_notation, rate_notation
from splitcli.util.text import counted

RULE_WIDTH = 60
LEADING, MOST_BINNED = 8, 24  # the columns whose bins a report shows, and a notebook


def ranking_parts(
    whole: Ranking, leaks: Collection[str] = (), identifiers: Collection[str] = ()
) -> list[Part]:
    ranking = whole.top(MOST_ROWS)
    problem, splits = ranking.problem, ranking.features
    found = [Contrast.of(problem, s) if s.has_rule else None for s in splits]
    sides = [side for one in found if one for side in (one.outcome, one.others)]
    outcomes = Outcomes(problem, ranking.node, sides)
    shares = [split.share for split, one in zip(splits, found, strict=True) if one]
    share, gain = rate_notation(shares), figure_notation(split.gain for split in splits)
    score = figure_notation(split.score for split in splits)
    best = max((s.score for s in splits if not s.identifier), default=0)
    rows = []
    for place, split, contrast in zip(rank_words.places(splits), splits, found, strict=True):
        name, what = split.feature + " (leak)" * (split.feature in leaks), f"({split.note})"
        figures = [Cell()] * 7
        if contrast:
            group = contrast.branches[0].group
            what = _branch(contrast, split.feature in identifiers) + " ~" * (not split.exact)
            figures = [
                Cell(f"{group.rows:,}"),
                outcomes.cell(group),
                outcomes.cell(group, contrast.others),
                Cell(gain(split.gain)),
                Cell(score(split.score)),
                Cell(share(split.share), bar=bar(max(split.score, 0), 0, best)),
                Cell("" if split.significant is None else chance_text(split.chance or 0)),
            ]
        rows.append([Cell(place), Cell(name, what), *figures])
    corrected = any(map(rank_words.is_corrected, splits))
    heads = [
        ("#", "figure minor"),
        ("column and best split", "name"),
        ("rows", "figure minor"),
        (outcomes.title, "figure"),
        ("others", "figure"),
        ("gain", "figure minor"),
        (("ratio" if problem.criterion.is_ratio else "score") * corrected, "figure minor"),
        ("share", "figure minor"),
        ("chance" * (splits[0].significant is not None), "figure"),
    ]
    cells = zip(heads, zip(*rows, strict=True), strict=True)
    columns = [Column(title, own, style) for (title, style), own in cells if title]
    notes = [*_unlisted(len(whole.features) - len(splits), "rank"), *rank_words.legend([ranking])]
    notes.append(f"Share: how much of the variation in {problem.target} the split explains.")
    if splits[0].significant is not None:
        notes.append("Chance: how often a column unrelated to it would do as well.")
    if not problem.by_majority:
        notes.append("Orange is above the overall figure, and blue below it.")
    return [Table(columns, dividers(splits)), *footnotes(notes)]


def _branch(contrast: Contrast, is_identifier: bool) -> str:
    """The one whose figures are shown."""
    rule, count = contrast.branches[0].rule, len(contrast.branches)
    if is_identifier and rule.levels:
        return f"({counted(len(rule.levels), 'value')}, withheld)"
    text = group_text(rule, RULE_WIDTH) if rule.levels else without_name(rule)
    return text + f" (1 of {count:,} branches)" * (count > 2)


def _unlisted(count: int, command: str) -> list[str]:
    note = f"{counted(count, 'more column')} not shown; {command} --format csv gives them all."
    return [note] * (count > 0)


def bins_parts(
    binning: Binning, identifiers: Collection[str] = (), brief: bool = False
) -> list[Part]:
    problem = binning.problem
    binned = [one for one in binning.features if one.bins[1:] and one.feature not in identifiers]
    if not binned:
        return [Paragraph("No column can be cut into bins."), *footnotes(task_notes(problem))]
    real = [one for one in binned if one.significant is not False]
    shown = (real or binned)[:LEADING] if brief else binned[:MOST_BINNED]
    groups = [one.group for column in shown for one in column.bins]
    outcomes = Outcomes(problem, binning.node, map(problem.outcome, groups))
    notes = _unlisted(len(binned) - len(shown), "bins")
    notes += bin_words.legend(binning, has_tables=True)
    return [Cards([_bins(column, outcomes) for column in shown]), *footnotes(notes)]


def _bins(column: ColumnBins, outcomes: Outcomes) -> Panel:
    problem = outcomes.problem
    columns = [
        texts("bin", (pair_words.axis_label(one.rule, RULE_WIDTH) for one in column.bins), "rule"),
        texts("rows", (f"{one.group.rows:,}" for one in column.bins)),
        Column(outcomes.title, [outcomes.cell(one.group) for one in column.bins], "figure"),
    ]
    if len(problem.classes) == 2:
        columns.append(texts("woe", map(bin_words.woe_text, column.bins), "figure minor"))
    return Panel([Table(columns)], column.feature, bin_words.about(problem, column))


def pairs_parts(problem: Problem, whole: NodeSummary, pairs: Pairs) -> list[Part]:
    return [
        pair_words.verdict(pairs),
        *[Cards([_pair(problem, whole, pair) for pair in pairs.found])] * bool(pairs.found),
        *footnotes(pair_words.pair_notes(problem, pairs)),
        *pair_words.alike_blocks(pairs.alike, Display(every_row=True)),
    ]


def _pair(problem: Problem, whole: NodeSummary, pair: Pair) -> Panel:
    outcomes = Outcomes(problem, whole, (problem.outcome(c) for row in pair.cells for c in row))

    def cell(group: NodeSummary) -> Cell:
        own = outcomes.cell(group)
        return Cell(f"{own.detail} {own.text}".strip(), f"({group.rows:,})", colour=own.colour)

    down, across = (
        [pair_words.axis_label(rule, pair_words.WIDEST_LABEL) for rule in rules]
        for rules in (pair.down, pair.across)
    )
    cells = [list(map(cell, row)) for row in pair.cells]
    grid = Heatmap(*pair.features, down, across, cells)
    return Panel([grid], " × ".join(pair.features), pair_words.about(pair))
