from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

from splitcli.cli import flags
from splitcli.cli.flags import option
from splitcli.cli.session import Session
from splitcli.cli.terminal import joined_up, write
from splitcli.errors import SplitError
from splitcli.options import DEFAULT_LEAVES, Prune, SplitOptions, TreeOptions

EXAMPLES = [
    "data.csv --target play",
    "train.csv --target churned --prune cv --test test.csv --save model.json",
    "data.csv --target play --format dot | dot -Tsvg > tree.svg",
]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    RULES = "rules"
    SQL = "sql"
    DOT = "dot"
    MERMAID = "mermaid"


_SIZE = f"Size (with none of these or --min-leaf, at most {DEFAULT_LEAVES} leaves)"
_OWN: flags.Options = {
    "max_depth": option(int, "The most splits from the root to a leaf.", "N", panel=_SIZE),
    "max_leaves": option(int, "The most leaves; the best splits go first.", "N", panel=_SIZE),
    "min_share": option(
        float, "Split only to remove this share of a node's impurity.", "SHARE", panel=_SIZE
    ),
    "prune": option(Prune, "Choose the size by cross-validation.", "cv", panel=_SIZE),
    "ccp_alpha": option(
        float, "Prune at this strength, in scikit-learn's units.", "ALPHA", panel=_SIZE
    ),
    "test": option(str, "Measure the tree on the rows of this file.", "FILE", panel="Output"),
    "save": option(str, "Save the tree, for 'splitcli predict'.", "FILE", panel="Output"),
    "importance": flags.switch("--importance", "Show each column's share of the gain.", "Output"),
    "competitors": option(int, "Show each node's N runners-up.", "N", panel="Output"),
}


@flags.takes(
    *(flags.TARGET, flags.TASK, flags.SEARCH, flags.COLUMNS, flags.WHERE, _OWN),
    *(flags.formats(Format), flags.DRAWING, flags.READING),
)
def command(
    files: flags.Files,
    *,
    test: str | None,
    save: str | None,
    importance: bool,
    format: Format,
    **options: Any,
) -> None:
    """Grow a decision tree and print it."""
    session = Session(options, [*files, test], SplitOptions, TreeOptions, also_writes=save)
    session.require_target()
    if save == "-":
        raise SplitError("--save needs a file name; for standard output, use --format json.")
    if (test or importance or options["competitors"]) and format not in (Format.TEXT, Format.JSON):
        raise SplitError(
            f"--format {format} has no place for --test, --importance or --competitors. "
            "Use text or json."
        )

    from splitcli import api
    from splitcli.reading.reader import Expected
    from splitcli.render.graphs import dot_lines, mermaid_lines
    from splitcli.render.tree import rules_lines, tree_blocks
    from splitcli.trees.sql import sql_expression

    with session.working():
        table = session.read(files, once=True)
        tree = api.grow(table, **session.keywords)
        if test is not None:
            tree = tree.tested(
                session.read([test], Expected(table.kinds, table.conventions, tree.levels))
            )
        session.note(tree.notes)
    if save is not None:
        tree.save(save)
    if format is Format.TEXT:
        session.print(tree_blocks(tree, session.screen, importance))
    elif format is Format.JSON:
        session.print_json(tree.to_dict())
    else:
        writers: dict[Format, Callable[[], Iterable[str]]] = {
            Format.RULES: lambda: rules_lines(tree, session.screen),
            Format.SQL: lambda: [sql_expression(tree) + "\n"],
            Format.DOT: lambda: dot_lines(tree),
            Format.MERMAID: lambda: mermaid_lines(tree),
        }
        write(joined_up(writers[format]()), session.output)
