from typing import Annotated, Any

import typer

from splitcli.cli import flags
from splitcli.cli.commands.check import Format, deliver, summarise
from splitcli.cli.session import Session
from splitcli.cli.terminal import Failed, say
from splitcli.options import check_top

EXAMPLES = ["january.csv february.csv", "january.csv february.csv --check --exclude campaign"]

_OWN = {"check": flags.switch("--check", "Exit 1 on a large, significant difference.")}


@flags.takes(_OWN, flags.COLUMNS, flags.formats(Format), flags.TOP, flags.DRAWING, flags.READING)
def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The earlier table.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The later table.")],
    *,
    check: bool,
    format: Format,
    **options: Any,
) -> None:
    """Rank the rules that tell two tables apart."""
    session = Session(options, [old, new])
    check_top(options["top"])

    from splitcli import api
    from splitcli.reading.reader import Expected
    from splitcli.render.report import drift_blocks

    with session.working():
        before = session.read([old])
        drift = api.drift(
            before,
            session.read([new], Expected(before.kinds, before.conventions)),
            **session.keywords,
        )
    if format in (Format.JUNIT, Format.GITHUB):
        deliver(session, drift.report, format, new)
    else:
        as_markdown = format is Format.MARKDOWN
        if format is Format.JSON:
            session.print_json(drift.to_dict())
        else:
            session.print(drift_blocks(drift, session.screen, check), as_markdown)
        summarise(session, drift.report)
    if check and not drift.passed:
        raise Failed
    if not drift.passed and format in (Format.JUNIT, Format.GITHUB):
        say("without --check, these findings leave the exit status at 0.")
