import sys
from dataclasses import replace

import typer

from splitcli.cli import flags
from splitcli.cli.session import Session, require_target
from splitcli.cli.terminal import write
from splitcli.errors import SplitError
from splitcli.options import BinOptions, CheckOptions, Panel, SplitOptions, TreeOptions, option
from splitcli.render.formats import DIALECTS

EXAMPLES = [
    "data.csv --target churned --output report.html",
    "train.csv --target price --prune cv --test test.csv --output report.html",
]
_RECORDS = (SplitOptions, TreeOptions, BinOptions, CheckOptions)
_GATES = ["strict", "expect_share", "expect_top", "require", "max_missing"]


@flags.takes(*_RECORDS, *flags.READING, without=["competitors", "ascii", *_GATES])
def command(
    context: typer.Context,
    files: flags.Files,
    *,
    test: str | None = option(
        "Measure the tree on the rows of this file.", "FILE", panel=Panel.OUTPUT
    ),
    dialect: str = option(
        "Of the SQL: {choices}. Default: standard.",
        "NAME",
        "standard",
        choices=DIALECTS,
        panel=Panel.OUTPUT,
    ),
    **given: object,
) -> None:
    """Write one HTML page: the ranking, bins, a tree, pairs and leaks."""
    session = Session(given, [*files, test])
    keywords = {k: v for record in _RECORDS for k, v in record.of(given).keywords().items()}
    require_target(SplitOptions.of(given))
    if session.output is None and sys.stdout and sys.stdout.isatty():
        raise SplitError("the page needs a file. Give --output report.html.")
    # What was typed, and what the settings gave. Only --header has a flag for being off.
    values = {**given, "test": test, "dialect": dialect}
    asked = {name: values.get(name) for name in context.obj.given}
    asked = {k: v for k, v in asked.items() if v is not None and (v is not False or k == "header")}

    from splitcli import api
    from splitcli.reading.reader import Expected
    from splitcli.trees.predictor import needed_verbatim

    with session.working():
        table = session.read(files, once=True)
        page = api.report(table, **keywords)
        if test is not None:
            expected = Expected.after(table, page.tree.levels)
            verbatim = needed_verbatim(page.tree)
            page = page.tested(session.read([test], replace(expected, verbatim=verbatim)))
        session.note(page.notes)
    page = replace(page, recipe=replace(page.recipe, files=files, options=asked))
    write([page.to_html(dialect)], session.output)
    session.summarise(page)
