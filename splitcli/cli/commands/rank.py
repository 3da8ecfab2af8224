from collections.abc import Sequence

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.criteria import NAMES
from splitcli.errors import SplitError
from splitcli.options import ListOptions, Panel, SplitOptions, option

EXAMPLES = [
    "data.csv --target play",
    "data.csv --target play --criterion gini,entropy",
    "data.csv --target churned --pairs",
    "houses.csv --target price --top 10 --format json",
]


@flags.takes(SplitOptions, ListOptions, *flags.READING)
def command(
    files: flags.Files,
    *,
    criterion: Sequence[str] = option(
        "{choices}; several, with commas, to compare them. "
        "Default: gini, or variance for regression.",
        "NAME",
        short="-c",
        choices=NAMES,
        panel=Panel.SPLITS,
    ),
    pairs: bool = option(
        "Also find the columns that matter together, and those that say the same.",
        default=False,
        panel=Panel.SPLITS,
    ),
    format: str = flags.format_option("rank"),
    **given: object,
) -> None:
    """Rank the columns by their best split."""
    session, top = Session(given, files), ListOptions.of(given).top
    names = dict.fromkeys(name.strip() for entry in criterion or () for name in entry.split(","))
    asked = [SplitOptions.of(given, criterion=name) for name in names] or [SplitOptions.of(given)]
    asked[0].required_target()
    if len({splitting.criterion_task for splitting in asked}) > 1:
        raise SplitError("--criterion mixes classification and regression. Compare one kind.")
    if pairs and format == "csv":
        raise SplitError(
            "--format csv has a row for each column, and no place for --pairs. "
            "Use --format json or markdown."
        )

    with session.working():
        table = session.read(files, once=len(asked) == 1)

        # Not before, as the files are read while these load.
        from splitcli import api
        from splitcli.render.views.ranking import Comparison

        rankings = [
            api.rank(table, pairs=bool(pairs) and splitting is asked[0], **splitting.keywords())
            for splitting in asked
        ]
        session.note(rankings[0].notes)
    session.emit(Comparison(rankings, top), format, every_row=top is not None)
