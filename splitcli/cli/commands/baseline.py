from typing import Any

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import show, write
from splitcli.options import SplitOptions

EXAMPLES = ["train.csv --target churned --output baseline.json"]


@flags.takes(flags.TARGET, flags.TASK, flags.COLUMNS, flags.OUTPUT, flags.READING)
def command(files: flags.Files, **options: Any) -> None:
    """Record what a table looks like, for 'check --baseline'."""
    session = Session(options, files, SplitOptions)
    session.require_target()

    from splitcli import api
    from splitcli.render.report import baseline_blocks

    with session.working():
        baseline = api.baseline(session.read(files), **session.keywords)
        session.note(baseline.notes)
    write([baseline.text()], session.output)
    if session.output not in (None, "-"):
        show(baseline_blocks(baseline), session.screen)
