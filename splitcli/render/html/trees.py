"""A tree: its picture, its leaves, their gains curve, and the nodes that open."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

from splitcli.render.blocks import Paragraph, footnotes
from splitcli.render.display import MOST_ROWS, Display
from splitcli.render.html.outcomes import Outcomes
from splitcli.render.html.parts import Cell, Column, Curve, Opened, Part, Picture, Table, texts
from splitcli.render.outcomes import NodeWords
from splitcli.render.phrases import joined_rules
from splitcli.render.pictures.tree import tree_svg
from splitcli.render.sql import SqlWriter
from splitcli.render.views.tree import footer
from splitcli.render.views.tree_reports import evaluation_blocks, pruning_block
from splitcli.table.rules import ALWAYS, Rule
from splitcli.trees.charts import drawn_branches
from splitcli.trees.model import TreeModel
from splitcli.util.figures import rate_notation
from splitcli.util.text import counted, percent, shortened

MOST_POINTS = 200
RULE_WIDTH, LONGEST_RULE = 50, 400
ROOM_FOR_RULES = 200_000  # characters, which the nodes share; a rule may list thousands of levels


class TreeParts:
    def __init__(
        self, tree: TreeModel, dialect: str = "standard", identifiers: Collection[str] = ()
    ) -> None:
        self.tree, self.words, self.identifiers = tree, NodeWords(tree), identifiers
        self.sql = SqlWriter(dialect, tree.kinds, tree.conventions)
        self.paths, self.listed = dict(tree.paths()), tree.ranked_leaves()[:MOST_ROWS]
        self.drawn = {0, *chain(*drawn_branches(tree).values())}
        self.room = ROOM_FOR_RULES // len({*self.drawn, *self.listed})

    def picture(self, pairs_tried: bool = False) -> list[Part]:
        tree = self.tree
        nodes = [self._opened(at, _path(tree, at)) for at in sorted(self.drawn - set(self.listed))]
        parts: list[Part] = [Picture(tree_svg(tree), nodes)]
        parts += footer(self.words, pairs_tried)
        return parts + ([pruning_block(tree, tree.pruning, Display())] if tree.pruning else [])

    def leaves(self) -> list[Part]:
        tree, problem, every_row = self.tree, self.tree.problem, self.tree.leaf_rows()
        rows, leaves = every_row[:MOST_ROWS], [tree.nodes[place] for place in self.listed]
        outcomes = Outcomes(problem, tree.root.group, (problem.outcome(n.group) for n in leaves))
        rules = [
            Cell(_short(self.paths[place]), opened=self._opened(place, self.paths[place]))
            for place in self.listed
        ]
        columns = [
            texts("#", map(str, range(1, len(rows) + 1)), "figure minor"),
            Column("rule", rules, "rule"),
            texts("rows", (f"{row['rows']:,}" for row in rows)),
            Column(outcomes.title, [outcomes.cell(leaf.group) for leaf in leaves], "figure"),
        ]
        if tree.shrunk or problem.positive is not None:
            style = "figure" if tree.shrunk else "minor"
            columns.append(texts("predicts", map(self.words.prediction, leaves), style))
        notes = ["Open a rule for the whole of it, and its SQL."]
        if unlisted := len(every_row) - len(rows):
            more = counted(unlisted, "more leaf", "more leaves")
            notes.append(f"{more} not shown; tree --format csv gives them all.")
        if problem.by_majority:
            notes.append("For lift and a gains curve, name a class with --positive.")
        if rows[0].get("lift") is None:
            return [Table(columns), *footnotes(notes)]
        captured = [row["captured"] for row in rows]
        columns.append(texts("lift", (f"{row['lift']:,.2f}" for row in rows)))
        columns.append(texts("captured", map(rate_notation(captured), captured), "figure minor"))
        notes.append("Lift: the leaf's rate over the overall rate.")
        notes.append(
            f"Captured: the running share of all with {problem.target} = {problem.positive}."
        )
        gains = _gains(tree, every_row) if tree.root.children else []
        return [Table(columns), *footnotes(notes), *gains]

    def test(self) -> list[Part]:
        if not (test := self.tree.test):
            return []
        confusion = test.confusion and dict(list(test.confusion.items())[:MOST_ROWS])
        notes = [f"Only the first {MOST_ROWS} classes are shown."] * (confusion != test.confusion)
        blocks = evaluation_blocks(self.words, replace(test, confusion=confusion))
        return [*blocks, *footnotes(notes)]

    def _opened(self, place: int, rules: Sequence[Rule]) -> Opened:
        contents = self.words.contents(self.tree.nodes[place])
        if where := " and ".join(self.tree.problem.where_as_written):
            contents += f", among the rows where {shortened(where, 200)}"
        whole = " and ".join(rule.text() for rule in rules) or ALWAYS
        if any(rule.levels and rule.feature in self.identifiers for rule in rules):
            note = "It names an identifier's values, so its SQL is left to tree --format sql."
            return Opened(place, contents, _short(rules), note=note)
        sql = self.sql.comment() + self.sql.case([(rules, 1), ([], 0)]) if rules else ""
        if len(whole + sql) > self.room:
            note = "It is too long for this page; tree --format rules and sql give it whole."
            return Opened(place, contents, _short(rules), note=note)
        return Opened(place, contents, whole, sql)


def _short(rules: Sequence[Rule]) -> str:
    return shortened(joined_rules(rules, RULE_WIDTH), LONGEST_RULE) or ALWAYS


def _path(tree: TreeModel, place: int) -> list[Rule]:
    """Of any node: as a leaf of the tree that has only the branches to it."""
    nodes = {place: replace(tree.nodes[place], children=())}
    for at in reversed(range(place)):
        if min(nodes) in tree.nodes[at].children:
            nodes[at] = replace(tree.nodes[at], children=(min(nodes),))
    pruned = replace(tree, nodes=tuple(nodes.get(at, n) for at, n in enumerate(tree.nodes)))
    return next(pruned.paths())[1]


def _gains(tree: TreeModel, rows: Sequence[dict[str, Any]]) -> list[Part]:
    problem, size = tree.problem, "weight" if tree.problem.weight else "rows"
    positive = f"{problem.target} = {problem.positive}"
    taken = list(accumulate(row[size] for row in rows))
    steps = [(so_far / taken[-1], row["captured"]) for so_far, row in zip(taken, rows, strict=True)]

    def words(step: tuple[float, float]) -> str:
        return f"{percent(step[0])} of the {size} and {percent(step[1])} of all with {positive}"

    above = max(sum(row["lift"] > 1 for row in rows), 1)
    first = f"first {above:,} leaves, whose rates are" if above > 1 else "first leaf, whose rate is"
    text = (
        f" The {first} above average, {'hold' if above > 1 else 'holds'} {words(steps[above - 1])}."
    )
    text += " The dashed line is what picking rows at random would find."
    shown = [*steps[: -1 : -(-len(steps) // MOST_POINTS)], steps[-1]]
    ticks = [(quarter / 4, percent(quarter / 4)) for quarter in range(5)]
    curve = Curve(
        "Gains curve",
        [(0, 0, ""), *((*step, words(step)) for step in shown)],
        f"{size} taken, from the highest rate down",
        f"{shortened(positive, 28)} found",
        ticks,
        ticks,
        diagonal=True,
    )
    return [Paragraph(text, lead="Gains."), curve]
