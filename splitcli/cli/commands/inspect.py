from splitcli.cli import flags
from splitcli.cli.session import Session

EXAMPLES = ["export.csv", "book.xlsx --sheet 2024 --format json"]


@flags.takes(*flags.READING)
def command(
    files: flags.Files, *, format: str = flags.format_option("inspect"), **given: object
) -> None:
    """Show how a file is read, and what its columns hold."""
    session = Session(given, files)

    from splitcli import api

    with session.working():
        inspection = api.inspect(session.read(files))
    session.emit(inspection, format)
