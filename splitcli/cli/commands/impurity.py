import math
from typing import Annotated

import typer

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.errors import SplitError

EXAMPLES = ["3 1", "50 30 20 --format json"]
# So that -1 is refused as a count, not as an option.
SETTINGS = {"ignore_unknown_options": True}


@flags.takes()
def command(
    counts: Annotated[list[float], typer.Argument(metavar="COUNT", help="Rows in each class.")],
    *,
    format: str = flags.format_option("impurity"),
    **given: object,
) -> None:
    """Work out the gini impurity and entropy of class counts."""
    session = Session(given, [])
    if min(counts) < 0 or not 0 < sum(counts) < math.inf:
        raise SplitError(
            "counts must be finite, 0 or more, and not all 0. Try: splitcli impurity 3 1"
        )

    from splitcli.render.views.impurity import ClassCounts

    session.emit(ClassCounts(counts), format)
