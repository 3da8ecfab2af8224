"""One split, worked out step by step."""

from collections.abc import Iterator, Sequence

import numpy as np

from splitcli.analysis.explanation import Explanation
from splitcli.criteria.entropy import entropy_formula
from splitcli.render.blocks import (
    Block,
    Drawing,
    Field,
    Grid,
    Paragraph,
    Together,
    figures,
    footnotes,
)
from splitcli.render.display import Display
from splitcli.render.phrases import (
    contents,
    fitted_rule,
    headline,
    split_text,
    task_note,
    without_name,
)
from splitcli.render.plot import plot
from splitcli.results.split import Branch, Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import threshold_text
from splitcli.util.text import amount, counted, figure, measurement, percent, shortened

MOST_BRANCHES = 12
LEVEL_TABLE_ROWS = 20
MOST_CLASS_FIELDS = 4


def explanation_blocks(explanation: Explanation, display: Display) -> list[Block]:
    problem, node, split = explanation.ranking.problem, explanation.ranking.node, explanation.split
    ending = f". {problem.criterion.label} {figure(node.impurity)}"
    blocks: list[Block] = [headline(problem, node, ending)]
    if split.branches:
        title = f"{'Chosen' if explanation.chosen else 'Best'} split of {split.feature}"
        shown = split.branches[:MOST_BRANCHES]
        fields = _group_fields(problem, node, shown)
        names = [fitted_rule(branch.rule, display.room_beside(fields, 36)) for branch in shown]
        blocks += [Paragraph("", lead=title), Grid([Field("branch", names), *fields])]
        steps = _working(explanation, names, display)
        blocks.append(Together([Paragraph(f": {text}", lead=name) for name, text in steps]))
    else:
        blocks.append(Paragraph(f" cannot split: {split.note}.", lead=split.feature))
    blocks += _against_best(explanation, display) + _curve(explanation, display)
    blocks += _runners_up(explanation)
    if explanation.levels and len(explanation.levels) > len(split.branches):
        blocks += _levels(explanation, display)
    notes = [task_note(problem)] + [f"Note: {split.note}."] * bool(split.note and split.branches)
    return blocks + footnotes(notes)


def _group_fields(problem: Problem, node: NodeSummary, branches: Sequence[Branch]) -> list[Field]:
    groups = [branch.group for branch in branches]
    fields = [figures("rows", [f"{group.rows:,}" for group in groups])]
    if problem.weight:
        fields.append(figures("weight", [amount(group.weight) for group in groups]))
    if not problem.classes:
        fields.append(figures("mean", [measurement(g.mean or 0, node.impurity) for g in groups]))
    elif len(problem.classes) > MOST_CLASS_FIELDS:
        fields.append(Field("classes", [contents(problem, group, 0, 2) for group in groups]))
    else:
        for at, label in enumerate(problem.classes):
            fields.append(figures(str(label), [amount(g.counts[at]) for g in groups]))
    return [*fields, figures("impurity", [figure(group.impurity) for group in groups])]


def _working(
    explanation: Explanation, names: list[str], display: Display
) -> Iterator[tuple[str, str]]:
    """Each step's name, and its arithmetic."""
    problem, node, split = explanation.ranking.problem, explanation.ranking.node, explanation.split
    groups, times = [branch.group for branch in split.branches], display.glyph("×", "*")
    for name, group in [("before", node), *zip(names, groups, strict=False)]:
        working = display.formula(problem.criterion.formula(group, node.impurity))
        yield name, f"{working} = {figure(group.impurity)}"
    terms = [
        f"{amount(group.weight)}/{amount(node.weight)} {times} {figure(group.impurity)}"
        for group in groups[: len(names)]
    ]
    terms += [f"... {len(groups) - len(names):,} more"] * (len(names) < len(groups))
    yield "after", f"{' + '.join(terms)} = {figure(split.impurity)}"
    gain = f"{figure(node.impurity)} - {figure(split.impurity)} = {figure(split.gain)}"
    yield "gain", f"{gain}, a share of {percent(split.share)}"
    if problem.criterion.is_ratio:
        sizes = split.split_information
        working = display.formula(entropy_formula([group.weight for group in groups]))
        yield "entropy of the branch sizes", f"{working} = {figure(sizes)}"
        yield "gain ratio", f"{figure(split.gain)} / {figure(sizes)} = {figure(split.gain / sizes)}"
    if split.corrected_share < split.share * (1 - 1e-6):
        yield "score", f"{figure(split.score)}, once corrected for chance"


def _against_best(explanation: Explanation, display: Display) -> list[Block]:
    best, chosen = explanation.best, explanation.chosen
    if chosen is None or not best.branches:
        return []
    if chosen.share >= best.share - 1e-9:
        return [Paragraph("No split of this column gains more.")]
    less, part = figure(best.gain - chosen.gain), percent(chosen.gain / best.gain)
    winner = f"the split {split_text(best, display.width)} gains {figure(best.gain)}"
    return [Paragraph(f"That is {less} less than the best, and {part} of it: {winner}.")]


def _curve(explanation: Explanation, display: Display) -> list[Block]:
    if len(explanation.curve) < 2 or not explanation.best.gain:
        return []
    values, gains = zip(*explanation.curve, strict=True)
    top = figure(explanation.best.gain)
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
    ends = threshold_text(points[0]), threshold_text(points[-1])
    drawn = plot(heights, top, ends, {place(cut): mark for mark, cut in cuts.items()}, display)
    key = "".join(f", {mark} {'chosen' if mark == '*' else 'best'}" for mark in cuts)
    return [Together([Paragraph(key, "dim", "Gain by threshold"), Drawing(drawn)])]


def _position(value: object) -> float:
    """Halved, so that the widest range is still a float."""
    if isinstance(value, np.datetime64):
        return float((value - np.datetime64(0, "s")) / np.timedelta64(2, "s"))
    return float(value) / 2  # type: ignore[arg-type]


def _runners_up(explanation: Explanation) -> list[Block]:
    if not (splits := explanation.runners_up):
        return []
    sizes = [" | ".join(f"{branch.group.rows:,}" for branch in split.branches) for split in splits]
    fields = [
        Field("runners-up", [without_name(split.branches[0].rule) for split in splits]),
        figures("rows", sizes),
        figures("impurity", [figure(split.impurity) for split in splits]),
        figures("gain", [figure(split.gain) for split in splits]),
    ]
    return [Grid(fields)]


def _levels(explanation: Explanation, display: Display) -> list[Block]:
    """The heaviest levels, ordered by the target."""
    problem, node = explanation.ranking.problem, explanation.ranking.node
    label = 1 if len(problem.classes) == 2 else node.majority if problem.classes else 0

    def height(level: Branch) -> float:
        group = level.group
        return group.counts[label] / group.weight if group.mean is None else group.mean

    levels = sorted(
        explanation.levels[:LEVEL_TABLE_ROWS], key=lambda level: -round(height(level), 10)
    )
    heights = list(map(height, levels))
    low, high = (0.0, 1.0) if problem.classes else (min(0, *heights), max(0, *heights))
    fields = _group_fields(problem, node, levels)[:-1]
    if problem.classes:
        fields.append(figures(f"% {problem.classes[label]}", map(percent, heights)))
    fields.append(display.bars(((value - low) / ((high - low) or 1) for value in heights), 10))
    room = display.room_beside(fields, 30)
    names = [shortened(without_name(level.rule).removeprefix("= "), room) for level in levels]
    more = len(explanation.levels) + explanation.unlisted_levels - len(levels)
    rest = [Paragraph(f"and {counted(more, 'smaller level')}", "dim")] * bool(more)
    return [Together([Grid([Field("level", names), *fields]), *rest])]
