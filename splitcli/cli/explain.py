from enum import StrEnum
from typing import Any

from splitcli.cli import shared
from splitcli.cli.session import Session
from splitcli.cli.shared import option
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


_OWN: shared.Options = {
    "feature": option(str, "The column to explain.", "COL"),
    "at": option(str, "Score the cut COL <= VALUE instead of the best.", "VALUE"),
    "level": option(str, "Score this level against the rest instead of the best.", "VALUE"),
}


@shared.takes(
    *(shared.TARGET, _OWN, shared.TASK, shared.SEARCH, shared.COLUMNS, shared.WHERE),
    *(shared.formats(Format), shared.DRAWING, shared.READING),
)
def command(files: shared.Files, *, format: Format, **options: Any) -> None:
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
