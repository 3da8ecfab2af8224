from enum import StrEnum
from typing import Any

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import joined_up, write
from splitcli.errors import SplitError
from splitcli.options import CriterionName, SplitOptions, check_top

EXAMPLES = [
    "data.csv --target play",
    "data.csv --target play --criterion gini,entropy",
    "houses.csv --target price --top 10 --format json",
]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


_CRITERIA = flags.option(
    list[str],
    f"{flags.listing(CriterionName)}; several, with commas, to compare them. "
    "Default: gini, or variance for regression.",
    "NAME",
    "--criterion",
    "-c",
    panel="Splits",
)


@flags.takes(
    *(flags.TARGET, flags.TASK, {"criterion": _CRITERIA}, flags.SEARCH, flags.COLUMNS),
    *(flags.WHERE, flags.formats(Format), flags.TOP, flags.DRAWING, flags.READING),
)
def command(
    files: flags.Files,
    *,
    criterion: list[str] | None,
    top: int | None,
    format: Format,
    **options: Any,
) -> None:
    """Rank the columns by their best split."""
    session = Session(options, files)
    session.require_target()
    check_top(top)
    names = dict.fromkeys(name.strip() for entry in criterion or () for name in entry.split(","))
    each_criterion = [session.keywords | {"criterion": name} for name in names] or [
        session.keywords
    ]
    asked = [SplitOptions.take(dict(keywords)) for keywords in each_criterion]
    if len({one.criterion_task for one in asked}) > 1:
        raise SplitError("--criterion mixes classification and regression. Compare one kind.")

    from splitcli import api
    from splitcli.render.blocks import Screen
    from splitcli.render.ranking import ranking_blocks, ranking_csv

    with session.working():
        table = session.read(files, once=len(asked) == 1)
        whole = [api.rank(table, **keywords) for keywords in each_criterion]
        session.note(whole[0].notes)
    rankings = [ranking.top(top) for ranking in whole]
    if format is Format.JSON:
        documents = [ranking.to_dict() for ranking in rankings]
        session.print_json(documents[0] | ({"compared": documents[1:]} if documents[1:] else {}))
    elif format is Format.CSV:
        write(joined_up(ranking_csv(rankings)), session.output)
    else:
        screen = Screen(160) if format is Format.MARKDOWN else session.screen
        session.print(ranking_blocks([rankings[0], *whole[1:]], screen), format is Format.MARKDOWN)
