from enum import StrEnum
from typing import Any

from splitcli.cli import flags
from splitcli.cli.flags import option
from splitcli.cli.session import Session
from splitcli.errors import SplitError
from splitcli.options import SplitOptions, check_cut

EXAMPLES = [
    "data.csv --target play --feature outlook",
    "heart.csv --target disease --feature chol --at 250",
    "firms.csv --target profit --feature state --level Florida",
]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


_OWN: flags.Options = {
    "feature": option(str, "The column to explain.", "COL"),
    "at": option(str, "Score the cut COL <= VALUE instead of the best.", "VALUE"),
    "level": option(str, "Score this level against the rest instead of the best.", "VALUE"),
}


@flags.takes(
    *(flags.TARGET, _OWN, flags.TASK, flags.SEARCH, flags.COLUMNS, flags.WHERE),
    *(flags.formats(Format), flags.DRAWING, flags.READING),
)
def command(files: flags.Files, *, format: Format, **options: Any) -> None:
    """Work out one column's split step by step."""
    session = Session(options, files, SplitOptions)
    session.require_target()
    check_cut(options["at"], options["level"])
    if options["feature"] is None:
        raise SplitError("no feature. Name the column to explain with --feature.")

    from splitcli import api
    from splitcli.render.explanation import explanation_blocks

    with session.working():
        explanation = api.explain(session.read(files), **session.keywords)
        session.note(explanation.notes)
    if format is Format.JSON:
        session.print_json(explanation.to_dict())
    else:
        session.print(explanation_blocks(explanation, session.screen), format is Format.MARKDOWN)
