"""The options that several commands take, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from splitcli.cli.config import load_config
from splitcli.criteria.base import Task
from splitcli.options import CriterionName, SplitMode

Options = dict[str, tuple[Any, Any]]  # by name: the annotation and the default


def option(
    kind: Any,
    help: str,
    metavar: str | None,
    *names: str,
    panel: str | None = None,
    default: Any = None,
) -> tuple[Any, Any]:
    declared = typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )
    return Annotated[kind if default is not None else kind | None, declared], default


def switch(name: str, help: str, panel: str | None = None) -> tuple[Any, Any]:
    return option(bool, help, None, name, panel=panel, default=False)


def listing(choices: Any) -> str:
    *most, last = (choice.value for choice in choices)
    return f"{', '.join(most)} or {last}"


def formats(choices: Any) -> Options:
    first = next(iter(choices))
    return {
        "format": option(
            choices,
            f"{listing(choices)}. Default: {first}.",
            "NAME",
            "--format",
            "-f",
            panel="Output",
            default=first,
        )
    }


Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE", help="Tables with the same columns; - is standard input."),
]

_SPLITS, _READING, _RUNNING = "Splits", "Reading", "Running"
TARGET: Options = {"target": option(str, "The column to predict.", "COL", "--target", "-t")}
COLUMNS: Options = {
    "include": option(
        list[str], "Use only these columns. Repeat, or list with commas.", "COL", panel=_SPLITS
    ),
    "exclude": option(list[str], "Leave these columns out.", "COL", panel=_SPLITS),
}
TASK: Options = {
    "task": option(
        Task, f"{listing(Task)}. Default: by the target's values.", "NAME", panel=_SPLITS
    ),
    "criterion": option(
        CriterionName,
        f"{listing(CriterionName)}. Default: gini, or variance for regression.",
        "NAME",
        "--criterion",
        "-c",
        panel=_SPLITS,
    ),
}
SEARCH: Options = {
    "split": option(
        SplitMode,
        f"How categories split: {listing(SplitMode)}. Default: auto.",
        "NAME",
        panel=_SPLITS,
    ),
    "weight": option(str, "A column of row weights.", "COL", panel=_SPLITS),
    "min_leaf": option(int, "The fewest rows in a branch. Default: 1.", "N", panel=_SPLITS),
    "raw": switch(
        "--raw", "Compare by raw gain: no correction for chance, no identifiers.", _SPLITS
    ),
}
WHERE: Options = {
    "where": option(
        list[str], "Look inside a node, as in 'outlook = sunny'. Repeatable.", "RULE", panel=_SPLITS
    )
}
TOP: Options = {"top": option(int, "Show only the first N columns.", "N", panel="Output")}
OUTPUT: Options = {
    "output": option(str, "Write to this file.", "FILE", "--output", "-o", panel="Output")
}
DRAWING: Options = OUTPUT | {
    "ascii": switch("--ascii", "Draw with ASCII characters only.", "Output")
}
READING: Options = {
    "sep": option(str, "The separator: one character, tab or space.", "CHAR", panel=_READING),
    "encoding": option(str, "The text encoding, such as utf-8 or cp1252.", "NAME", panel=_READING),
    "decimal": option(str, "The decimal mark: . or ,", "CHAR", panel=_READING),
    "skip": option(int, "The number of lines before the table.", "N", panel=_READING),
    "skip_footer": option(int, "The number of filled lines after it.", "N", panel=_READING),
    "header": option(
        bool, "Whether the first row holds the names.", None, "--header/--no-header", panel=_READING
    ),
    "na": option(
        list[str], "A cell that means missing, in every column. Repeatable.", "TEXT", panel=_READING
    ),
    "date_format": option(
        str, "How dates are written, such as %d/%m/%Y.", "FORMAT", panel=_READING
    ),
    "categorical": option(list[str], "Read these columns as categories.", "COL", panel=_READING),
    "numeric": option(
        list[str], "Read these columns as numbers; other cells are missing.", "COL", panel=_READING
    ),
    "sheet": option(str, "A workbook's sheet, by name or number.", "NAME", panel=_READING),
    "jobs": option(
        int, "The cores to use. Default: all that are allowed.", "N", "--jobs", "-j", panel=_RUNNING
    ),
    "memory_limit": option(
        str, "Work from disk to stay under this, such as 600MB.", "SIZE", panel=_RUNNING
    ),
    "scheduler": option(
        str, "Run on a Dask cluster: tcp://HOST:PORT, or local.", "ADDRESS", panel=_RUNNING
    ),
}
_CONFIG = typer.Option(
    help="A settings file. Default: the nearest splitcli.toml or pyproject.toml.",
    metavar="FILE",
    is_eager=True,
    callback=load_config,
    rich_help_panel=_RUNNING,
)


def takes(*groups: Options) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Declare a command's options. It receives them, and `config`, as keywords."""
    options: Options = {name: about for group in groups for name, about in group.items()}
    options["config"] = (Annotated[str | None, _CONFIG], None)

    def declare(command: Callable[..., None]) -> Callable[..., None]:
        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        parameters += [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )
            for name, (kind, default) in options.items()
        ]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return declare
