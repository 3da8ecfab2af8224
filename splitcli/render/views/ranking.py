"""Rankings as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from splitcli.analysis.ranking import Ranking
from splitcli.render.blocks import Block, Field, Grid, figures, footnotes
from splitcli.render.display import Display
from splitcli.render.phrases import headline, split_text, task_note
from splitcli.results.base import Result
from splitcli.results.split import Split
from splitcli.util.text import brief, figure, percent

BAR_WIDTH = 5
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
    return comparison_blocks(comparison, replace(display, width=PAGE_WIDTH))


def comparison_blocks(comparison: Comparison, display: Display) -> list[Block]:
    count, unlisted = display.first_rows(len(comparison.tops[0].features))
    first = comparison.rankings[0].top(count)
    rankings = [first, *comparison.rankings[1:]]
    impurities = {r.problem.criterion.label: figure(r.node.impurity) for r in rankings}
    ending = "".join(f". {name} {value}" for name, value in impurities.items())
    names = [
        Field(" #", _places(first.features), right=True, style="dim"),
        Field("feature", [split.feature for split in first.features], style="bold"),
    ]
    scores = _scores(first, display) if len(rankings) == 1 else _side_by_side(rankings)
    room = display.room_beside(names + scores, 18)
    rules = Field("best split", [_split_cell(split, room) for split in first.features])
    return [
        headline(first.problem, first.node, ending),
        Grid([*names, rules, *scores]),
        *footnotes([*unlisted, *_legend(rankings)]),
    ]


def _places(splits: Sequence[Split]) -> list[str]:
    return [("=" if split.tied else "") + str(place) for place, split in enumerate(splits, 1)]


def _split_cell(split: Split, width: int) -> str:
    if split.identifier or not split.branches:
        return f"({split.note})"
    marks = ("" if split.exact else " ~") + (" (row counter)" if split.row_counter else "")
    return split_text(split, width - len(marks)) + marks


def _is_corrected(split: Split) -> bool:
    return split.score != split.gain


def _scores(ranking: Ranking, display: Display) -> list[Field]:
    splits = ranking.features
    fields = [
        figures("impurity", [brief(split.impurity) for split in splits]),
        figures("gain", [brief(split.gain) for split in splits]),
    ]
    if any(map(_is_corrected, splits)):
        title = "ratio" if ranking.problem.criterion.is_ratio else "score"
        fields.append(figures(title, [brief(split.score) for split in splits]))
    scores = [0 if split.identifier else split.score for split in splits]
    best = max(scores) or 1
    shares = figures("share", [percent(split.share) for split in splits])
    return [*fields, shares, display.bars((score / best for score in scores), BAR_WIDTH)]


def _side_by_side(rankings: Sequence[Ranking]) -> list[Field]:
    fields = []
    for ranking in rankings:
        found = {
            s.feature: (s, p)
            for s, p in zip(ranking.features, _places(ranking.features), strict=True)
        }
        pairs = [found[split.feature] for split in rankings[0].features]
        fields.append(figures(ranking.problem.criterion.name, [brief(s.score) for s, _ in pairs]))
        if ranking is not rankings[0]:
            fields.append(Field("#", [place for _, place in pairs], right=True, style="dim", gap=1))
    return fields


def _legend(rankings: Sequence[Ranking]) -> Iterator[str]:
    problem, splits = rankings[0].problem, rankings[0].features
    yield task_note(problem)
    if len(rankings) > 1:
        yield f"Each criterion's score and rank; the splits shown are by {problem.criterion}."
    if problem.criterion.is_ratio:
        yield (
            "Ratio: the gain, corrected for chance, over the entropy of the branch sizes. "
            "Columns whose corrected gain is below the mean rank after the others."
        )
    elif any(map(_is_corrected, splits)):
        yield "Score: the gain, less what a column of so many levels gains by chance."
    if any(split.tied for split in splits):
        yield "= marks tied columns, which go by name."
    if not all(split.exact or split.identifier for split in splits):
        yield "~ marks a grouping found by a heuristic; a better one may exist."
