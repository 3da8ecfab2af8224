"""Bins: a ranking of the columns, and a table for each of the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len

from splitcli.analysis.bins import Binning
from splitcli.render.blocks import (
    Block,
    Field,
    Grid,
    Line,
    Paragraph,
    Together,
    bar_field,
    figures,
    footnotes,
    numbers,
    percentages,
    plain,
)
from splitcli.render.display import Display
from splitcli.render.outcomes import Scale, majority_title
from splitcli.render.phrases import chance_text, dividers, fitted_rule, headline, task_notes
from splitcli.results.bins import Bin, ColumnBins
from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.util.text import counted, figure, listed, percent, shortened

FIRST_TABLES = 5
ALL_TABLES = 8  # So few columns all get one.
BAR_WIDTH = 12
RULE_LINES = 3
NARROWEST_RULE = 24
LONGEST_CLASS = 24


def bins_blocks(binning: Binning, display: Display, page: bool = False) -> list[Block]:
    problem, node, columns = binning.problem, binning.node, binning.features
    count, unlisted = display.first_rows(len(columns))
    binned = [column for column in columns if len(column.bins) > 1]
    shown = binned
    if not display.every_row and len(binned) > ALL_TABLES:
        real = [column for column in binned if column.significant is not False]
        shown = (real or binned)[:FIRST_TABLES]
        unlisted.append(
            f"{counted(len(binned) - len(shown), 'more table')} not shown; "
            "--top N shows the first N, and --include COL any one."
        )
    blocks: list[Block] = [headline(problem, node)]
    if len(columns) > 1 or not shown:
        blocks.append(_ranking(binning.top(count), display))
    if all(column.significant is False for column in columns):
        blocks.append(Paragraph("", lead="No column beats chance."))
    for column, grid in zip(shown, bin_grids(problem, node, shown, display, page), strict=True):
        title = Paragraph(f": {about(problem, column)}", lead=column.feature)
        blocks.append(Together([title, grid]))
    return blocks + footnotes([*unlisted, *legend(binning, bool(shown))])


def page_blocks(binning: Binning, display: Display) -> list[Block]:
    """For Markdown, where rules are whole."""
    return bins_blocks(binning, display, page=True)


def about(problem: Problem, column: ColumnBins) -> str:
    words = [] if column.iv is None else [f"information value {figure(column.iv)}"]
    words.append(f"gain {figure(column.gain)} ({percent(column.share)})")
    if (trend := column.trend(problem)) in ("rising", "falling"):
        words.append(str(trend))
    words += ["no better than chance"] * (column.significant is False)
    return ", ".join(words + ["not exact"] * (not column.exact))


def woe_text(one: Bin) -> str:
    return "" if one.woe is None else f"{one.woe:z.2f}"


def bin_grids(
    problem: Problem,
    node: NodeSummary,
    columns: Sequence[ColumnBins],
    display: Display,
    page: bool = False,
) -> Iterator[Grid]:
    """A grid for each column. They share their notation, their scale and their widths."""
    if not (bins := [one for column in columns for one in column.bins]):
        return
    groups = [one.group for one in bins]
    outcomes = list(map(problem.outcome, groups))
    scale = Scale.of(problem, node, outcomes)
    fields = [figures("rows", (f"{group.rows:,}" for group in groups))]
    if problem.weight:
        fields.append(numbers("weight", [group.weight for group in groups], 4))
    if problem.by_majority:
        labels = (str(problem.shown_label(group)) for group in groups)
        fields.append(
            Field(majority_title(problem), [shortened(label, LONGEST_CLASS) for label in labels])
        )
    cells: list[Line] = [
        [(scale.text(outcome), scale.style(outcome, group))]
        for outcome, group in zip(outcomes, groups, strict=True)
    ]
    fields.append(Field("rate" if problem.classes else "mean", cells, right=True))
    fields.append(bar_field(display.scaled_bars(outcomes, min(BAR_WIDTH, display.width // 6))))
    if len(problem.classes) == 2:
        fields.append(figures("woe", map(woe_text, bins)))
    room = display.room_beside(fields, NARROWEST_RULE)
    rules = [one.rule.text() if page else fitted_rule(one.rule, RULE_LINES * room) for one in bins]
    fields.insert(0, Field("bin", rules))
    if not page:
        fields = [_widened(field, room) for field in fields]
    stop = 0
    for column in columns:
        start, stop = stop, stop + len(column.bins)
        yield Grid([replace(field, cells=field.cells[start:stop]) for field in fields])


def _widened(field: Field, most: int) -> Field:
    """With a title as wide as its cells, any of its rows are laid out alike."""
    width = min(max(cell_len(plain(cell)) for cell in field.cells), most)
    return replace(field, title=(field.title.rjust if field.right else field.title.ljust)(width))


def _ranking(binning: Binning, display: Display) -> Grid:
    problem, columns = binning.problem, binning.features
    places = [str(place) for place in range(1, len(columns) + 1)]
    counts = [f"{len(one.bins) or ''}{'' if one.exact else '~'}" for one in columns]
    measures = [] if problem.by_majority else _shapes(binning, display)
    if len(problem.classes) == 2:
        measures.append(numbers("iv", [one.strength for one in columns], 3))
    else:
        measures.append(numbers("gain", [one.gain for one in columns]))
    measures.append(percentages("share", [one.share for one in columns]))
    measures.append(bar_field(display.scaled_bars([one.strength * one.real for one in columns], 5)))
    names = list(map(_name, columns))
    fields = [
        Field(" #", places, right=True, style="dim"),
        Field("feature", names),
        Field("bins", counts),
        *(_only_binned(field, columns) for field in measures),
    ]
    chances = ("" if one.identifier else chance_text(one.chance or 0) for one in columns)
    chance = figures("chance", chances)
    room = display.room_beside([fields[0], *fields[2:], chance], 0)
    if columns[0].significant is not None and room >= max(cell_len(plain(n)) for n in names):
        fields.append(chance)
    return Grid(fields, dividers(columns), heading=2)


def _name(column: ColumnBins) -> Line:
    """A note on a column that has bins goes below, where there is room."""
    note = "separates the classes" if column.separates else None if column.bins else column.note
    return [(column.feature, "bold"), *[(f" ({note})", "dim")] * bool(note)]


def _only_binned(field: Field, columns: Sequence[ColumnBins]) -> Field:
    pairs = zip(field.cells, columns, strict=True)
    return replace(field, cells=[cell if len(one.bins) > 1 else "" for cell, one in pairs])


def _shapes(binning: Binning, display: Display) -> list[Field]:
    """Each column's bins in small, and the lowest and highest of their rates or means."""
    problem, fewest = binning.problem, binning.options.fewest_rows(binning.node.rows)
    # A few missing cells would set the range.
    outcomes = [
        [problem.outcome(one.group) for one in column.bins if one.group.rows >= fewest]
        for column in binning.features
    ]
    ends = [(min(own, default=0), max(own, default=0)) for own in outcomes]
    shown = (end for pair, own in zip(ends, outcomes, strict=True) if own for end in pair)
    scale, steps = Scale.of(problem, binning.node, shown), display.glyph("▁▂▃▄▅▆▇█", "_.-=*#")
    shapes = [
        "".join(steps[min(int(scale.height(one) * len(steps)), len(steps) - 1)] for one in own)
        for own in outcomes
    ]
    return [
        Field("shape", shapes, style="cyan"),
        figures("low", (scale.text(low) for low, _ in ends)),
        figures("high", (scale.text(high) for _, high in ends)),
    ]


def legend(binning: Binning, has_tables: bool) -> Iterator[str]:
    problem, options = binning.problem, binning.options
    yield from task_notes(problem)
    aim = "information value (iv)" if len(problem.classes) == 2 else f"{problem.criterion} gain"
    fewest = counted(options.fewest_rows(binning.node.rows), "row")
    limits = f"{counted(options.max_bins, 'monotone bin' if options.monotone else 'bin')}"
    yield f"Up to {limits} of at least {fewest}, for the most {aim}."
    if problem.positive is not None:
        yield f"Rates are of {problem.target} = {problem.positive}."
    if has_tables and len(problem.classes) == 2:
        yield "Woe: the weight of evidence, negative where the rate is above the average."
    noted: dict[str, list[str]] = {}
    for column in binning.features:
        if column.note and column.bins:
            noted.setdefault(column.note, []).append(column.feature)
    yield from (f"{listed(names)}: {note}." for note, names in noted.items())
    inexact = {one.kind is Kind.CATEGORICAL for one in binning.features if not one.exact}
    reasons = ["over 1,000 values"] * (False in inexact) + ["many levels"] * (True in inexact)
    if reasons:
        yield f"Not exact (~): with {' or '.join(reasons)}, better bins may exist."
