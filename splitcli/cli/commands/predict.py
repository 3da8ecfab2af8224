from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import send, to_terminal, write
from splitcli.errors import SplitError
from splitcli.options import Panel, option

FORMATS = ("csv", "jsonl", "parquet")
EXAMPLES = ["model.json new.csv", "model.json new.csv --keep id --proba --output scored.csv"]


@flags.takes(*flags.READING, without=["ascii"])
def command(
    model: Annotated[str, typer.Argument(metavar="MODEL.json", help="From 'tree --save'.")],
    files: flags.Files,
    *,
    proba: bool = option("Add each class's share of the leaf.", default=False, panel=Panel.OUTPUT),
    rule: bool = option("Add the leaf's rule.", default=False, panel=Panel.OUTPUT),
    keep: Sequence[str] = option("Carry these columns through.", "COL", panel=Panel.OUTPUT),
    format: str = flags.format_among(FORMATS),
    **given: object,
) -> None:
    """Apply a saved tree: a prediction for each row."""
    session = Session(given, [model, *files])
    if format == "parquet" and to_terminal(session.output):
        raise SplitError("Parquet is not for a terminal. Name a file with --output.")

    from splitcli import api
    from splitcli.reading.reader import Expected
    from splitcli.render.formats.csv import prediction_csv
    from splitcli.render.formats.predictions import prediction_jsonl, prediction_parquet
    from splitcli.trees.prediction import Extras, outcomes, output_names, predicted_leaves
    from splitcli.trees.predictor import needed_verbatim, unseen_notes
    from splitcli.util.names import split_names

    tree = api.load_tree(model)
    said = outcomes(tree, Extras(proba, rule))
    with session.working(bar=not to_terminal(session.output)):
        verbatim = [*(keep or ()), *needed_verbatim(tree)]
        expected = replace(Expected.of(tree), verbatim=verbatim, keep_empty_rows=True)
        table = session.read(files, expected)
        names = table.verbatim[: len(split_names(keep or (), table.verbatim))]
        kept = range(len(table.names), len(table.names) + len(names))
        unseen: Counter[str] = Counter()
        parts = predicted_leaves(tree, table, kept, unseen)
        rows = (output_names(names, said), said, parts)
        if format == "parquet":
            send(prediction_parquet(*rows), session.output)
        else:
            write((prediction_csv if format == "csv" else prediction_jsonl)(*rows), session.output)
        session.note(unseen_notes(unseen))
