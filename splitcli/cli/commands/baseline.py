from splitcli.cli import flags
from splitcli.cli.session import Session, require_target
from splitcli.cli.terminal import write
from splitcli.options import SplitOptions

EXAMPLES = ["train.csv --target churned --output baseline.json"]


@flags.takes(
    SplitOptions,
    *flags.READING,
    without=["split", "weight", "min_leaf", "raw", "where", "positive", "ascii"],
)
def command(files: flags.Files, **given: object) -> None:
    """Record what a table looks like, for 'check --baseline'."""
    session, splitting = Session(given, files), SplitOptions.of(given)
    require_target(splitting)

    from splitcli import api

    with session.working():
        baseline = api.baseline(session.read(files), **splitting.keywords())
        session.note(baseline.notes)
    write([baseline.text()], session.output)
    session.summarise(baseline)
