"""How nodes, rules and splits are put into words."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from rich.cells import cell_len

from splitcli.render.blocks import Paragraph
from splitcli.render.outcomes import class_rate
from splitcli.results.split import Contrast, Problem, Split
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Rule, level_text, name_text
from splitcli.util.figures import mean_text, rate_notation
from splitcli.util.text import amount, counted, listed, shortened

if TYPE_CHECKING:
    from splitcli.results.bins import ColumnBins

SHORTEST_LEVEL = 12  # A level that must be shortened keeps this many characters.


def contents(problem: Problem, group: NodeSummary, most: int = 3) -> str:
    """The rate of the positive class, or those of the commonest classes, or the mean."""
    if group.mean is not None:
        return f"mean {mean_text(group.mean, problem.criterion.spread(group))}"
    rates = [count / sum(group.counts) for count in group.counts]
    places = [problem.shown_class(group)]
    if problem.by_majority:
        places = [place for place, rate in enumerate(rates) if rate]
        places.sort(key=lambda place: -round(rates[place], 9))
    text = rate_notation((rates[place] for place in places[: most + 1]), precise=True)
    return listed([class_rate(problem, place, text(rates[place])) for place in places], most)


def where_text(problem: Problem) -> str:
    return " and ".join(shortened(condition, 200) for condition in problem.where_as_written)


def headline(problem: Problem, group: NodeSummary, ending: str = "") -> Paragraph:
    where = f" where {where_text(problem)}" if problem.where_as_written else ""
    weight = f" weighing {amount(group.weight)}" if problem.weight else ""
    rows = f"{counted(group.rows, 'row')}{weight}{where}"
    return Paragraph(f": {rows}, {contents(problem, group)}{ending}", lead=problem.target)


def problem_notes(problem: Problem) -> Iterator[str]:
    if problem.too_small:
        yield "The table is too small to judge chance, so this is the textbook answer."
    if problem.numbers_as_classes:
        yield "Whole numbers were taken as classes; --task regression takes them as amounts."
    if problem.weight:
        yield f"{'Rates' if problem.classes else 'Means'} are weighted by {problem.weight}."
    if problem.class_weights:
        weights = zip(problem.classes, problem.class_weights, strict=True)
        shown = listed([f"{label} {weight:.3g}" for label, weight in weights], 4)
        yield f"Class weights ({shown}) count in gains and predictions, but not in rates."
    if rows := problem.rows_without_target:
        yield f"{counted(rows, 'row')} without a target left out."


def task_notes(problem: Problem) -> list[str]:
    return [f"Task: {problem.task}.", *problem_notes(problem)]


def chance_text(chance: float) -> str:
    return "<0.0001" if chance < 0.0001 else f"{chance:.4f}"


def dividers(columns: Sequence["Split | ColumnBins"]) -> list[tuple[int, str]]:
    """Where chance was judged, identifiers stand apart from the columns that failed the test."""
    first_rows: dict[str, int] = {}
    for row, column in enumerate(columns):
        if column.significant is False:
            text = "identifiers, set aside" if column.identifier else "no better than chance"
            first_rows.setdefault(text, row)
    return [(row, text) for text, row in first_rows.items()]


def fitted_rule(rule: Rule, width: int) -> str:
    """With as many of its levels as fit."""
    most = max(min(len(rule.levels or ()), width), 1)
    if cell_len(text := rule.text(most)) <= width:
        return text
    fitting = bisect_right(range(1, most), width, key=lambda count: cell_len(rule.text(count)))
    return rule.text(max(fitting, 1))


def joined_rules(rules: Sequence[Rule], width: int) -> str:
    """For reading, not for --where: brackets show how far an "or missing" reaches."""
    texts = [fitted_rule(rule, width) for rule in rules]
    return " and ".join(f"({t})" if texts[1:] and t.endswith(" or missing") else t for t in texts)


def without_name(rule: Rule) -> str:
    return rule.text().removeprefix(name_text(rule.feature) + " ")


def split_text(problem: Problem, split: Split, width: int) -> str:
    """A split without its feature's name: the branch that stands out, then levels as they fit."""
    first, *others = (branch.rule for branch in Contrast.of(problem, split).branches)
    if first.levels is None or others[0].levels is None:
        return without_name(first)
    if len(others) == 1 and len(first.levels) == 1:
        sign, ending = "!= " if first.others else "= ", " or missing" * first.missing
        room = max(width - len(sign + ending), SHORTEST_LEVEL)
        return sign + shortened(level_text(first.levels[0]), room) + ending

    def further(count: int) -> str:
        # Of two branches, the second goes without saying.
        return f" | +{count:,}" if count and len(others) > 1 else ""

    text = group_text(first, width - len(further(len(others))))
    for number, rule in enumerate(others):
        left = len(others) - number
        room = width - cell_len(text) - len(" | " + further(left - 1))
        if cell_len(group := group_text(rule, room)) > room:
            return text + further(left)
        text += " | " + group
    return text


def group_text(rule: Rule, width: int) -> str:
    """As many levels as fit, the commonest first, and at least one."""
    if not (levels := rule.levels_by_rows):
        return "missing"
    start, ending = "not " * rule.others, ", missing" * rule.missing
    room = width - len(start + ending)
    names = list(map(level_text, levels[: max(room, 1)]))
    endings = [f" +{len(levels) - n:,}" * (n < len(levels)) for n in range(1, len(names) + 1)]
    lengths = accumulate(cell_len(name) + len(", ") for name in names)
    fitting = [at for at, size in enumerate(lengths) if size - len(", ") + len(endings[at]) <= room]
    if not fitting:
        names[0] = shortened(names[0], max(room - len(endings[0]), SHORTEST_LEVEL))
    last = max(fitting, default=0)
    return start + ", ".join(names[: last + 1]) + endings[last] + ending
