"""Rankings as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rich.cells import cell_len

from splitcli.analysis.ranking import Ranking
from splitcli.render.blocks import (
    Block,
    Field,
    Grid,
    Line,
    Paragraph,
    figures,
    footnotes,
    numbers,
    percentages,
)
from splitcli.render.display import Display
from splitcli.render.outcomes import Scale, majority_title
from splitcli.render.phrases import chance_text, dividers, headline, split_text, task_notes
from splitcli.results.base import Result
from splitcli.results.split import Contrast, Problem, Split
from splitcli.table.columns import Kind
from splitcli.util.text import figure, shortened

BAR_WIDTH = 5
LONGEST_CLASS = 16
# The room for splits: the least, and what they keep before a bar or the chance is added.
NARROWEST_SPLIT, BEFORE_BAR, BEFORE_CHANCE = 12, 20, 50
PAGE_WIDTH = 160


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A whole ranking for each criterion, of which the first sets the order."""

    rankings: Sequence[Ranking]
    top: int | None = None

    @property
    def tops(self) -> list[Ranking]:
        return [ranking.top(self.top) for ranking in self.rankings]

    def to_dict(self) -> dict[str, Any]:
        first, *others = (ranking.to_dict() for ranking in self.tops)
        return first | ({"compared": others} if others else {})


def ranking_blocks(ranking: Ranking, display: Display) -> list[Block]:
    return comparison_blocks(Comparison([ranking]), display)


def page_blocks(comparison: Comparison, display: Display) -> list[Block]:
    """For Markdown, whose pages have more room than most terminals."""
    return comparison_blocks(comparison, replace(display, width=PAGE_WIDTH), page=True)


def comparison_blocks(comparison: Comparison, display: Display, page: bool = False) -> list[Block]:
    count, unlisted = display.first_rows(len(comparison.tops[0].features))
    first = comparison.rankings[0].top(count)
    rankings = [first, *comparison.rankings[1:]]
    impurities = {r.problem.criterion.label: figure(r.node.impurity) for r in rankings}
    ending = "".join(f". {name} {value}" for name, value in impurities.items())
    names = [
        Field(" #", places(first.features), right=True, style="dim"),
        Field("feature", [split.feature for split in first.features], style="bold"),
    ]
    *fields, others = _contrasts(first)
    if len(rankings) == 1:
        fields = _with_extras(first, names, [*fields, others, *_scores(first)], display)
    else:
        fields += _side_by_side(rankings)
    room = display.room_beside(names + fields, 0)
    rules = _rules(first, room)
    if room < max(rules.least, NARROWEST_SPLIT):
        rules = _rules(first, display.room_beside(names, NARROWEST_SPLIT))
    beaten = any(split.significant is not False for split in first.features)
    verdict = [] if beaten else [Paragraph("", lead="No column beats chance.")]
    blocks = [
        headline(first.problem, first.node, ending),
        Grid([*names, rules, *fields], dividers(first.features), heading=len(names) + 1),
        *verdict,
        *footnotes([*unlisted, *legend(rankings)]),
    ]
    if first.pairs:
        from splitcli.render.views.pairs import pair_blocks

        blocks += pair_blocks(first.problem, first.node, first.pairs, display, page)
    return blocks


def places(splits: Sequence[Split]) -> list[str]:
    return [("=" if split.tied else "") + str(place) for place, split in enumerate(splits, 1)]


def _rules(ranking: Ranking, width: int) -> Field:
    """Levels are fitted to the width, so they never wrap."""
    cells = [_split_cell(ranking.problem, split, width) for split in ranking.features]
    pairs = zip(cells, ranking.features, strict=True)
    fitted = [cell for cell, s in pairs if s.has_rule and s.kind is Kind.CATEGORICAL]
    return Field("best split", cells, least=max(map(cell_len, fitted), default=0))


def _split_cell(problem: Problem, split: Split, width: int) -> str:
    if not split.has_rule:
        return f"({split.note})"
    marks = ("" if split.exact else " ~") + (" (row counter)" if split.row_counter else "")
    return split_text(problem, split, width - len(marks)) + marks


def _contrasts(ranking: Ranking) -> list[Field]:
    """The rows and the rate or mean of the branch that is named first, and that of the others."""
    problem = ranking.problem
    found = [Contrast.of(problem, s) if s.has_rule else None for s in ranking.features]
    outcomes = (value for one in found if one for value in (one.outcome, one.others))
    scale = Scale.of(problem, ranking.node, outcomes)

    def cells(contrast: Contrast) -> tuple[str | Line, ...]:
        group = contrast.branches[0].group
        label = str(problem.shown_label(group)) if problem.by_majority else ""
        sides = (contrast.outcome, contrast.others)
        shown = ([(scale.text(value), scale.style(value, group))] for value in sides)
        return f"{group.rows:,}", shortened(label, LONGEST_CLASS), *shown

    rows, labels, own, others = zip(*(cells(c) if c else [""] * 4 for c in found), strict=True)
    return [
        Field("rows", rows, right=True),
        *[Field(majority_title(problem), labels)] * problem.by_majority,
        Field(_outcome_title(problem), own, right=True),
        Field("others", others, right=True),
    ]


def _outcome_title(problem: Problem) -> str:
    """The positive class, where that is a short word."""
    label = str(problem.positive)
    if problem.positive is not None and len(label) <= len("others") and label.isalpha():
        return label
    return "rate" if problem.classes else "mean"


def is_corrected(split: Split) -> bool:
    return split.score != split.gain and not split.identifier


def _scores(ranking: Ranking) -> list[Field]:
    splits = ranking.features
    fields = [numbers("gain", [split.gain for split in splits])]
    if any(map(is_corrected, splits)):
        title = "ratio" if ranking.problem.criterion.is_ratio else "score"
        fields.append(numbers(title, [split.score for split in splits]))
    return [*fields, percentages("share", [split.share for split in splits])]


def _with_extras(
    ranking: Ranking, names: list[Field], fields: list[Field], display: Display
) -> list[Field]:
    """Add the bar, the chance and the impurity, as far as the splits can spare the room."""
    problem, splits = ranking.problem, ranking.features
    longest = max(cell_len(_split_cell(problem, split, display.width)) for split in splits)
    longest = max(longest, NARROWEST_SPLIT)
    scores = [0 if split.identifier else split.score for split in splits]
    best = max(scores) or 1
    extras = [(display.bars((score / best for score in scores), BAR_WIDTH), BEFORE_BAR)]
    if any(split.significant is not None for split in splits):
        chances = [
            "" if s.chance is None or s.identifier else chance_text(s.chance) for s in splits
        ]
        extras.append((figures("chance", chances), BEFORE_CHANCE))
    extras.append((numbers("impurity", [split.impurity for split in splits]), longest))
    added: list[Field] = []
    for extra, kept in extras:
        if display.room_beside([*names, *fields, *added, extra], 0) < min(longest, kept):
            break
        added.append(extra)
    bar, chance, impurity = ([f for f in added if f.title == t] for t in ("", "chance", "impurity"))
    before = [field.title for field in fields].index("gain")
    return [*fields[:before], *impurity, *fields[before:], *bar, *chance]


def _side_by_side(rankings: Sequence[Ranking]) -> list[Field]:
    fields = []
    for ranking in rankings:
        found = {
            s.feature: (s, p)
            for s, p in zip(ranking.features, places(ranking.features), strict=True)
        }
        pairs = [found[split.feature] for split in rankings[0].features]
        fields.append(numbers(ranking.problem.criterion.name, [s.score for s, _ in pairs]))
        if ranking is not rankings[0]:
            fields.append(Field("#", [place for _, place in pairs], right=True, style="dim", gap=1))
    return fields


def legend(rankings: Sequence[Ranking]) -> Iterator[str]:
    problem, splits = rankings[0].problem, rankings[0].features
    yield from task_notes(problem)
    if any(split.has_rule for split in splits):
        what = "rate" if problem.classes else "mean"
        what += "" if problem.positive is None else f" of {problem.positive}"
        others = "; others, for the rest" * (len(rankings) == 1)
        yield f"Rows and {what} are for the branch named first{others}."
    if len(rankings) > 1:
        yield f"Each criterion's score and rank; the rest is by {problem.criterion}."
    if problem.criterion.is_ratio:
        yield (
            "Ratio: the gain, corrected for chance, over the entropy of the branch sizes. "
            "Columns whose corrected gain is below the mean rank after the others."
        )
    elif any(map(is_corrected, splits)):
        yield "Score: the gain, less what a column of so many levels gains by chance."
    if any(split.tied for split in splits):
        yield "= marks tied columns, which go by name."
    if not all(split.exact or split.identifier for split in splits):
        yield "~ marks a grouping found by a heuristic; a better one may exist."
