from dataclasses import replace

import typer

from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.cli.terminal import to_terminal, write
from splitcli.errors import SplitError
from splitcli.options import BinOptions, CheckOptions, Panel, SplitOptions, TreeOptions, option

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
    dialect: str = flags.dialect_option("the SQL"),
    **given: object,
) -> None:
    """Write one HTML page: the ranking, bins, a tree, pairs and leaks."""
    session = Session(given, [*files, test])
    keywords = {k: v for record in _RECORDS for k, v in record.of(given).keywords().items()}
    SplitOptions.of(given).required_target()
    if session.output is None and to_terminal(None):
        raise SplitError("the page needs a file. Give --output report.html.")
    # What was typed, and what the settings gave. Only --header has a flag for being off.
    values = {**given, "test": test, "dialect": dialect}
    asked = {name: values.get(name) for name in context.obj.given}
    asked = {k: v for k, v in asked.items() if v is not None and (v is not False or k == "header")}

    from splitcli import api
    from splitcli.api.trees import expected_in_test

    with session.working():
        table = session.read(files, once=True)
        page = api.report(table, **keywords)
        if test is not None:
            page = page.tested(session.read([test], expected_in_test(table, page.tree)))
        session.note(page.notes)
    page = replace(page, recipe=replace(page.recipe, files=files, options=asked))
    write([page.to_html(dialect)], session.output)
    session.summarise(page)
