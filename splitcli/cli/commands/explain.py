from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.errors import SplitError
from splitcli.options import ExplainOptions, SplitOptions

EXAMPLES = [
    "data.csv --target play --feature outlook",
    "heart.csv --target disease --feature chol --at 250",
    "firms.csv --target profit --feature state --level Florida",
]


@flags.takes(SplitOptions, ExplainOptions, *flags.READING)
def command(
    files: flags.Files, *, format: str = flags.format_option("explain"), **given: object
) -> None:
    """Work out one column's split step by step."""
    session = Session(given, files)
    splitting, asked = SplitOptions.of(given), ExplainOptions.of(given)
    splitting.required_target()
    if asked.feature is None:
        raise SplitError("no feature. Name the column to explain with --feature.")

    from splitcli import api

    with session.working():
        explanation = api.explain(session.read(files), **splitting.keywords(), **asked.keywords())
        session.note(explanation.notes)
    session.emit(explanation, format)
