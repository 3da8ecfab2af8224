"""A tree as a drawing, with its footer and its reports."""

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
    plain,
)
from splitcli.render.display import Display
from splitcli.render.phrases import fitted_rule, headline, left_out, split_text
from splitcli.trees.model import Evaluation, Node, Pruning, TreeModel
from splitcli.util.text import amount, counted, figure, listed, measurement, percent

INDENT = 4  # of each depth, as rich draws it
CURVE_ROWS = 12
CONFUSION_CLASSES = 8


def prediction_text(tree: TreeModel, node: Node) -> str:
    if tree.problem.classes:
        return str(node.prediction)
    return measurement(float(node.prediction), tree.root.group.impurity)


def support_text(tree: TreeModel, node: Node) -> str:
    group = node.group
    if node.children or not tree.problem.classes:
        return counted(group.rows, "row")
    if tree.problem.weight:
        return (
            f"{percent(max(group.counts) / group.weight)} by weight, {counted(group.rows, 'row')}"
        )
    return f"{amount(max(group.counts))} of {group.rows:,}"


def tree_blocks(tree: TreeModel, display: Display) -> list[Block]:
    drawing = Together([headline(tree.problem, tree.root.group), _outline(tree, display)])
    blocks = [drawing, *footnotes(_footer(tree))]
    if tree.pruning:
        blocks.append(_pruning(tree, tree.pruning, display))
    if display.importance and tree.importance:
        names, shares = Field("feature", list(tree.importance)), tree.importance.values()
        blocks.append(
            Grid([names, figures("importance", map(percent, shares)), display.bars(shares, 20)])
        )
    return blocks + (_test(tree, tree.test) if tree.test else [])


def _outline(tree: TreeModel, display: Display) -> Outline:
    if not tree.root.children:
        said = (prediction_text(tree, tree.root), "bold green")
        always = [(f"always {display.glyph('→', '->')} ", "dim"), said]
        return Outline(labels=[[], [always]], children=[[1], []])
    rooms, labels = [display.width] * len(tree.nodes), []
    for place, node in enumerate(tree.nodes):
        labels.append(list(_label(tree, node, rooms[place], display)))
        for child in node.children:
            rooms[child] = rooms[place] - INDENT
    return Outline(labels, [node.children for node in tree.nodes])


def _label(tree: TreeModel, node: Node, room: int, display: Display) -> Iterator[Line]:
    if node.rule:
        said, support = prediction_text(tree, node), f" ({support_text(tree, node)})"
        if node.children:
            ending = [(f"{support} {'mostly' if tree.problem.classes else 'mean'} {said}", "dim")]
        else:
            ending = [(display.glyph(" → ", " -> "), "dim"), (said, "bold green"), (support, "dim")]
        yield [(fitted_rule(node.rule, room - cell_len(plain(ending))), ""), *ending]
    trunk = display.glyph("│", "|").ljust(INDENT)
    if node.competitors:
        yield [(f"{trunk}{node.feature} scores {figure(node.score)}", "dim")]
    for split in node.competitors:
        start = f"{trunk}next: {split.feature} {figure(split.score)}, "
        yield [(start + split_text(split, max(room - cell_len(start), 20)), "dim")]


def _measure_name(tree: TreeModel) -> str:
    return "accuracy" if tree.problem.classes else "R2"


def _footer(tree: TreeModel) -> Iterator[str]:
    size = f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
    method = f"{tree.problem.task.capitalize()} by {tree.problem.criterion}"
    yield f"{method}: {size}, training {_measure_name(tree)} {tree.fit:.3f}."
    yield f"Growth stopped: {'; '.join(tree.stopped)}."
    if tree.skipped:
        noun = "identifiers" if tree.skipped[1:] else "an identifier"
        yield f"Skipped as {noun}: {listed(tree.skipped)}."
    if inexact := sum(not node.exact for node in tree.nodes):
        yield f"{counted(inexact, 'grouping')} of levels came from a heuristic."
    yield from left_out(tree.problem)


def _pruning(tree: TreeModel, pruning: Pruning, display: Display) -> Block:
    step = -(-len(pruning.curve) // CURVE_ROWS)
    points = sorted(
        {*pruning.curve[::step], pruning.curve[-1], pruning.chosen}, key=lambda p: p.leaves
    )
    low, high = min(p.score for p in points), max(p.score for p in points)
    bars = [display.bar(0.05 + 0.95 * (p.score - low) / ((high - low) or 1), 24) for p in points]
    bars = [
        bar + " chosen" * (point == pruning.chosen) for bar, point in zip(bars, points, strict=True)
    ]
    fields = [
        figures("leaves", [f"{point.leaves:,}" for point in points]),
        figures(f"held-out {_measure_name(tree)}", [f"{point.score:.3f}" for point in points]),
        Field("", bars, style="cyan", gap=1, wraps=False),
    ]
    repeats = f", {pruning.repeats} times over" if pruning.repeats > 1 else ""
    method = f" by {pruning.folds}-fold cross-validation{repeats}."
    if pruning.shrinkage:
        method += (
            f" Each mean is shrunk toward its parent's, as if by {pruning.shrinkage:g} more rows."
        )
    return Together([Paragraph(method, lead="Pruned"), Grid(fields)])


def _test(tree: TreeModel, test: Evaluation) -> list[Block]:
    def scores(measures: dict[str, float | None]) -> str:
        names = {
            "accuracy": "accuracy",
            "auc": "AUC",
            "log_loss": "log loss",
            "r2": "R2",
            "rmse": "RMSE",
        }
        return ", ".join(
            f"{names[key]} {'undefined' if v is None else figure(v)}" for key, v in measures.items()
        )

    lines = [
        Paragraph(f" on {counted(test.rows, 'row')}: {scores(test.measures)}.", lead="Test"),
        Paragraph(f"Always predicting {prediction_text(tree, tree.root)}: {scores(test.trivial)}."),
    ]
    if test.rows_without_target:
        lines.append(
            Paragraph(f"{counted(test.rows_without_target, 'test row')} without a target left out.")
        )
    return [Together(lines), *([_confusion(test.confusion)] if test.confusion else [])]


def _confusion(confusion: dict[str, dict[str, float]]) -> Grid:
    """With many classes, each one's commonest mistake takes the place of a column per class."""
    rows, predicted = confusion.items(), list(next(iter(confusion.values())))
    if len(predicted) <= CONFUSION_CLASSES:
        fields = [figures(p, [amount(row[p]) for _, row in rows]) for p in predicted]
        return Grid([Field("actual \\ predicted", list(confusion)), *fields])
    mistakes = [
        max(((n, p) for p, n in row.items() if p != actual), key=lambda pair: pair[0])
        for actual, row in rows
    ]
    return Grid(
        [
            Field("actual", list(confusion)),
            figures("rows", [amount(sum(row.values())) for _, row in rows]),
            figures("right", [amount(row.get(actual, 0)) for actual, row in rows]),
            Field("most often taken for", [f"{p} ({amount(n)})" if n else "" for n, p in mistakes]),
        ]
    )
