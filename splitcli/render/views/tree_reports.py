"""How a tree was pruned, and how it does on other rows."""

from splitcli.render.blocks import (
    Block,
    Field,
    Grid,
    Paragraph,
    Together,
    bar_field,
    figures,
    numbers,
)
from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords
from splitcli.trees.model import Evaluation, Pruning, TreeModel
from splitcli.util.text import amount, counted, figure

CURVE_ROWS = 12
CONFUSION_CLASSES = 8
_MEASURES = {"auc": "AUC", "log_loss": "log loss", "r2": "R2", "d2": "D2", "rmse": "RMSE"}


def measure_name(tree: TreeModel) -> str:
    return _MEASURES.get(tree.fit_name, tree.fit_name)


def pruning_block(tree: TreeModel, pruning: Pruning, display: Display) -> Block:
    step = -(-len(pruning.curve) // CURVE_ROWS)
    points = sorted(
        {*pruning.curve[::step], pruning.curve[-1], pruning.chosen}, key=lambda p: p.leaves
    )
    fields = [
        figures("leaves", [f"{point.leaves:,}" for point in points]),
        numbers(f"held-out {measure_name(tree)}", [point.score for point in points], 4),
    ]
    repeats = f", {pruning.repeats} times over" if pruning.repeats > 1 else ""
    method = f" by {pruning.folds}-fold cross-validation{repeats}."
    deciding = [point.score for point in points]
    if pruning.chosen.brier is not None:
        deciding = [point.brier or 0 for point in points]
        fields.append(numbers("Brier", deciding, 4))
        method += " The Brier score decides: it is the squared error of the rates."
    if tree.problem.class_weights:
        method += " Both are under the class weights."
    if pruning.shrinkage:
        method += (
            " Each prediction is a mean shrunk toward its parent's, "
            f"as if by {pruning.shrinkage:g} more rows."
        )
    width = min(display.room_beside(fields, 0) - len(" chosen"), 24)
    bars = zip(display.scaled_bars(deciding, max(width, 4)), points, strict=True)
    fields.append(bar_field(bar + " chosen" * (point == pruning.chosen) for bar, point in bars))
    return Together([Paragraph(method, lead="Pruned"), Grid(fields)])


def evaluation_blocks(words: NodeWords, test: Evaluation) -> list[Block]:
    def scores(measures: dict[str, float | None]) -> str:
        return ", ".join(
            f"{_MEASURES.get(key, key)} {'undefined' if value is None else figure(value)}"
            for key, value in measures.items()
        )

    guess = words.prediction(words.tree.trivial)
    lines = [
        Paragraph(f" on {counted(test.rows, 'row')}: {scores(test.measures)}.", lead="Test"),
        Paragraph(f"Always predicting {guess}: {scores(test.trivial)}."),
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
