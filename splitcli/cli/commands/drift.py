from dataclasses import replace
from typing import Annotated

import typer

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import Failed, say
from splitcli.options import ListOptions, SplitOptions, TuningOptions, option

EXAMPLES = ["january.csv february.csv", "january.csv february.csv --check --exclude campaign"]
_SPLITTING = [
    "target",
    "task",
    "criterion",
    "split",
    "weight",
    "class_weight",
    "min_leaf",
    "raw",
    "where",
    "positive",
]


@flags.takes(SplitOptions, ListOptions, TuningOptions, *flags.READING, without=_SPLITTING)
def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The earlier table.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The later table.")],
    *,
    check: bool = option("Exit 1 on a finding.", default=False),
    format: str = flags.format_option("drift"),
    **given: object,
) -> None:
    """Rank the rules that tell two tables apart."""
    session = Session(given, [old, new])
    columns, top = SplitOptions.of(given), ListOptions.of(given).top
    tuning = TuningOptions.of(given)

    from splitcli import api
    from splitcli.reading.reader import Expected

    with session.working():
        before = session.read([old])
        after = session.read([new], replace(Expected.after(before), may_be_empty=True))
        drift = api.drift(before, after, top=top, **columns.keywords(), **tuning.keywords())
    file = None if new == "-" else new
    session.emit(drift, format, every_row=top is not None, gating=check, file=file)
    session.summarise(drift.report)
    if check and not drift.passed:
        raise Failed
    if not drift.passed and format in ("junit", "github"):
        say("without --check, these findings leave the exit status at 0.")
