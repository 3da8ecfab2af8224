from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.options import BinOptions, ListOptions, SplitOptions

EXAMPLES = [
    "loans.csv --target default",
    "loans.csv --target default --monotone --max-bins 4 --format sql",
    "houses.csv --target price --include area,district",
]


@flags.takes(SplitOptions, BinOptions, ListOptions, *flags.READING, without=["split", "min_leaf"])
def command(
    files: flags.Files,
    *,
    format: str = flags.format_option("bins"),
    dialect: str = flags.dialect_option(),
    **given: object,
) -> None:
    """Show how the target moves across each column's best bins."""
    session, top = Session(given, files), ListOptions.of(given).top
    splitting, limits = SplitOptions.of(given), BinOptions.of(given)
    splitting.required_target()

    with session.working():
        table = session.read(files, once=True)

        from splitcli import api

        binning = api.bins(table, top=top, **splitting.keywords(), **limits.keywords())
        session.note(binning.notes)
    session.emit(binning, format, every_row=top is not None, dialect=dialect)
