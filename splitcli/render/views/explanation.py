"""One split, worked out step by step."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from splitcli.analysis.explanation import Explanation
from splitcli.render.blocks import (
    Block,
    Drawing,
    Field,
    Grid,
    Paragraph,
    Together,
    bar_field,
    figures,
    footnotes,
    numbers,
    percentages,
)
from splitcli.render.display import Display
from splitcli.render.outcomes import Scale
from splitcli.render.phrases import (
    contents,
    fitted_rule,
    headline,
    split_text,
    task_notes,
    without_name,
)
from splitcli.render.plot import plot
from splitcli.render.views.bins import about, bin_grids
from splitcli.render.views.working import Working
from splitcli.results.split import Branch, Problem, comparable
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Threshold, threshold_text
from splitcli.util.figures import figure_notation, rate_notation
from splitcli.util.structs import struct
from splitcli.util.text import amount, counted, figure, named_count, percent, shortened

MOST_BRANCHES = 12
LEVEL_TABLE_ROWS = 20
MOST_CLASS_FIELDS = 4


@struct
class GainPlot(Drawing):
    """With what it was drawn from, for a format that has real pictures."""

    heights: Sequence[float]
    top: str
    ends: tuple[str, str]
    marks: dict[int, str]


def explanation_blocks(explanation: Explanation, display: Display) -> list[Block]:
    problem, node, split = explanation.ranking.problem, explanation.ranking.node, explanation.split
    ending = f". {problem.criterion.label} {figure(node.impurity)}"
    blocks: list[Block] = [headline(problem, node, ending)]
    if split.branches:
        title = f"{'Chosen' if explanation.chosen else 'Best'} split of {split.feature}"
        shown = split.branches[:MOST_BRANCHES]
        fields = _group_fields(problem, node, shown)
        fields.append(numbers("impurity", [branch.group.impurity for branch in shown], 6))
        names = [fitted_rule(branch.rule, display.room_beside(fields, 24)) for branch in shown]
        blocks += [Paragraph("", lead=title), Grid([Field("branch", names), *fields])]
        working = Working.of(problem, node, split, names, display)
        blocks += [Together(working.paragraphs()), *_against_best(explanation, working)]
    else:
        blocks.append(Paragraph(f" cannot split: {split.note}.", lead=split.feature))
    blocks += _chance(explanation)
    blocks += _curve(explanation, display) + _bins(explanation, display) + _cuts(explanation)
    if explanation.levels and len(explanation.levels) > len(split.branches):
        blocks += _levels(explanation, display)
    unsaid = bool(split.branches) and split.note not in (None, "identifier")
    return blocks + footnotes(task_notes(problem) + [f"Note: {split.note}."] * unsaid)


def _group_fields(problem: Problem, node: NodeSummary, branches: Sequence[Branch]) -> list[Field]:
    groups = [branch.group for branch in branches]
    fields = [figures("rows", [f"{group.rows:,}" for group in groups])]
    if problem.weight:
        fields.append(_amounts("weight", [group.weight for group in groups]))
    if len(problem.classes) > MOST_CLASS_FIELDS and problem.by_majority:
        return [*fields, Field("classes", [contents(problem, group, 1) for group in groups])]
    if len(problem.classes) <= MOST_CLASS_FIELDS:
        for at, label in enumerate(problem.classes):
            fields.append(_amounts(str(label), [group.counts[at] for group in groups]))
    if not problem.by_majority:
        outcomes = list(map(problem.outcome, groups))
        text = Scale.of(problem, node, outcomes).text
        fields.append(figures(_outcome_title(problem), map(text, outcomes)))
    return fields


def _amounts(title: str, values: list[float]) -> Field:
    whole = all(float(value).is_integer() for value in values)
    return figures(title, map(amount, values)) if whole else numbers(title, values, 4)


def _chance(explanation: Explanation) -> list[Block]:
    best, target = explanation.best, explanation.ranking.problem.target
    if best.identifier:
        text = " It tells rows apart, so its gain says little about new ones, and trees skip it."
        return [Paragraph(text, lead=f"{best.feature} is an identifier.")]
    if best.significant is None or best.chance is None or not best.branches:
        return []
    often = "under 0.01%" if best.chance < 1e-4 else rate_notation([best.chance])(best.chance)
    split = "the best split" if explanation.chosen else "this"
    text = f" A column unrelated to {target} would do as well as {split} {often} of the time."
    if best.chance > 0.5:  # The figure is a bound, and a loose one up here.
        text = f" A column unrelated to {target} could easily do as well as {split}."
    if not best.significant and best.chance <= 0.05 and explanation.compared > 1:
        text += (
            f" But {explanation.compared:,} columns each get a try, "
            "and the limit of 5% is for all of them together."
        )
    verdict = "beats chance" if best.significant else "is no better than chance"
    return [Paragraph(text, lead=f"{best.feature} {verdict}.")]


def _against_best(explanation: Explanation, working: Working) -> list[Block]:
    best, chosen = explanation.best, explanation.chosen
    if chosen is None or not best.branches:
        return []
    if chosen.share >= best.share - 1e-9:
        return [Paragraph("No split of this column gains more.")]
    less, part = working.text(best.gain - chosen.gain), percent(chosen.gain / best.gain)
    rule = split_text(explanation.ranking.problem, best, working.display.width)
    winner = f"the split {rule} gains {working.text(best.gain)}"
    return [Paragraph(f"That is {less} less than the best, and {part} of it: {winner}.")]


def _curve(explanation: Explanation, display: Display) -> list[Block]:
    if len(explanation.curve) < 2 or not explanation.best.gain:
        return []
    values, gains = zip(*explanation.curve, strict=True)
    top = figure_notation([explanation.best.gain])(explanation.best.gain)
    width = max(min(display.width, 80) - len(top) - 4, 20)
    marked = {"*": explanation.chosen, display.glyph("▲", "^"): explanation.best}
    cuts = {mark: s.branches[0].rule.at_most for mark, s in marked.items() if s and s.branches}
    cuts = {mark: cut for mark, cut in cuts.items() if cut is not None}
    points = sorted(
        [values[0], explanation.greatest or values[-1], values[-1], *cuts.values()], key=_position
    )
    low, high = _position(points[0]), _position(points[-1])

    def place(value: object) -> int:
        return round((_position(value) - low) / ((high - low) or 1) * (width - 1))

    # A gain holds from its value up to the next.
    heights, places = [0.0] * width, list(map(place, values))
    for start, stop, gain in zip(places, [*places[1:], width], gains, strict=True):
        for at in range(start, max(stop, start + 1)):
            heights[at] = max(heights[at], gain / explanation.best.gain)
    # Six digits, as a threshold has, and more where the ends are close.
    digits = max(6, 3 + math.ceil(math.log10(max(-low, high) / (high - low) if high > low else 1)))
    ends = _axis_end(points[0], digits), _axis_end(points[-1], digits)
    marks = {place(cut): mark for mark, cut in cuts.items()}
    drawn = GainPlot(plot(heights, top, ends, marks, display), heights, top, ends, marks)
    key = "".join(f", {mark} {'chosen' if mark == '*' else 'best'}" for mark in cuts)
    return [Together([Paragraph(key, "dim", "Gain by threshold"), drawn])]


def _bins(explanation: Explanation, display: Display) -> list[Block]:
    if not (column := explanation.binned) or len(column.bins) < 2:
        return []
    problem, node = explanation.ranking.problem, explanation.ranking.node
    # Chance has a paragraph of its own.
    title = Paragraph(f": {about(problem, replace(column, significant=None))}", lead="Best bins")
    return [Together([title, *bin_grids(problem, node, [column], display)])]


def _axis_end(value: Threshold | None, digits: int) -> str:
    return threshold_text(float(f"{value:.{digits}g}") if isinstance(value, float) else value)


def _position(value: object) -> float:
    """Halved, so that the widest range is still a float."""
    if isinstance(value, np.datetime64):
        return float((value - np.datetime64(0, "s")) / np.timedelta64(2, "s"))
    return float(value) / 2  # type: ignore[arg-type]


def _cuts(explanation: Explanation) -> list[Block]:
    """Every threshold, or else the runners-up."""
    if not (splits := explanation.thresholds or explanation.runners_up):
        return []
    problem, node = explanation.ranking.problem, explanation.ranking.node
    title = "threshold" if explanation.thresholds else "runners-up"
    sides = [[split.branches[side].group for split in splits] for side in (0, 1)]
    fields = [
        Field(title, [without_name(split.branches[0].rule) for split in splits]),
        figures("rows", [f"{group.rows:,}" for group in sides[0]]),
    ]
    if not problem.by_majority:
        own, others = (list(map(problem.outcome, groups)) for groups in sides)
        text = Scale.of(problem, node, own + others).text
        fields.append(figures(_outcome_title(problem), map(text, own)))
        fields.append(figures("others", map(text, others)))
    fields.append(numbers("impurity", [split.impurity for split in splits], 6))
    fields.append(numbers("gain", [split.gain for split in splits], 6))
    if explanation.thresholds:
        best = [branch.rule.at_most for branch in explanation.best.branches[:1]]
        marks = ["best" * ([split.branches[0].rule.at_most] == best) for split in splits]
        fields.append(Field("", marks, style="bold", gap=1))
    return [Grid(fields)]


def _levels(explanation: Explanation, display: Display) -> list[Block]:
    """The heaviest levels, ordered by the target."""
    problem, node = explanation.ranking.problem, explanation.ranking.node
    # Rates can be compared only if they are of one class.
    single = replace(problem, positive=problem.shown_label(node)) if problem.classes else problem
    count = len(explanation.levels)
    count = count if explanation.lists_all else named_count(count, LEVEL_TABLE_ROWS)
    levels = sorted(
        explanation.levels[:count], key=lambda level: -comparable(single.outcome(level.group))
    )
    outcomes = [single.outcome(level.group) for level in levels]
    fields = _group_fields(problem, node, levels)
    if problem.by_majority:
        fields.append(percentages(_outcome_title(single), outcomes))
    fields.append(bar_field(display.scaled_bars(outcomes, 10)))
    room = display.room_beside(fields, 30)
    names = [shortened(without_name(level.rule).removeprefix("= "), room) for level in levels]
    more = len(explanation.levels) + explanation.unlisted_levels - len(levels)
    rest = [Paragraph(f"and {counted(more, 'smaller level')}", "dim")] * bool(more)
    return [Together([Grid([Field("level", names), *fields]), *rest])]


def _outcome_title(problem: Problem) -> str:
    return f"% {problem.positive}" if problem.classes else "mean"
