"""Typer's flags, made from the declarations of the options."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import Field, dataclass, fields
from inspect import Parameter, signature
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from splitcli.cli.config import load_config
from splitcli.options import Option, Options, Panel, ReadOptions, RunOptions, flag, option
from splitcli.render.formats import DIALECTS, formats_of

Command = Callable[..., None]
Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE", help="Files or folders with the same columns; - is standard input."
    ),
]
READING = (ReadOptions, RunOptions)


@dataclass(frozen=True)
class OutputOptions(Options):
    """Every command takes these."""

    panel = Panel.OUTPUT
    output: str | None = option("Write to this file.", "FILE", short="-o")
    ascii: bool = option("Draw with ASCII characters only.", default=False)
    config: str | None = option(
        "A settings file. Default: the nearest splitcli.toml or pyproject.toml.",
        "FILE",
        panel=Panel.RUNNING,
    )


def format_option(command: str) -> Any:
    return format_among(formats_of(command))


def format_among(names: Sequence[str]) -> Any:
    help = f"{{choices}}. Default: {names[0]}."
    return option(help, "NAME", names[0], short="-f", choices=names, panel=Panel.OUTPUT)


def dialect_option(of: str = "--format sql") -> Any:
    help = f"Of {of}: {{choices}}. Default: standard."
    return option(help, "NAME", "standard", choices=DIALECTS, panel=Panel.OUTPUT)


def takes(*records: type[Options], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command a flag for each of its keyword parameters, and for each field of the records.

    The fields arrive in its `**given`, from which it builds the records.
    """

    every_record: list[type[Options]] = [*records, OutputOptions]

    def declare(command: Command) -> Command:
        own = signature(command).parameters.values()
        flags = {
            p.name: _flag(p.name, p.annotation, p.default, Panel.MAIN)
            for p in own
            if p.kind is p.KEYWORD_ONLY
        }
        for record in every_record:
            for field in fields(record):
                if field.name not in (*without, *flags):
                    flags[field.name] = _flag(field.name, field.type, field, record.panel)
        parameters = [p for p in own if p.kind is p.POSITIONAL_OR_KEYWORD]
        parameters += [one for panel in Panel for place, one in flags.values() if place is panel]
        command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return declare


def _flag(name: str, kind: Any, field: Field[Any], panel: Panel) -> tuple[Panel, Parameter]:
    about: Option = field.metadata["option"]
    panel, default, choices = about.panel or panel, field.default, tuple(map(str, about.choices))
    if kind == Sequence[str]:
        kind, default = list[str] | None, None
    elif choices:
        kind, default = Literal[choices] | None, default and str(default)
    declared = typer.Option(
        flag(name) + f"/{flag('no_' + name)}" * (kind == bool | None),
        *filter(None, [about.short]),
        help=about.help.replace("{choices}", " or ".join(", ".join(choices).rsplit(", ", 1))),
        metavar=about.metavar,
        rich_help_panel=panel.value,
        show_default=False,
        # The settings file is read first, as it supplies the other flags' defaults.
        is_eager=name == "config",
        callback=load_config if name == "config" else None,
    )
    return panel, Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
    )


def convert_plainly(parameter: Any, annotation: Any) -> None:
    """Typer would convert the value with pydantic, whose import is a seventh of a short run."""
    kind, *_ = get_args(annotation)
    kind = get_args(kind)[0] if get_origin(kind) in (Union, UnionType) else kind
    in_full = parameter.process_value

    def process_value(context: typer.Context, value: Any) -> Any:
        try:
            value = _converted(kind, value)
        except ValueError:
            return in_full(context, value)  # It words the complaint.
        if parameter.required and not value:
            return in_full(context, value)
        return parameter.callback(context, parameter, value) if parameter.callback else value

    parameter.process_value = process_value


def _converted(kind: Any, value: Any) -> Any:
    if value is None or type(value) is kind:
        return value
    if get_origin(kind) is list and not isinstance(value, str):
        return [_converted(get_args(kind)[0], item) for item in value]
    if kind in (int, float) and isinstance(value, str):
        return kind(value)
    return get_args(kind)[get_args(kind).index(value)]
