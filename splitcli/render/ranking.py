"""Rankings as a table or CSV."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from splitcli.analysis.ranking import Ranking
from splitcli.render.blocks import Block, Field, Grid, Screen, footnotes
from splitcli.render.escapes import csv_line
from splitcli.render.phrases import headline, left_out, split_text
from splitcli.results.split import Split
from splitcli.util.text import brief, figure, percent, printable

BAR_WIDTH = 5


def ranking_blocks(rankings: Sequence[Ranking], screen: Screen) -> list[Block]:
    """With several rankings, the first sets the order."""
    first = rankings[0]
    impurities = {r.problem.criterion.label: figure(r.node.impurity) for r in rankings}
    ending = "".join(f". {name} {value}" for name, value in impurities.items())
    splits = first.features
    names = [
        Field(" #", _places(splits), True, "dim"),
        Field("feature", [s.feature for s in splits], style="bold", folds=True),
    ]
    figures = _figures(first, screen) if len(rankings) == 1 else _side_by_side(rankings)
    used = sum(field.width + len(field.gap) for field in names + figures)
    room = max(screen.width - used, 18)
    rules = Field("best split", [_split_cell(split, room) for split in splits])
    return [
        headline(first.problem, first.node, ending),
        Grid([*names, rules, *figures]),
        *footnotes(_legend(rankings)),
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


def _figures(ranking: Ranking, screen: Screen) -> list[Field]:
    splits = ranking.features
    fields = [
        Field("impurity", [brief(split.impurity) for split in splits], True),
        Field("gain", [brief(split.gain) for split in splits], True),
    ]
    if any(map(_is_corrected, splits)):
        title = "ratio" if ranking.problem.criterion.is_ratio else "score"
        fields.append(Field(title, [brief(split.score) for split in splits], True))
    scores = [0 if split.identifier else split.score for split in splits]
    best = max(scores) or 1
    bars = [screen.bar(score / best, BAR_WIDTH) for score in scores]
    shares = Field("share", [percent(split.share) for split in splits], True)
    return [*fields, shares, Field("", bars, style="cyan", gap=" ")]


def _side_by_side(rankings: Sequence[Ranking]) -> list[Field]:
    fields = []
    for ranking in rankings:
        found = {
            s.feature: (s, p)
            for s, p in zip(ranking.features, _places(ranking.features), strict=True)
        }
        pairs = [found[split.feature] for split in rankings[0].features]
        fields.append(
            Field(ranking.problem.criterion.name, [brief(s.score) for s, _ in pairs], True)
        )
        if ranking is not rankings[0]:
            fields.append(Field("#", [place for _, place in pairs], True, "dim", " "))
    return fields


def _legend(rankings: Sequence[Ranking]) -> Iterator[str]:
    problem, splits = rankings[0].problem, rankings[0].features
    yield " ".join([f"Task: {problem.task}.", *left_out(problem)])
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


def ranking_csv(rankings: Sequence[Ranking]) -> Iterator[str]:
    for ranking in rankings:
        for place, row in enumerate(ranking.rows()):
            if ranking is rankings[0] and not place:
                yield csv_line([*row, "criterion"])
            cells = (printable(cell) if isinstance(cell, str) else cell for cell in row.values())
            yield csv_line([*cells, ranking.problem.criterion.name])
