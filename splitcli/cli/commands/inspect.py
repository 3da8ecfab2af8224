from typing import Any

from splitcli.cli import flags
from splitcli.cli.commands.explain import Format
from splitcli.cli.session import Session

EXAMPLES = ["export.csv", "book.xlsx --sheet 2024 --format json"]


@flags.takes(flags.formats(Format), flags.DRAWING, flags.READING)
def command(files: flags.Files, *, format: Format, **options: Any) -> None:
    """Show how a file is read, and what its columns hold."""
    session = Session(options, files)

    from splitcli import api
    from splitcli.render.inspection import inspection_blocks

    with session.working():
        inspection = api.inspect(session.read(files))
    if format is Format.JSON:
        session.print_json(inspection.to_dict())
    else:
        session.print(inspection_blocks(inspection, session.screen), format is Format.MARKDOWN)
