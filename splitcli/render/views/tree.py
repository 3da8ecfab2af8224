"""A tree as a drawing, or as a table of leaves, with its footer."""

from collections.abc import Iterator

from rich.cells import cell_len

from splitcli.render.blocks import (
    Block,
    Field,
    Grid,
    Line,
    Outline,
    Paragraph,
    Together,
    figures,
    footnotes,
    percentages,
    plain,
)
from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords
from splitcli.render.phrases import fitted_rule, headline, problem_notes, split_text
from splitcli.render.views.tree_reports import evaluation_blocks, measure_name, pruning_block
from splitcli.trees.model import CHANCE_STOP, Node, TreeModel
from splitcli.util.figures import figure_notation
from splitcli.util.text import counted, listed

INDENT = 4  # of each depth, as rich draws it
NARROWEST_LABEL = 16
NARROWEST_BAR, WIDEST_BAR = 6, 10


def tree_blocks(tree: TreeModel, display: Display) -> list[Block]:
    words = NodeWords(tree)
    blocks: list[Block] = [
        Together([headline(tree.problem, tree.root.group), _outline(words, display)]),
        *footer(words),
    ]
    if tree.pruning:
        blocks.append(pruning_block(tree, tree.pruning, display))
    if display.importance and tree.importance:
        shares = list(tree.importance.values())
        fields = [Field("feature", list(tree.importance)), percentages("importance", shares)]
        width = min(display.room_beside(fields, NARROWEST_BAR), 20)
        blocks.append(Grid([*fields, display.bars(shares, width)]))
    return blocks + (evaluation_blocks(words, tree.test) if tree.test else [])


def leaf_blocks(tree: TreeModel, display: Display) -> list[Block]:
    """For Markdown: the leaves, with the highest rate or prediction first."""
    words, rows = NodeWords(tree), tree.leaf_rows()
    cells = {name: [row[name] for row in rows] for name in rows[0]}
    predictions = map(str if tree.problem.classes else words.scale.text, cells["prediction"])
    fields = [
        Field("rule", cells["rule"]),
        figures("rows", [f"{count:,}" for count in cells["rows"]]),
        Field("prediction", list(predictions), right=not tree.problem.classes),
    ]
    fields += [percentages(name, cells[name]) for name in ("rate", "purity") if name in cells]
    if rows[0].get("lift") is not None:
        fields.append(figures("lift", [f"{lift:,.2f}" for lift in cells["lift"]]))
        fields.append(percentages("captured", cells["captured"]))
    shrunk = footnotes(["Each prediction is a mean shrunk toward its parent's."] * tree.shrunk)
    return [headline(tree.problem, tree.root.group), Grid(fields), *footer(words), *shrunk]


def _outline(words: NodeWords, display: Display) -> Outline:
    tree = words.tree
    if not tree.root.children:
        always = [(f"always {display.glyph('→', '->')} ", "dim")]
        return Outline([[], [[*always, (words.prediction(tree.root), "bold")]]], [[1], []])
    indents = [0] * len(tree.nodes)
    for place, node in enumerate(tree.nodes):
        for child in node.children:
            indents[child] = indents[place] + INDENT

    def labelled(bar_room: int) -> list[list[Line]]:
        return [
            list(_label(words, node, display.width - indent, bar_room, display))
            for node, indent in zip(tree.nodes, indents, strict=True)
        ]

    labels = labelled(NARROWEST_BAR + 1)
    if not _add_bars(words, labels, indents, display):
        labels = labelled(0)
    return Outline(labels, [node.children for node in tree.nodes])


def _add_bars(
    words: NodeWords, labels: list[list[Line]], indents: list[int], display: Display
) -> bool:
    """In one column, and only if every leaf has room: a missing bar would read as zero."""
    leaves = {place: node for place, node in enumerate(words.tree.nodes) if not node.children}
    ends = {place: indents[place] + cell_len(plain(labels[place][-1])) for place in leaves}
    start = max(ends.values()) + 1
    if (width := min(display.width - start, WIDEST_BAR)) < NARROWEST_BAR:
        return False
    bars = display.scaled_bars(list(map(words.outcome, leaves.values())), width)
    for (place, leaf), bar in zip(leaves.items(), bars, strict=True):
        labels[place][-1] += [(" " * (start - ends[place]), ""), (bar, _style(words, leaf))]
    return True


def _style(words: NodeWords, node: Node) -> str:
    return words.scale.style(words.outcome(node), node.group)


def _label(
    words: NodeWords, node: Node, room: int, bar_room: int, display: Display
) -> Iterator[Line]:
    trunk = display.glyph("│", "|").ljust(INDENT) if node.children else " " * INDENT
    if node.rule:
        ending = _ending(words, node, display)
        rest = room - cell_len(plain(ending)) - (0 if node.children else bar_room)
        rule = fitted_rule(node.rule, rest)
        # Where the branches leave no room, more lines would not help.
        if cell_len(rule) <= rest or room < NARROWEST_LABEL:
            yield [(rule, ""), *ending]
        else:
            first, *others = _wrapped(fitted_rule(node.rule, room), room)
            yield [(first, "")]
            yield from ([(trunk, "dim"), (line, "")] for line in others)
            yield [(trunk + ending[0][0].lstrip(": "), "dim"), *ending[1:]]
    if not node.competitors:
        return
    score = figure_notation([node.score, *(split.score for split in node.competitors)])
    yield [(f"{trunk}{node.feature} scores {score(node.score)}", "dim")]
    for split in node.competitors:
        start = f"{trunk}next: {split.feature} {score(split.score)}, "
        yield [(start + split_text(words.problem, split, max(room - cell_len(start), 20)), "dim")]


def _wrapped(text: str, room: int) -> list[str]:
    """At spaces. The lines after the first are indented."""
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if cell_len(f"{lines[-1]} {word}") <= room - INDENT * (len(lines) > 1):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _ending(words: NodeWords, node: Node, display: Display) -> Line:
    problem, contents, style = words.problem, words.contents(node), _style(words, node)
    arrow = (display.glyph(" → ", " -> "), "dim")
    if node.children:
        return [(": ", "dim"), (contents, style)]
    # A textbook's leaf names its class, and one rate does not tell which of many is predicted,
    # nor which is under class weights.
    is_unclear = problem.too_small or len(problem.classes) > 2 or problem.class_weights
    if problem.positive is not None and is_unclear:
        return [(": ", "dim"), (contents, style), arrow, (words.prediction(node), "bold")]
    return [arrow, (contents, f"bold {style}")]


def footer(words: NodeWords, pairs_tried: bool = False) -> list[Block]:
    tree, verdict = words.tree, list[Block]()
    if not tree.root.children and CHANCE_STOP in tree.stopped:
        remedy = "" if pairs_tried else " Two together might: rank --pairs looks for them."
        remedy += " To grow a tree anyway, use --raw or --max-depth."
        verdict.append(Paragraph(remedy, lead="No column beats chance."))
    return verdict + footnotes(_notes(words))


def _training_fit(words: NodeWords) -> str:
    tree, always = words.tree, words.prediction(words.tree.trivial)
    if not tree.root.group.impurity:
        return f"The target is always {always} here, so there is nothing to fit."
    guess = f"{tree.trivial_fit:.3f} for always predicting {always}"
    auc = tree.training_auc if len(tree.problem.classes) == 2 and tree.root.children else None
    ranking = "" if auc is None else f"; AUC {auc:.3f}"
    return f"Training {measure_name(tree)} {tree.fit:z.3f}, against {guess}{ranking}."


def _notes(words: NodeWords) -> Iterator[str]:
    tree, problem = words.tree, words.problem
    size = f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
    yield f"{problem.task.capitalize()} by {problem.criterion}: {size}."
    yield _training_fit(words)
    yield f"Growth stopped: {'; '.join(tree.stopped)}."
    if tree.skipped:
        noun = "identifiers" if tree.skipped[1:] else "an identifier"
        yield f"Skipped as {noun}: {listed(tree.skipped)}."
    if inexact := sum(not node.exact for node in tree.nodes):
        yield f"{counted(inexact, 'grouping')} of levels came from a heuristic."
    yield from problem_notes(problem)
