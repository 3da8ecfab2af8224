from splitcli.cli import flags
from splitcli.cli.session import Session
from splitcli.errors import SplitError
from splitcli.options import Panel, SplitOptions, TreeOptions, option

EXAMPLES = [
    "data.csv --target play",
    "train.csv --target churned --prune cv --test test.csv --save model.json",
    "data.csv --target play --format svg --output tree.svg",
]


@flags.takes(SplitOptions, TreeOptions, *flags.READING)
def command(
    files: flags.Files,
    *,
    test: str | None = option(
        "Measure the tree on the rows of this file.", "FILE", panel=Panel.OUTPUT
    ),
    save: str | None = option("Save the tree, for 'splitcli predict'.", "FILE", panel=Panel.OUTPUT),
    importance: bool = option(
        "Show each column's share of the gain.", default=False, panel=Panel.OUTPUT
    ),
    format: str = flags.format_option("tree"),
    dialect: str = flags.dialect_option(),
    **given: object,
) -> None:
    """Grow a decision tree and print it."""
    session = Session(given, [*files, test], also_writes=save)
    splitting, shape = SplitOptions.of(given), TreeOptions.of(given)
    splitting.required_target()
    if save == "-":
        raise SplitError("--save needs a file name; for standard output, use --format json.")
    if (test or importance or shape.competitors) and format not in ("text", "json"):
        raise SplitError(
            f"--format {format} has no place for --test, --importance or --competitors. "
            "Use text or json."
        )

    with session.working():
        table = session.read(files, once=True)

        # Not before, as the files are read while these load.
        from splitcli.api.trees import expected_in_test, grown_tree

        tree = grown_tree(table, splitting, shape, charts=format == "svg")
        if test is not None:
            tree = tree.tested(session.read([test], expected_in_test(table, tree)))
        session.note(tree.notes)
    if save is not None:
        tree.save(save)
    session.emit(tree, format, importance=importance, dialect=dialect)
