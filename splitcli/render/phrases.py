"""How nodes, rules and splits are put into words."""

from bisect import bisect_right

from rich.cells import cell_len

from splitcli.render.blocks import Paragraph
from splitcli.results.split import Problem, Split
from splitcli.search.params import MULTIWAY_LEVELS
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Rule, level_text, name_text
from splitcli.util.text import amount, counted, listed, measurement, shortened

SHORTEST_LEVEL = 16  # A level that must be shortened keeps this many characters.


def contents(problem: Problem, group: NodeSummary, variance: float, most: int = 4) -> str:
    """The commonest classes with their counts, or the mean."""
    if group.mean is not None:
        return f"mean {measurement(group.mean, variance)}"
    pairs = sorted(
        zip(problem.classes, group.counts, strict=True), key=lambda pair: -round(pair[1], 9)
    )
    wordy = all(isinstance(label, str) and not label[-1:].isdigit() for label in problem.classes)
    joint = " " if wordy else ": "
    return listed([f"{c}{joint}{amount(n)}" for c, n in pairs if n], most)


def headline(problem: Problem, group: NodeSummary, ending: str = "") -> Paragraph:
    conditions = [shortened(condition, 200) for condition in problem.where_as_written]
    where = " where " + " and ".join(conditions) if conditions else ""
    weight = f" weighing {amount(group.weight)}" if problem.weight else ""
    rows = f"{counted(group.rows, 'row')}{weight}{where}"
    held = contents(problem, group, group.impurity)
    return Paragraph(f": {rows}, {held}{ending}", lead=problem.target)


def left_out(problem: Problem) -> list[str]:
    rows = problem.rows_without_target
    return [f"{counted(rows, 'row')} without a target left out."] if rows else []


def task_note(problem: Problem) -> str:
    return " ".join([f"Task: {problem.task}.", *left_out(problem)])


def fitted_rule(rule: Rule, width: int) -> str:
    """With as many of its levels as fit."""
    most = max(min(len(rule.levels or ()), width), 1)
    if cell_len(text := rule.text(most)) <= width:
        return text
    fitting = bisect_right(range(1, most), width, key=lambda count: cell_len(rule.text(count)))
    return rule.text(max(fitting, 1))


def without_name(rule: Rule) -> str:
    return rule.text().removeprefix(name_text(rule.feature) + " ")


def split_text(split: Split, width: int) -> str:
    """A split without its feature's name. For a cut, the side that has the missing rows."""
    rules = [branch.rule for branch in split.branches]
    if rules[0].levels is None:
        if rules[1].levels == ():
            return "filled | missing"
        return without_name(rules[1] if rules[1].missing else rules[0])
    shown = rules[: max(width // len("a | "), MULTIWAY_LEVELS + 1)]
    names = [list(map(level_text, (rule.levels or ())[:width])) for rule in shown]
    share = max(width // len(rules) - len(" | "), SHORTEST_LEVEL)
    for most in (width, 48, 24, 12, 6, 4, 3, 2, 1, 0):
        groups = [_group_text(r, own, most, share) for r, own in zip(shown, names, strict=True)]
        text = " | ".join(groups)
        if cell_len(text) <= width and len(groups) == len(rules):
            return text
    if len(rules) <= MULTIWAY_LEVELS + 1:
        return text
    while len(groups) > 1 and cell_len(" | ".join(groups)) + 14 > width:
        groups.pop()
    return " | ".join(groups) + f" | ... {len(rules) - len(groups):,} more"


def _group_text(rule: Rule, names: list[str], most: int, share: int) -> str:
    """With `most` at 0, several levels are only counted, and one is cut down to `share`."""
    if rule.others:
        return "the rest"
    levels = rule.levels or ()
    count = len(levels) + rule.missing
    if count > 1 and not most:
        return f"{count:,} levels"
    names = names[:most] if most else [shortened(name, share) for name in names]
    more = f" +{len(levels) - len(names):,}" if len(levels) > len(names) else ""
    return ", ".join(filter(None, [", ".join(names) + more, "missing" * rule.missing]))
