import math
from typing import Annotated, Any

import typer

from splitcli.cli import flags
from splitcli.cli.commands.explain import Format
from splitcli.cli.session import Session
from splitcli.errors import SplitError
from splitcli.options import FORMAT_VERSION

EXAMPLES = ["3 1", "50 30 20 --format json"]
# So that -1 is refused as a count, not as an option.
SETTINGS = {"ignore_unknown_options": True}


@flags.takes(flags.formats(Format), flags.DRAWING)
def command(
    counts: Annotated[list[float], typer.Argument(metavar="COUNT", help="Rows in each class.")],
    *,
    format: Format,
    **options: Any,
) -> None:
    """Work out the gini impurity and entropy of class counts."""
    session = Session(options, [])
    if min(counts) < 0 or not 0 < sum(counts) < math.inf:
        raise SplitError(
            "counts must be finite, 0 or more, and not all 0. Try: splitcli impurity 3 1"
        )

    from splitcli.render.impurity import TEXTBOOK, impurity_blocks, impurity_of

    if format is Format.JSON:
        figures = {c.name: impurity_of(c, counts) for c in TEXTBOOK}
        whole = [int(count) if count.is_integer() else count for count in counts]
        session.print_json({"format_version": FORMAT_VERSION, "counts": whole, **figures})
    else:
        session.print(impurity_blocks(counts, session.screen), format is Format.MARKDOWN)
