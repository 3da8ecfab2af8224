"""A report's sections, in the order that they are read; and the parts of any other result."""

from dataclasses import replace

from splitcli.analysis.bins import Binning
from splitcli.analysis.ranking import Ranking
from splitcli.checks.report import Report
from splitcli.overview.model import Overview
from splitcli.overview.privacy import withheld
from splitcli.render.blocks import Paragraph, Together, footnotes
from splitcli.render.display import Display
from splitcli.render.html.columns import bins_parts, pairs_parts, ranking_parts
from splitcli.render.html.parts import Cards, Panel, Part, Section
from splitcli.render.html.trees import TreeParts
from splitcli.render.phrases import headline
from splitcli.render.views import blocks_of
from splitcli.render.views.inspection import reading_paragraphs
from splitcli.render.views.overview import Command, finding_blocks, leaking, warning_blocks
from splitcli.render.views.report import verdicts_of
from splitcli.results.base import Result
from splitcli.trees.model import TreeModel
from splitcli.util.text import counted, listed

MOST_LISTED = 30  # of findings, and of notes
_DISPLAY = Display(width=100)


def sections_of(overview: Overview, dialect: str = "standard") -> list[Section]:
    overview = withheld(overview)
    ranking, hidden = overview.ranking, overview.identifiers
    tree = TreeParts(overview.tree, dialect, hidden)
    warning = [Panel([block], style="alert") for block in warning_blocks(overview)]
    caution = footnotes(["These are links in the data. They do not show what causes what."])
    sections = [
        Section("found", "What was found", [*warning, *finding_blocks(overview), *caution]),
        Section("ranking", "Ranking", ranking_parts(ranking, leaking(overview), hidden)),
        Section("bins", "Leading columns", bins_parts(overview.bins, hidden, brief=True)),
        Section("tree", "Tree", tree.picture(pairs_tried=True)),
        Section("leaves", "Leaves", tree.leaves()),
        Section("test", "Held-out rows", tree.test()),
        Section("pairs", "Pairs", _pairs(ranking)),
        Section("leaks", "Leaks", _leaks(overview.check)),
        Section("reading", "How this was made", _reading(overview)),
    ]
    return [section for section in sections if section.parts]


def parts_of(result: Result) -> list[Part]:
    match result:
        case Ranking():
            return [headline(result.problem, result.node), *ranking_parts(result), *_pairs(result)]
        case Binning():
            return [headline(result.problem, result.node), *bins_parts(result)]
        case TreeModel():
            tree = TreeParts(result)
            return [*tree.picture(), *tree.leaves(), *tree.test()]
        case Report():
            return [
                *_findings(result),
                *footnotes(result.remarks),
                Paragraph("", lead=result.summary),
            ]
    return list(blocks_of(result, _DISPLAY))


def _pairs(ranking: Ranking) -> list[Part]:
    return pairs_parts(ranking.problem, ranking.node, ranking.pairs) if ranking.pairs else []


def _leaks(check: Report | None) -> list[Part]:
    if check is None:
        return [Paragraph("The table has too few rows to look for leaks.")]
    text = f" None of {counted(len(check.columns), 'column')} gives {check.target} away."
    return _findings(check) or [Paragraph(text, lead="No leak was found.")]


def _findings(check: Report) -> list[Part]:
    verdicts, panels = verdicts_of(check), list[Panel]()
    for verdict, finding in verdicts[:MOST_LISTED]:
        lines = [Paragraph(f": {finding.message}.", lead=finding.subject)]
        lines += [Paragraph(line, "dim") for line in finding.evidence]
        lines += [Paragraph(f"{finding.remedy}.")] * (verdict != "ALLOW")
        style = {"FAIL": "alert", "WARN": "alert mild"}.get(verdict, "card")
        panels.append(Panel([Together(lines)], about=f"{verdict} {finding.check}", style=style))
    return [Cards(panels), *_unlisted(len(verdicts), "finding")] if panels else []


def _unlisted(count: int, noun: str) -> list[Part]:
    note = f"{counted(count - MOST_LISTED, f'more {noun}')} not shown."
    return list(footnotes([note] * (count > MOST_LISTED)))


def _reading(overview: Overview) -> list[Part]:
    ranking, recipe = overview.ranking, overview.recipe
    rows = ranking.node.rows if overview.check is None else overview.check.rows
    *files, size = reading_paragraphs(overview.reading, rows, len(recipe.columns))
    notes = [*overview.notes, *(() if overview.check is None else overview.check.remarks)]
    parts: list[Part] = [Together([*files[:MOST_LISTED], replace(size, lead="Used: ")])]
    parts += [*footnotes(notes[:MOST_LISTED]), *_unlisted(len(notes), "note")]
    if names := sorted(overview.identifiers):
        text = f"The values of {listed(names)} could name single rows, and are left out."
        parts.append(Paragraph(text + " A rule that needs them has numbers instead, such as #1."))
    piped = ", with the same table on standard input" * ("-" in recipe.files)
    return [*parts, Paragraph(f"To make this report again{piped}:"), Command.of(recipe)]
