from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import write
from splitcli.options import BaselineOptions, SplitOptions

EXAMPLES = [
    "train.csv --target churned --output baseline.json",
    "history.csv --period month --output baseline.json",
]


@flags.takes(
    SplitOptions,
    BaselineOptions,
    *flags.READING,
    without=["split", "weight", "class_weight", "min_leaf", "raw", "where", "positive", "ascii"],
)
def command(files: flags.Files, **given: object) -> None:
    """Record what a table looks like, for 'check --baseline'."""
    session, splitting = Session(given, files), SplitOptions.of(given)
    period = BaselineOptions.of(given).period

    from splitcli import api

    with session.working():
        baseline = api.baseline(session.read(files), period=period, **splitting.keywords())
        session.note(baseline.notes)
    write([baseline.text()], session.output)
    session.summarise(baseline)
