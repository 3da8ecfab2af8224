"""Pairs of columns as small grids of rates or means, and the columns that are alike."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len

from splitcli.pairs.alike import Alike
from splitcli.pairs.finder import Pairs
from splitcli.pairs.grid import Pair
from splitcli.render.blocks import Block, Field, Grid, Line, Paragraph, Together, footnotes, plain
from splitcli.render.display import Display
from splitcli.render.outcomes import Scale
from splitcli.render.phrases import chance_text, group_text, without_name
from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Rule, threshold_text
from splitcli.util.text import counted, figure, percent, shortened

MOST_GRIDS, MOST_ALIKE = 5, 10  # in a terminal
LONGEST_CLASS, WIDEST_LABEL, GAP = 20, 32, 3


def pair_blocks(
    problem: Problem, whole: NodeSummary, pairs: Pairs, display: Display, page: bool
) -> list[Block]:
    shown = pairs.found if display.every_row else pairs.found[:MOST_GRIDS]
    blocks: list[Block] = [verdict(pairs)]
    for place, pair in enumerate(shown, 1):
        flags = " ".join(f"--first {shlex.quote(name)}" for name in pair.features)
        command = Paragraph(f"To grow it: splitcli tree ... {flags}", "dim")
        grid = _grid(problem, whole, pair, display)
        grid = _with_one_header(grid) if page else grid
        blocks.append(Together([_title(place, pair, display), grid, command]))
    notes = [*_unlisted(len(pairs.found) - len(shown), "pair"), *pair_notes(problem, pairs)]
    return blocks + footnotes(notes) + alike_blocks(pairs.alike, display)


def verdict(pairs: Pairs) -> Paragraph:
    tried = counted(pairs.tried, "pair")
    if not pairs.possible:
        return Paragraph(" There are not two columns to pair.", lead="No pairs.")
    if not pairs.found:
        return Paragraph(
            f" Tried {tried}.", lead="No pair beats chance beyond its columns' own effects."
        )
    if not pairs.found[0].significant:
        return Paragraph(f" of {tried}. Chance was not judged.", lead="The strongest")
    return Paragraph(f", beyond chance over {tried}", lead="Columns that matter together")


def _title(place: int, pair: Pair, display: Display) -> Paragraph:
    names = display.glyph(" \N{MULTIPLICATION SIGN} ", " x ").join(pair.features)
    return Paragraph(f": {about(pair)}", lead=f"{place}. {names}")


def about(pair: Pair) -> str:
    text = f"gain {figure(pair.gain)}, {percent(pair.synergy / pair.gain)} of it synergy"
    if pair.significant and pair.chance is not None:
        text += f", chance {chance_text(pair.chance)}"
    return text


def _grid(problem: Problem, whole: NodeSummary, pair: Pair, display: Display) -> Grid:
    """The first of these layouts that fits: rows beside the rates or under them, and then with
    ever shorter labels."""
    down, across, cells = pair.down, pair.across, pair.cells
    if _breadth(across) > _breadth(down):
        down, across, cells = across, down, tuple(zip(*cells, strict=True))
    scale = Scale.of(problem, whole, (problem.outcome(cell) for row in cells for cell in row))
    layouts = [(False, width) for width in range(WIDEST_LABEL, 13, -2)]
    layouts += [(True, width) for width in range(WIDEST_LABEL, 7, -2)]
    for stacked, width in layouts:
        labels: list[str | Line] = [[(shortened(down[0].feature, WIDEST_LABEL), "dim")]]
        for rule in down:
            labels += [axis_label(rule, width), ""][: 1 + stacked]
        fields = [Field("", labels, gap=0)]
        for rule, groups in zip(across, zip(*cells, strict=True), strict=True):
            title = "" if fields[1:] else shortened(rule.feature, width)
            column: list[str | Line] = [axis_label(rule, width, follows=True)]
            column += _cells(scale, groups, stacked, width)
            fields.append(Field(title, column, right=True, gap=GAP))
        if display.room_beside(fields, -1) >= 0:
            break
    return Grid(fields)


def _with_one_header(grid: Grid) -> Grid:
    """Markdown has a single row of titles."""
    names = ["", *[f"{grid.fields[1].title}: "] * len(grid.fields[1:])]
    titled = zip(names, grid.fields, strict=True)
    return Grid([replace(f, title=n + plain(f.cells[0]), cells=f.cells[1:]) for n, f in titled])


def _breadth(rules: Sequence[Rule]) -> tuple[int, int]:
    return len(rules), sum(cell_len(axis_label(rule, WIDEST_LABEL, follows=True)) for rule in rules)


def _cells(
    scale: Scale, groups: Sequence[NodeSummary], stacked: bool, width: int
) -> Iterator[Line]:
    """Rates or means, with the rows in brackets."""
    problem, sizes = scale.problem, [f" ({_rows_text(group.rows)})" for group in groups]
    for group, size in zip(groups, sizes, strict=True):
        outcome = problem.outcome(group)
        text, style = scale.text(outcome), f"bold {scale.style(outcome, group)}"
        rows = size.rjust(max(map(len, sizes)))
        if problem.by_majority:
            label = shortened(str(problem.shown_label(group)), min(width, LONGEST_CLASS))
            first, second = [(label, style)], [(f" {text:>4}", ""), (rows, "dim")]
        else:
            first, second = [(text, style)], [(rows, "dim")]
        yield from [first, second] if stacked else [first + second]


def _rows_text(rows: int) -> str:
    return f"{rows:,}" if rows < 100_000 else f"{rows / 1000:,.0f}k"


def axis_label(rule: Rule, width: int, follows: bool = False) -> str:
    """An interval that `follows` the one to its left need not say where it starts."""
    ending = " or missing" * rule.missing
    if rule.others:
        return "the rest" + ", missing" * rule.missing
    if rule.levels is not None:
        return group_text(rule, width)
    if rule.above is None or rule.at_most is None:
        return without_name(rule).removeprefix("is ").removeprefix("= ")
    start = "" if follows else f"{threshold_text(rule.above)} "
    return f"{start}to {threshold_text(rule.at_most)}{ending}"


def _unlisted(count: int, noun: str) -> list[str]:
    note = f"{counted(count, f'more {noun}')} not shown; --format markdown lists them all."
    return [note] if count else []


def pair_notes(problem: Problem, pairs: Pairs) -> Iterator[str]:
    if pairs.found:
        what = f"rate of {problem.positive}" if problem.classes else "mean"
        what = "commonest class, its rate" if problem.by_majority else what
        yield f"Cells show the {what} and, in brackets, the rows."
        yield "Synergy: the part of a grid's gain that is more than its two columns added up."
    if pairs.tried < pairs.possible:
        yield (
            f"Only {pairs.tried:,} of {pairs.possible:,} pairs were tried: those with one of the "
            "best columns. To try others, use --include or --exclude."
        )
    if pairs.untested:
        yield f"Left untested: {counted(pairs.untested, 'weaker pair')} that passed the first look."


def alike_blocks(alike: Sequence[Alike], display: Display) -> list[Block]:
    """Each column once, beside the better one that it is most like."""
    closest: dict[str, Alike] = {}
    for one in alike:
        closest.setdefault(one.features[1], one)
    if not (shown := list(closest.values())[: None if display.every_row else MOST_ALIKE]):
        return []
    fields = [
        Field("column", [one.features[1] for one in shown], style="bold"),
        Field("is like", [one.features[0] for one in shown]),
        Field("agreement", [percent(one.agreement) for one in shown], right=True),
    ]
    notes = _unlisted(len(closest) - len(shown), "column")
    notes.append("Agreement: the rows that their best splits send the same way.")
    title = Paragraph(", so that a tree may need only one", lead="Columns that say much the same")
    return [Together([title, Grid(fields), *footnotes(notes)])]
